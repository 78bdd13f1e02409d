"""Chains, and an L2 that starts dirty."""

import json
from math import isnan, nan

import pytest
from click.testing import CliRunner

import ascend_sim as sim
from ascend_sim.cli import command
from ascend_sim.errors import SimError
from ascend_sim.runner.result import Check
from ascend_sim.views.selection import ALL_CORES, Selection
from ascend_sim.views.tracks import Tracks

UP = {"name": "up", "m": 256, "n": 512, "k": 128, "c": "float16"}
DOWN = {"name": "down", "m": 256, "n": 128, "k": 512, "c": "float16"}
MLP = {"op": "chain", "name": "mlp", "chip": "910B3", "steps": [UP, DOWN]}
BETWEEN = 256 * 512 * 2
SMALL_L2 = {"extends": "910B3", "l2_bytes": 1 << 20}


def chain(*steps, **keys):
    return MLP | {"steps": list(steps)} | keys


def cli(tmp_path, name, scenario, *arguments):
    (path := tmp_path / "chain.json").write_text(json.dumps(scenario))
    return CliRunner().invoke(command, [name, str(path), *map(str, arguments)])


def test_an_error_of_nan_is_not_hidden_by_an_earlier_step():
    check = Check.of_all([Check(True, 0.5), Check(False, nan)])
    assert not check.passed
    assert isnan(check.max_abs_error)


def test_a_step_finds_the_last_output_in_l2():
    result, alone = sim.run(MLP), [sim.run(step, chip="910B3") for step in (UP, DOWN)]
    up, down = result.steps
    assert (up.cycles, up.reads, down.reads) == (alone[0].cycles, {}, {"a": "up.c"})
    assert down.breakdown.dram_read_bytes == alone[1].breakdown.dram_read_bytes - BETWEEN
    assert result.cycles == up.cycles + down.cycles < alone[0].cycles + alone[1].cycles
    assert sum(result.breakdown.critical_path_us.values()) == pytest.approx(result.time_us)
    assert result.cube_us == pytest.approx(up.cube_us + down.cube_us)
    assert result.macs.total() == 2 * 256 * 512 * 128


def test_a_step_that_reads_nothing_earlier_takes_its_own_time():
    for step in (DOWN | {"reads": {}}, DOWN | {"m": 128}):
        last = sim.run(chain(UP, step)).steps[-1]
        assert not last.reads and last.cycles == sim.run(DOWN | {"m": step["m"]}, chip="910B3").cycles


def test_reads_names_any_earlier_output_and_may_take_a_part_of_it():
    half = {"m": 64, "n": 256, "k": 256, "reads": {"b": "UP.c"}}
    last = sim.run(chain(UP, DOWN, half), check=True).steps[-1]
    assert last.reads == {"b": "up.c"} and last.check.passed
    assert last.breakdown.dram_read_bytes == 64 * 256 * 2


def test_a_step_pays_for_the_dirty_lines_that_it_evicts():
    stream = {"m": 16, "n": 2048, "k": 1024}
    alone, after = sim.run(stream, chip=SMALL_L2), sim.run(chain(UP, stream, chip=SMALL_L2)).steps[-1]
    assert after.breakdown.dram_written_bytes >= BETWEEN > alone.breakdown.dram_written_bytes


def test_a_dirty_l2_is_written_back_as_room_is_needed():
    stream = {"chip": "910B3", "m": 16, "n": 4096, "k": 4096, "c": "float16"}
    cold, dirty = (sim.run(stream | {"cache": cache}) for cache in ("cold", "dirty"))
    room = 2 * (4096 * 4096 + 2 * 16 * 4096)
    assert cold.breakdown.dram_written_bytes == 0 and dirty.breakdown.dram_read_bytes == cold.breakdown.dram_read_bytes
    assert dirty.breakdown.dram_written_bytes == pytest.approx(room, abs=1 << 16)
    assert dirty.cycles > 1.3 * cold.cycles
    assert [step.scenario.cache for step in sim.run(MLP | {"cache": "dirty"}).steps] == ["dirty", "cold"]


