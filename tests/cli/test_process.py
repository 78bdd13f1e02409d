"""What only a real process shows: imports, pipes and signals."""

import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import pytest

from ascend_sim.studies.validate.built_in import RUNS

COMMAND = [sys.executable, "-m", "ascend_sim"]
HEAVY = ("numpy", "scipy", "jinja2", "matplotlib", "joblib", "ml_dtypes")
PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}


@pytest.mark.parametrize("arguments", [["--help"], ["matmul", "64", "64", "64"]])
def test_help_and_a_timing_run_load_nothing_heavy(arguments):
    imports = subprocess.run([sys.executable, "-X", "importtime", *COMMAND[1:], *arguments], check=True, **PIPES).stderr
    assert "ascend_sim.cli" in imports
    assert not {line.rpartition("|")[2].strip() for line in imports.splitlines()} & set(HEAVY)


def test_bad_input_is_one_line_and_status_two():
    process = subprocess.run([*COMMAND, "run", "absent.yaml"], **PIPES)
    assert (process.returncode, process.stdout, process.stderr.count("\n")) == (2, "", 1)


def test_a_closed_pipe_leaves_no_traceback():
    with subprocess.Popen([*COMMAND, "run", RUNS / "known_tilings.yaml", "--json"], **PIPES) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == ""


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_leaves_no_traceback():
    with open("/dev/full", "w") as full:
        process = subprocess.run([*COMMAND, "matmul", "64", "64", "64"], **PIPES | {"stdout": full})
    assert process.returncode == 2 and process.stderr.count("\n") == 1 and "No space" in process.stderr


def test_ctrl_c_leaves_no_traceback_and_no_file(tmp_path):
    arguments = ["run", RUNS / "known_tilings.yaml", "--json", "--trace", tmp_path / "trace.json"]
    heeded = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a job in the background starts with it ignored
    with subprocess.Popen([*COMMAND, *arguments], preexec_fn=heeded, **PIPES) as process:
        process.stdout.readline()
        time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        _, errors = process.communicate()
    assert process.returncode == 130 and "Traceback" not in errors
    assert not list(tmp_path.iterdir())
