import json

import pytest
import yaml
from click.testing import CliRunner

import ascend_sim as sim
from ascend_sim.cli import command
from ascend_sim.errors import SimError
from ascend_sim.hardware.catalog import CONFIGS, load_chip
from ascend_sim.studies.calibrate.constants import FREE, value_of
from ascend_sim.studies.calibrate.fit import calibrate
from ascend_sim.studies.pool import workers
from ascend_sim.studies.scenarios import read_scenarios

SLOW_CARD = {"extends": "910B3", "dram_efficiency": 0.7, "launch_us": 3}
SHAPES = [(16, 5120, 1024), (16, 2560, 2048), (32, 5120, 512), (64, 64, 64), (128, 256, 256), (16, 7680, 1024)]


@pytest.fixture
def runs(tmp_path):
    """Times from a card that is slower than its chip file says."""
    scenarios = [{"chip": "910B3", "m": m, "n": n, "k": k, "schedule": {"template": "block"}} for m, n, k in SHAPES]
    lines = [each | {"measured": {"time_us": sim.run(each, chip=SLOW_CARD).time_us}} for each in scenarios]
    (path := tmp_path / "runs.jsonl").write_text("\n".join(map(json.dumps, lines)))
    return path


def median_error(runs, *options):
    printed = CliRunner().invoke(command, ["validate", str(runs), "--json", "-j1", *options]).stdout
    return json.loads(printed)["rows"][0]["error"]["median"]


def test_a_fit_finds_a_slower_card_and_states_its_error(runs, tmp_path):
    output = tmp_path / "card.yaml"
    outcome = CliRunner().invoke(command, ["calibrate", str(runs), "--output", str(output), "-j1", "--rounds", "2"])
    assert outcome.exit_code == 0 and "left out of the fit" in outcome.stdout
    assert median_error(runs) > 12
    assert median_error(runs, "--chip", str(output)) < 3
    chip = load_chip(output)
    assert chip.cube_cores == 20 and chip.dram_efficiency < load_chip("910B3").dram_efficiency
    assert list(chip.accuracy) == ["known_tilings"] and chip.accuracy["known_tilings"].runs == len(SHAPES)


def test_an_existing_file_is_never_overwritten(runs, tmp_path):
    (output := tmp_path / "card.yaml").write_text("mine")
    outcome = CliRunner().invoke(command, ["calibrate", str(runs), "--output", str(output)])
    assert isinstance(outcome.exception, SimError) and output.read_text() == "mine"


def measured_on(card, scenarios, folds):
    runs = [
        each | {"measured": {"time_us": sim.run(each, chip=card).time_us, "fold": fold}}
        for each, fold in zip(scenarios, folds)
    ]
    return read_scenarios(runs)


def test_row_operators_are_fitted_too():
    adds = [{"op": "add", "rows": rows, "columns": 2048, "chip": "910B3"} for rows in range(1200, 4800, 300)]
    scenarios = measured_on({"extends": "910B3", "dram_efficiency": 0.7}, adds, [0, 1, 2] * 4)
    with workers(1) as pool:
        found = calibrate(scenarios, pool, rounds=1)
    assert found.values["dram_efficiency"] < found.before["dram_efficiency"] and "mmad_setup_cycles" not in found.values
    unfitted = [sim.run(add).time_us / each.measured.time_us - 1 for add, each in zip(adds, scenarios)]
    assert sum(abs(run.error) for run in found.left_out) < sum(map(abs, unfitted)) / 2


def test_a_fold_learns_nothing_from_itself():
    """Only one run uses the Norm template, and the chip file already has that run's cost of a K step."""
    card = {"extends": "910B3", "scalar_cycles": {"norm_step": 560}}
    shape = {"chip": card, "m": 16, "n": 16, "k": 4096}
    tile = {"base_m": 16, "base_n": 16, "base_k": 16, "step_ka": 8, "step_kb": 8}
    scenarios = [
        shape | {"schedule": {"template": "norm"} | tile},
        shape | {"k": 512, "schedule": {"template": "block"}},
    ]
    with workers(1) as pool:
        found = calibrate(measured_on(card, scenarios, [0, 1]), pool, rounds=1, fixed_priors=True)
    assert abs(found.fitted[0].error) < 0.02 and found.left_out[0].error < -0.2


def test_a_fold_sees_a_cost_that_is_hidden_until_it_grows():
    """On the card Scalar keeps ahead of the other pipes. At its prior it would be the limit, and the runs deny that."""
    card = {"extends": "910B3", "scalar_cycles": {"norm_step": 100}}
    tile = {"base_m": 32, "base_n": 32, "base_k": 32, "depth_a1": 8, "depth_b1": 8}
    shape = {"chip": card, "m": 64, "k": 512, "schedule": {"template": "norm", "used_core_num": 1} | tile}
    scenarios = [shape | {"n": n} for n in range(64, 256, 32)]
    with workers(1) as pool:
        movable = [each for each in FREE if each.keys == ("scalar_cycles.norm_step",)]
        found = calibrate(measured_on(card, scenarios, [0, 1] * 3), pool, 0, fixed_priors=True, movable=movable)
    assert max(abs(run.error) for run in found.left_out) < 0.05
    assert all(found.values[key] == found.before[key] for key in found.values)


def marked_fitted(path):
    """The dotted keys of the numbers on lines that say so, outside the variants and the host, which has its own fit."""
    lines, found = path.read_text().splitlines(), set()

    def visit(node, key):
        if isinstance(node, yaml.MappingNode):
            for name, child in node.value:
                if name.value not in ("<<", "variants", "host") and child.start_mark.line >= name.start_mark.line:
                    visit(child, (*key, name.value))
        elif node.tag.endswith(("int", "float")) and "# fitted" in lines[node.start_mark.line]:
            found.add(".".join(key))

    visit(yaml.compose("\n".join(lines)), ())
    return found


@pytest.mark.parametrize("path", sorted(CONFIGS.glob("*.yaml")), ids=lambda path: path.stem)
def test_what_is_marked_fitted_can_be_fitted_and_is_clear_of_its_bounds(path):
    chip, free = load_chip(path.stem), {key: each for each in FREE for key in each.keys}
    fitted = {key: value_of(chip, key) for key in marked_fitted(path)}
    assert not sorted(set(fitted) - set(free))
    assert not {key: value for key, value in fitted.items() if not 1.02 * free[key].low < value < 0.98 * free[key].high}