def test_the_timeline_is_each_steps_own_moved_to_its_start():
    def slices(result, start=0.0):
        tracks = Tracks(result, Selection(ALL_CORES))
        lanes = tracks.slices(tracks.whole, 10**6).values()
        return [start + each.start for lane in lanes for each in lane]

    result = sim.run(MLP)
    up, down = result.steps
    assert sorted(slices(result)) == pytest.approx(sorted(slices(up) + slices(down, up.time_us)))


def test_every_output_shows_a_chain(tmp_path):
    files = {"--trace": "t.json", "--report": "r.html", "--timeline": "t.svg", "--profile": "prof"}
    options = [each for option, name in files.items() for each in (option, tmp_path / name)]
    printed = cli(tmp_path, "run", MLP, "--explain", "--check", "--text-timeline", *options)
    assert printed.exit_code == 0, printed.output
    assert "up.c" in printed.stdout and "DRAM bandwidth" in printed.stdout and "passed" in printed.stdout
    events = json.loads((tmp_path / "t.json").read_text())["traceEvents"]
    assert [each["name"] for each in events if each["pid"] == "chain" and each["ph"] == "X"] == ["up", "down"]
    assert "up.c" in (tmp_path / "r.html").read_text()
    assert sorted(path.name for path in (tmp_path / "prof").iterdir()) == ["down", "up"]
    shown = json.loads(cli(tmp_path, "run", MLP, "--json").stdout)
    assert [(step["name"], step["op"]) for step in shown["steps"]] == [("up", "matmul"), ("down", "matmul")]
    assert shown["cycles"] == sum(step["cycles"] for step in shown["steps"])


def test_studies_reach_into_the_steps(tmp_path):
    wide = sim.run(chain(UP, DOWN | {"n": 256}))
    assert sim.sweep(MLP, jobs=1, **{"steps.down.n": [128, 256]}).rows[1]["cycles"] == wide.cycles
    assert sim.compare(MLP, changes={"steps.2.n": 256}).rows[1]["changes"].startswith("steps.2.n 128 -> 256")
    assert {step.chip for step in sim.run(MLP, chip="A3").steps} == {sim.run(UP, chip="A3").chip}
    assert cli(tmp_path, "run", MLP, "--save-baseline", tmp_path / "b.json").exit_code == 0
    slower = cli(tmp_path, "run", chain(UP, DOWN | {"n": 4096}), "--baseline", tmp_path / "b.json")
    assert slower.exit_code == 1 and "steps.2.n" in slower.output
    scored = cli(tmp_path, "validate", MLP | {"measured": {"time_us": 20}})
    assert scored.exit_code == 0 and "chain" in scored.stdout


def test_steps_may_name_the_chip_and_repeat_a_name():
    result = sim.run({"op": "chain", "steps": [UP | {"chip": "310P"}] * 2})
    assert result.hardware.family == "310P" and [step.name for step in result.steps] == ["up", "up #2"]


@pytest.mark.parametrize(
    ("scenario", "message"),
    [
        (chain(), "scenario.steps: .* length >= 1"),
        (chain(UP, 3), "step 2: 3 is not a mapping"),
        (chain(UP, MLP), "step 2: op: a step cannot be a chain"),
        (chain(UP, DOWN | {"k": 0}), "step 2: k: 0 is not allowed"),
        (chain(UP | {"chip": "A3"}), "different chips"),
        (chain(UP, schedule={"base_m": 16}), "give each step its own keys"),
        (chain(UP | {"reads": {"a": "up"}}), "step 1: reads: no step comes before"),
        (chain(UP, DOWN | {"reads": {"a": "upp"}}), "step 2: reads.a: unknown earlier step 'upp'.*up"),
        (chain(UP, DOWN | {"reads": {"a": "up.y"}}), "step 2: reads.a: unknown output 'y'"),
        (chain(UP, DOWN | {"reads": {"x": "up"}}), "step 2: reads.x: this step has no such input"),
        (chain(UP, DOWN | {"reads": {"c": "up"}}), "step 2: reads.c: this step has no such input"),
        (chain(UP, DOWN | {"m": 512, "reads": {"a": "up"}}), "needs 524,288 bytes, and up.c has 262,144"),
    ],
)
def test_a_bad_chain_is_refused_by_step(scenario, message):
    with pytest.raises(SimError, match=message):
        sim.run(scenario)
