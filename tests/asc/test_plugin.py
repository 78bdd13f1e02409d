import os
import subprocess
import sys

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


def test_a_pyasc_test_file_runs_under_the_plugin(tmp_path):
    (tmp_path / "test_kernel.py").write_text(TESTS)
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-p", "ascend_sim.pytest_plugin", "--ascend-sim", "--ascend-chip=910B3"],
        cwd=tmp_path,
        env=os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        capture_output=True,
        text=True,
    )
    assert "1 failed, 1 passed" in done.stdout
    assert "test_kernel.py:7: deadlock" in done.stdout
