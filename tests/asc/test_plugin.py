import os
import subprocess
import sys

import pytest

TESTS = """
import sys
import asc

@asc.jit
def hang():
    asc.wait_flag(asc.HardEvent.MTE2_V, 0)

def test_that_looks(ascend):
    hang[1]()
    assert [each.code for each in ascend.findings] == ["deadlock"]
    assert ascend.results[0].chip == "Ascend910B3"

def test_that_does_not():
    hang[1]()
"""


def run_pytest(folder, *options):
    (folder / "test_kernel.py").write_text(TESTS)
    return subprocess.run(
        [sys.executable, "-m", "pytest", "-p", "ascend_sim.pytest_plugin", *options],
        cwd=folder,
        env=os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        capture_output=True,
        text=True,
    ).stdout


def test_a_pyasc_test_file_runs_under_the_plugin(tmp_path):
    printed = run_pytest(tmp_path, "--ascend-sim", "--ascend-chip=910B3")
    assert "1 failed, 1 passed" in printed
    assert "test_kernel.py:7: deadlock" in printed


@pytest.mark.parametrize(
    "other_asc", ["raise ModuleNotFoundError(\"No module named 'asc'\")", "def jit(function): return {1: lambda: 0}"]
)
def test_without_the_option_the_way_to_it_is_named(tmp_path, other_asc):
    (tmp_path / "asc.py").write_text(other_asc)
    printed = run_pytest(tmp_path, "-k", "looks")
    assert "1 error" in printed and "run pytest with --ascend-sim" in printed
