import json
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

import ascend_sim as sim
from ascend_sim import asc
from ascend_sim.cli.baseline import baseline_options, judge
from ascend_sim.studies.baseline.stored import FORMAT, compare_to_baseline, read_baseline, save_baseline
from ascend_sim.studies.claims.kernels.l0c_accumulation import sum_in_l0c

STORED = Path(__file__).parent / "stored"
CASE = {"name": "proj", "chip": "A2", "m": 256, "n": 256, "k": 1024, "schedule": {"base_k": 64, "used_core_num": 1}}


@pytest.fixture
def path(tmp_path):
    save_baseline([sim.run(CASE)], tmp_path / "baseline.json")
    return tmp_path / "baseline.json"


def drift(path, tolerance=2.0, **changes):
    (only,) = compare_to_baseline([sim.run(CASE | changes)], read_baseline(path), tolerance)
    return only


def test_the_same_run_passes_with_no_tolerance_and_nothing_changed(path):
    same = drift(path, 0, measured={"time_us": 5})
    assert (same.status, same.changed) == ("same", {})


def test_a_changed_scenario_is_named_by_its_field(path):
    slower = drift(path, k=2048)
    assert slower.failed
    assert slower.changed == {"scenario": ["k 1024 -> 2048"]}
    assert not drift(path, k=512).failed


def test_a_changed_chip_file_is_named_by_its_field(path):
    slower = drift(path, chip={"extends": "A2", "paths": {"l1_to_l0b": {"bytes_per_cycle": 8}}})
    assert (slower.status, list(slower.changed), slower.pipe[0]) == ("slower", ["chip"], "mte1_us")
    assert slower.changed["chip"][0].startswith("paths.l1_to_l0b.bytes_per_cycle")


def test_a_changed_simulator_is_told_apart_and_the_tolerance_is_a_percentage(path):
    stored = json.loads(path.read_text())
    stored["simulator"] = "0.0.1+old"
    stored["results"][0]["time_us"] /= 1.05
    path.write_text(json.dumps(stored))
    assert (drift(path, 4.9).status, list(drift(path).changed)) == ("slower", ["simulator"])
    assert drift(path, 5.1).status == "same"


def test_a_rename_does_not_slip_past(path):
    drifts = compare_to_baseline([sim.run(CASE | {"name": "other"})], read_baseline(path))
    assert [(each.status, each.failed) for each in drifts] == [("new", False), ("missing", True)]


def test_equal_names_pair_up_by_chip_and_scenario_in_any_order(path):
    results = [sim.run(CASE), sim.run(CASE | {"chip": "310P"}), sim.run(CASE | {"k": 4096})]
    save_baseline(results, path)
    assert [each.status for each in compare_to_baseline(results[::-1], read_baseline(path), 0)] == ["same"] * 3


def test_a_kernel_launch_is_guarded_too(path):
    with asc.simulate("A2", numerics=False) as simulation:
        sum_in_l0c(terms=2)
        sum_in_l0c(terms=8)
    save_baseline(simulation.results[:1], path)
    (slower,) = compare_to_baseline(simulation.results[1:], read_baseline(path))
    assert (slower.status, list(slower.changed)) == ("slower", ["kernel"])


def test_a_kernel_that_is_faster_but_has_an_error_does_not_pass(path):
    @asc.jit
    def fill(count):
        asc.TPipe().init_buffer(buffer := asc.TBuf(asc.TPosition.VECCALC), 256)
        for _ in range(100 if count == 64 else 1):
            asc.duplicate(buffer.get(asc.float32), 0, count)

    with asc.simulate("A2"):
        save_baseline([fill[1](64)], path)
        (only,) = compare_to_baseline([overrun := fill[1](128)], read_baseline(path))
    assert 0 < overrun.time_us < only.before_us and only.failed


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_every_format_ever_written_still_opens(version):
    """The stored files are never written again: a new format adds one."""
    stored = STORED / f"baseline_format_{version}.json"
    assert read_baseline(stored).format == version
    assert "scenario" not in drift(stored).changed


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name: proj", "not a baseline"),
        ('{"name": "proj", "time_us": 3}', "not a baseline"),
        ('{"format": 99, "results": []}', "format 99.*upgrade"),
        ('{"format": 1, "simulator": "x", "chips": {}, "results": []}', "results"),
    ],
)
def test_other_files_are_refused(path, text, message):
    path.write_text(text)
    with pytest.raises(sim.SimError, match=message):
        read_baseline(path)


@click.command()
@click.argument("k", type=int)
@baseline_options
def command(k, **options):
    raise SystemExit(0 if judge([sim.run(CASE | {"k": k})], **options) else 1)


def test_a_failed_run_reports_on_stderr_and_keeps_the_old_baseline(path):
    before = path.read_bytes()
    run = CliRunner().invoke(command, ["2048", "--baseline", str(path), "--save-baseline", str(path)])
    assert (run.exit_code, run.stdout, path.read_bytes()) == (1, "", before)
    assert "scenario changed: k 1024 -> 2048" in run.stderr
    assert CliRunner().invoke(command, ["2048", "--baseline", str(path), "--tolerance", "150%"]).exit_code == 0


@pytest.mark.parametrize("tolerance", ["nan", "-1", "two"])
def test_a_tolerance_that_would_disarm_the_guard_is_refused(path, tolerance):
    assert CliRunner().invoke(command, ["1024", "--baseline", str(path), "--tolerance", tolerance]).exit_code == 2


def test_saving_never_replaces_a_file_of_another_kind(tmp_path):
    scenario = tmp_path / "proj.json"
    scenario.write_text(json.dumps(CASE))
    assert CliRunner().invoke(command, ["1024", "--save-baseline", str(scenario)]).exit_code == 2
    assert json.loads(scenario.read_text()) == CASE
