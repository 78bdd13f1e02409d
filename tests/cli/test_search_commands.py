import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

import ascend_sim as sim
from ascend_sim.cli import command

MODELS = Path(__file__).parents[2] / "examples" / "models"
SMALL = {"name": "[red]x", "m": 32, "n": 128, "k": 128}


def invoke(*arguments):
    return CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def file(tmp_path):
    (path := tmp_path / "in.json").write_text(json.dumps(SMALL))
    return path


def test_tune_prints_each_winner_and_goes_on_after_a_refusal(file):
    file.write_text(json.dumps([SMALL | {"schedule": {"base_m": 256, "base_n": [256, 512]}}, SMALL]))
    ran = invoke("tune", file, "--json", "--budget", 6, "--check", "--export", "catlass", "-j", 1)
    refused, winner = map(json.loads, ran.stdout.splitlines())
    assert ran.exit_code == 2
    assert "base_n = 128" in refused["error"]
    assert winner["check"]["passed"]
    assert winner["cycles"] == sim.run(SMALL | {"schedule": winner["schedule"]}).cycles
    assert winner["search"]["simulated"] == 6


def test_tune_saves_a_scenario_that_runs(file, tmp_path):
    changes = ["--set", "chip.clock_mhz=900", "--set", "schedule.base_m=16", "--allow", "base_n=32,64"]
    ran = invoke("tune", file, *changes, "--budget", 4, "--save", tmp_path / "best.yaml", "-j", 1)
    result = sim.run(tmp_path / "best.yaml")
    assert ran.stdout.startswith(f"[red]x on {result.chip}: {result.time_us:.2f} us")
    assert (result.hardware.clock_mhz, result.schedule["base_m"]) == (900, 16)
    assert result.schedule["base_n"] in (32, 64)


def test_the_winner_of_a_pasted_batch_tiling_is_saved_so_that_it_opens(file, tmp_path):
    file.write_text(json.dumps(SMALL | {"op": "batch_matmul", "batch": 4, "schedule": {"baseM": 32, "BatchNum": 2}}))
    invoke("tune", file, "--budget", 1, "--save", tmp_path / "best.yaml", "-j", 1)
    assert sim.run(tmp_path / "best.yaml").schedule["base_m"] == 32


@pytest.mark.parametrize("axis", ["m=16..64:16", "cache=cold,warm"])
def test_sweep_draws_and_sets_chips_side_by_side(file, tmp_path, axis):
    ran = invoke("sweep", file, "--grid", axis, "--chip", "A2", "--chip", "350", "--plot", tmp_path / "p.svg", "-j", 1)
    assert ran.exit_code == 0
    assert "A2 us" in ran.stdout and "350 us" in ran.stdout
    assert "chip=350" in (tmp_path / "p.svg").read_text()


def test_a_sweep_of_nothing_but_refusals_fails(file):
    assert invoke("sweep", file, "--grid", "m=0,-1").exit_code == 2


def test_ctrl_c_leaves_a_sweep_that_resumes(file, tmp_path):
    arguments = ["sweep", str(file), "--grid", "m=1..150", "--out", str(tmp_path / "rows.jsonl"), "--json", "-j", "1"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    # A shell starts background jobs with Ctrl-C ignored, and children inherit that.
    pipes["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen([sys.executable, "-m", "ascend_sim", *arguments], **pipes) as child:
        child.stdout.readline()
        child.send_signal(signal.SIGINT)
        _, errors = child.communicate()
    assert "carries on" in errors and "Traceback" not in errors
    assert invoke(*arguments).stdout == (tmp_path / "rows.jsonl").read_text()
    assert [json.loads(line)["m"] for line in (tmp_path / "rows.jsonl").read_text().splitlines()] == [*range(1, 151)]


def test_model_shares_add_up_and_its_scope_is_stated():
    arguments = ["model", MODELS / "deepseek-v3.json", "--tp", 128, "--ep", 128, "--decode", 1, "-j", 1]
    records = [json.loads(line) for line in invoke(*arguments, "--json").stdout.splitlines()]
    assert sum(record["share"] for record in records) == pytest.approx(1, abs=1e-4)
    assert "Only matmuls" in invoke(*arguments).stdout


def test_a_log_axis_has_plain_numbers(tmp_path):
    grid = "--grid", "m=16,32,64,1024", "--grid", "n=64", "--grid", "k=64"
    ran = invoke("sweep", *grid, "-j", 1, "--plot", tmp_path / "p.svg")
    assert ran.exit_code == 0 and ">256<" in (svg := (tmp_path / "p.svg").read_text()) and "mathdefault" not in svg
