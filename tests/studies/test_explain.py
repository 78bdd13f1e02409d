import json
import re
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

import ascend_sim as sim
from ascend_sim.cli import command
from ascend_sim.inputs.files import read_records
from ascend_sim.inputs.schema import overlay
from ascend_sim.operators.matmul.search import changes
from ascend_sim.operators.matmul.search.changes import CHANGES
from ascend_sim.runner.run import launch
from ascend_sim.studies import explain as explaining
from ascend_sim.studies.explain import explain
from ascend_sim.studies.explain.settings import set_arguments
from ascend_sim.studies.pool import workers

LADDER = read_records(Path(__file__).parents[2] / "examples" / "ladder.yaml")
VENDOR_STEPS = ["another tile", "more cores", "another core split", "MDL", "larger L1 chunks"]
BLOCKS = {"l1_tile": [128, 128, 128], "l0_tile": [128, 128, 64], "used_core_num": 1}
NO_UNIT_FLAG = BLOCKS | {"l1_tile": [128, 256, 256], "l0_tile": [128, 256, 64], "unit_flag": False}
SINGLE = BLOCKS | {"l1a_stages": 1, "l1b_stages": 1, "l0a_stages": 1, "l0b_stages": 1}


def advice_on(scenario, title, monkeypatch):
    """Only one rule runs, which is quick; rules do not see each other."""
    monkeypatch.setattr(changes, "CHANGES", {title: CHANGES[title]})
    monkeypatch.setattr(explaining, "_doubled_chips", lambda result: ())
    return explain(sim.run(scenario), jobs=1).advice


@pytest.mark.parametrize("step", range(5))
def test_the_ladders_advice_has_the_vendors_next_step(step, monkeypatch):
    (advice,) = advice_on(LADDER[step], VENDOR_STEPS[step], monkeypatch)
    here, following = LADDER[step]["schedule"], LADDER[step + 1]["schedule"]
    vendors = {f"schedule.{key}" for key in here if here[key] != following[key]} - {"schedule.unit_flag"}
    assert vendors <= advice.changes.keys()


@pytest.mark.parametrize(
    ("title", "scenario"),
    [
        ("double buffering", {"m": 256, "n": 256, "k": 2048, "schedule": SINGLE}),
        ("split-K", {"m": 128, "n": 128, "k": 32768, "schedule": BLOCKS | {"used_core_num": 24}}),
        ("aligned pitch", {"m": 512, "n": 1001, "k": 1001, "schedule": BLOCKS}),
        ("unit flag", {"m": 1024, "n": 1024, "k": 256, "cache": "warm", "schedule": NO_UNIT_FLAG}),
    ],
)
def test_a_known_fault_gets_its_remedy(title, scenario, monkeypatch):
    assert [each.title for each in advice_on(scenario, title, monkeypatch)] == [title]


def test_advice_is_ranked_and_pasting_it_gives_its_time():
    scenario = {"m": 300, "n": 500, "k": 1000, "schedule": {"used_core_num": 2, "depth_a1": 1, "depth_b1": 1}}
    result = sim.run(scenario)
    advice = explain(result, jobs=1).advice
    assert len(advice) > 3
    assert [each.speedup for each in advice] == sorted((each.speedup for each in advice), reverse=True)
    for each in advice:
        pasted = scenario | {"schedule": result.schedule}
        for key, (_, value) in each.changes.items():
            part, name = key.split(".")
            pasted = overlay(pasted, {part: {name: value}})
        assert sim.run(pasted).time_us == each.time_us == pytest.approx(result.time_us / each.speedup)


def test_doubling_finds_the_starved_resource():
    result = sim.run({"m": 16, "n": 4096, "k": 1024, "chip": {"extends": "A2", "dram_gbps": 20}})
    first, second, *_ = explain(result, jobs=1).doubling
    assert first.resource == "DRAM bandwidth"
    assert 1.8 < first.speedup <= 2.01 and second.speedup < 1.1


def test_doublings_time_the_runs_own_instructions(monkeypatch):
    monkeypatch.setattr(changes, "CHANGES", {})
    result = sim.run({"m": 300, "n": 500, "k": 1000})
    same_program = {name: launch(result.program, chip, "").time_us for name, chip in explaining._doubled_chips(result)}
    assert {each.resource: each.time_us for each in explain(result, jobs=1).doubling} == same_program


PASTED = [
    {"m": 300, "n": 500, "k": 1000},
    {"m": 16, "n": 1001, "k": 2000, "chip": "350"},
    {"m": 300, "n": 500, "k": 1000, "schedule": {"usedCoreNum": 2, "depthA1": 1, "depthB1": 1}},
    {"m": 256, "n": 256, "k": 1024, "schedule": SINGLE},
    {"op": "softmax", "rows": 256, "columns": 1024, "schedule": {"used_core_num": 2}},
    {"op": "attention", "batch": 1, "q_len": 1, "kv_len": 2048, "heads": 4, "head_dim": 128},
]


@pytest.mark.parametrize("scenario", PASTED)
def test_advice_can_be_pasted_into_the_command_as_it_is_printed(scenario, tmp_path, monkeypatch):
    monkeypatch.setattr(explaining, "_doubled_chips", lambda result: ())
    (file := tmp_path / "in.json").write_text(json.dumps(scenario))
    outcome = sim.explain(scenario, jobs=1)
    printed = re.findall(r"^ +(--set .*)", repr(outcome).replace("\\\n", ""), re.MULTILINE)
    assert len(printed) == len(outcome.advice) > 0
    for arguments, advice in zip(printed, outcome.advice):
        done = CliRunner().invoke(command, ["run", str(file), "--json", *shlex.split(arguments)])
        assert json.loads(done.stdout)["time_us"] == pytest.approx(advice.time_us, abs=1e-6), arguments


def test_advice_can_be_pasted_after_a_set_that_has_filled_in_the_librarys_schedule(monkeypatch):
    def run(*more):
        line = "matmul 300 500 1000 --set schedule.used_core_num=3 --json"
        return json.loads(CliRunner().invoke(command, [*line.split(), *more]).stdout)

    monkeypatch.setattr(explaining, "_doubled_chips", lambda result: ())
    monkeypatch.setattr(explaining, "workers", lambda jobs: workers(1))
    advice = run("--explain")["advice"]
    assert advice
    for each in advice:
        assert run(*shlex.split(" ".join(set_arguments(each["settings"]))))["time_us"] == each["time_us"]
