"""Matmul and its tilers from C++, against sums that the program works out on the host."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

SOURCE = Path(__file__).parent / "programs" / "matmul.asc"
CASES = ("fused", "mdl", "constant", "callbacks", "triangle", "dual", "batch")


@pytest.mark.parametrize("chip", ["A2", "950"])
def test_each_way_to_call_matmul_and_its_tilers(chip):
    line = [sys.executable, "-m", "ascend_sim", "exec", SOURCE, "--chip", chip, "--json"]
    done = subprocess.run(line, capture_output=True, text=True, check=False)
    printed = done.stderr.splitlines()
    assert {f"{case} 0" for case in CASES} <= set(printed), done.stderr
    assert "cut -1 0 64 96 160 32" in printed
    assert f"sizes {32 * 32 * 4} -1" in printed
    assert [json.loads(each)["findings"] for each in done.stdout.splitlines()] == [[]] * len(CASES)
