"""Files that a release read or wrote. Later releases must open them, so they are never edited."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner
from msgspec.structs import replace

import ascend_sim as sim
from ascend_sim.cli import command
from ascend_sim.hardware.catalog import load_chip
from ascend_sim.inputs.files import read_records
from ascend_sim.studies.baseline.stored import compare_to_baseline, read_baseline
from ascend_sim.studies.sweep.grid import Sweep

STORED = Path(__file__).parent / "stored"


def printed(name, file, *options):
    done = CliRunner().invoke(command, [name, str(STORED / file), "--json", *options], catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_stored_scenarios_run_and_a_result_keeps_the_keys_and_the_schedule_of_a_stored_one():
    results = printed("run", "scenario_format_1.yaml", "--check")
    assert {each["name"]: each["check"]["passed"] for each in results} == dict.fromkeys(
        ["projection", "heads", "experts"], True
    )
    (stored,) = read_records(STORED / "result_format_1.jsonl")
    assert stored.keys() <= results[0].keys()
    assert stored["measured"] == results[0]["measured"]
    scenario = read_records(STORED / "scenario_format_1.yaml")[0] | {"schedule": stored["schedule"]}
    assert sim.run(scenario).schedule.items() >= stored["schedule"].items()


def test_stored_scenarios_with_one_sensible_reading_run_and_say_what_has_no_effect():
    results = {each.name: each for each in sim.run([STORED / "lenient_format_1.yaml"])}
    warned = {name: [each.code for each in result.findings] for name, result in results.items() if result.findings}
    assert warned == {"float32 bias": ["beyond_library"], "inf": ["no_effect"], "pasted batch": ["no_effect"]}
    assert results["tile"].scenario.schedule.l1_tile == (16, 192, 256)
    assert [results[name].scenario.groups for name in ("rows by group", "round rows")] == [(8, 192), (64, 768)]
    assert results["columns by group"].scenario.group_shapes == ((32, 64), (768, 64))


def test_a_stored_sweep_may_vary_what_the_chip_files_no_longer_list():
    grid = {"chip.cold_start_cycles": [0, 500], "chip.vector_cycles_per_repeat.add_16": ["200%"]}
    quick, slow = (each.chip for _, each in Sweep({"m": 16, "n": 16, "k": 16, "grid": grid}).points())
    assert slow.scalar_cycles["kernel_start"] == quick.scalar_cycles["kernel_start"] + 500
    assert slow.vector_cycles_per_repeat["add_16"] == 2 * slow.vector_cycles_per_repeat["default"]


def test_a_stored_copy_of_a_chip_runs():
    result = sim.run({"m": 64, "n": 64, "k": 64}, chip=STORED / "chip_format_1.yaml", check=True)
    assert result.check.passed
    assert (result.hardware.cube_cores, result.hardware.l0c_bytes) == (20, 131072)


def test_a_stored_chip_that_extends_another_changes_only_what_it_states():
    chip, parent = load_chip(STORED / "chip_extends_format_1.yaml"), load_chip("910B3")
    assert (chip.soc, chip.clock_mhz, chip.l2_bytes) == ("Lab card", 1650, parent.l2_bytes)
    assert chip.paths["gm_to_l1"] == replace(parent.paths["gm_to_l1"], latency_cycles=100)


def test_a_stored_sweep_has_its_points():
    points = [scenario for _, scenario in Sweep(*read_records(STORED / "sweep_format_1.yaml")).points()]
    assert [(each.chip.l2_bytes, each.m, each.a.dtype.name) for each in points] == [
        (load_chip(chip).l2_bytes // 2, m, dtype)
        for chip in ("910B3", "350")
        for m in (16, 32, 64)
        for dtype in ("float16", "int8")
    ]


def test_a_stored_claim_about_one_kernel_holds():
    assert [each["status"] for each in printed("claims", "kernel_claim_format_1.yaml")] == ["holds"] * 2


def test_a_stored_baseline_of_a_program_names_the_argument_that_changed():
    program, baseline = STORED.parent / "programs" / "scale.py:run", STORED / "kernel_baseline_format_1.json"
    done = CliRunner().invoke(command, ["exec", str(program), "--set", "tile=8", "--baseline", str(baseline)])
    assert done.exit_code == 1 and "tile 1024 -> 8" in done.output


def test_a_stored_claim_holds():
    assert len(printed("claims", "claim_format_1.yaml")) == 1


@pytest.mark.parametrize("name", ["rows_format_1.csv", "rows_format_1.jsonl"])
@pytest.mark.parametrize("cut", [None, 1000])
def test_a_stored_sweep_resumes_with_its_rows_kept_apart_from_the_new_ones(name, cut, tmp_path):
    stored, out, sweep = (STORED / name).read_bytes()[:cut], tmp_path / name, STORED / "sweep_format_1.yaml"
    out.write_bytes(stored)
    with pytest.warns(UserWarning, match="an earlier model timed"):
        rows = sim.sweep(sweep, out=out, jobs=1).rows
    assert out.with_stem("rows_format_1.earlier").read_bytes() == stored
    assert rows == sim.sweep(sweep, out=(fresh := out.with_stem("fresh")), jobs=1).rows
    assert printed("sweep", sweep, "--out", str(out)) == rows
    assert out.read_bytes() == fresh.read_bytes()
    assert out.with_stem("rows_format_1.earlier").read_bytes() == stored


@pytest.mark.parametrize("name", ["rows_format_1.csv", "rows_format_1.jsonl"])
@pytest.mark.parametrize(("axes", "said"), [({"m": [16, 48, 64]}, "left as it is"), ({}, "is taken")])
def test_a_stored_sweep_of_another_grid_or_with_nowhere_to_go_is_left_alone(name, axes, said, tmp_path):
    (out := tmp_path / name).write_bytes((STORED / name).read_bytes())
    (taken := out.with_stem("rows_format_1.earlier")).write_text("notes")
    with pytest.raises(sim.SimError, match=said):
        sim.sweep(STORED / "sweep_format_1.yaml", out=out, jobs=1, **axes)
    assert (out.read_bytes(), taken.read_text()) == ((STORED / name).read_bytes(), "notes")


def test_a_stored_winner_and_a_stored_fitted_chip_run():
    (stored,) = read_records(STORED / "winner_format_1.yaml")
    (result,) = printed("run", "winner_format_1.yaml", "--check", "--chip", str(STORED / "fitted_format_1.yaml"))
    assert result["check"]["passed"] and result["schedule"].items() >= stored["schedule"].items()


CHIP_2 = ("--chip", str(STORED / "chip_format_2.yaml"))


def test_stored_attention_rows_and_chains_run_and_keep_the_keys_of_their_stored_results():
    results = printed("run", "operators_format_1.yaml", "--check", *CHIP_2)
    stored = read_records(STORED / "operators_result_format_1.jsonl")
    for result, before, scenario in zip(results, stored, read_records(STORED / "operators_format_1.yaml"), strict=True):
        assert result["check"]["passed"] and before.keys() <= result.keys()
        if before.get("schedule"):
            again = sim.run(scenario | {"schedule": before["schedule"]}, chip=CHIP_2[1])
            assert again.schedule.items() >= before["schedule"].items()


def test_a_stored_baseline_of_those_finds_each_scenario_unchanged():
    results = sim.run(read_records(STORED / "operators_format_1.yaml"), chip=CHIP_2[1])
    drifts = compare_to_baseline(results, read_baseline(STORED / "operators_baseline_format_1.json"))
    assert len(drifts) == len(results)
    assert all(each.before_us and each.now_us and "scenario" not in each.changed for each in drifts)


def test_a_stored_chip_of_format_2_keeps_every_value():
    (stored,) = read_records(STORED / "chip_format_2.yaml")
    chip = load_chip(STORED / "chip_format_2.yaml")
    assert (chip.dram_bytes, chip.features) == (stored["dram_bytes"], frozenset(stored["features"]))
    assert [each.gbps for each in chip.links] == [each["gbps"] for each in stored["links"]]


def test_a_stored_winner_of_attention_and_a_stored_table_run():
    (stored,) = read_records(STORED / "attention_winner_format_1.yaml")
    assert printed("run", "attention_winner_format_1.yaml")[0]["schedule"].items() >= stored["schedule"].items()
    assert [each["name"] for each in printed("run", "table_format_1.csv")] == ["qkv", "norm"]


@pytest.mark.parametrize("suffix", ["csv", "jsonl"])
def test_a_sweep_still_writes_the_columns_of_a_stored_one(suffix, tmp_path):
    def columns(path):
        first = path.read_text().partition("\n")[0]
        return set(first.split(",") if suffix == "csv" else json.loads(first))

    sim.sweep({}, m=[16, 32], n=[64], k=[64], out=(out := tmp_path / f"rows.{suffix}"), jobs=1)
    assert columns(STORED / f"rows_format_2.{suffix}") <= columns(out)
