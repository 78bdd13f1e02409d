import json

import pytest
from click.testing import CliRunner

import ascend_sim as sim
from ascend_sim.cli import command
from ascend_sim.errors import SimError
from ascend_sim.hardware.catalog import load_chip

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
