"""The programs of examples/cpp run and check themselves, and a kernel takes the same cycles in both languages."""

import json
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

import ascend_sim as sim
from ascend_sim import asc
from ascend_sim.studies.claims.kernels import l0c_accumulation

EXAMPLES = Path(__file__).parents[2] / "examples"
CPP = EXAMPLES / "cpp"


def executed(*arguments):
    """What the program printed, and the result of its one launch."""
    command = [sys.executable, "-m", "ascend_sim", "exec", *arguments, "--json"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=EXAMPLES.parent, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    launch = json.loads(done.stdout)
    assert not launch["findings"]
    return done.stderr, launch


def test_the_single_program_takes_the_cycles_of_its_python_twin():
    printed, in_cpp = executed(CPP / "vector_add.asc")
    _, in_python = executed(EXAMPLES / "vector_add.py")
    assert "z equals x + y" in printed
    assert in_cpp["cycles"] == in_python["cycles"]


def test_the_launch_project_runs():
    printed, launch = executed(*(CPP / "launch_project").glob("*.cpp"), "-DHAVE_WORKSPACE", "-DHAVE_TILING")
    assert "the column sums are right" in printed and launch["name"] == "column_sum"


@pytest.mark.parametrize(("options", "line"), [([], "x is 5.5 and 9\n"), (["-DASCENDC_CPU_DEBUG"], "x is 2.50\n")])
def test_an_older_project_runs_in_either_half(options, line):
    sources = sorted((Path(__file__).parent / "programs/older_project").iterdir())
    command = [sys.executable, "-m", "ascend_sim", "exec", *sources, *options]
    assert line in subprocess.run(command, capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize(
    ("layout", "kernels"), [("kernel_library", ["leaky_relu", "clamp"]), ("custom_operator", ["scale_add"] * 2)]
)
def test_a_layout_with_no_main_runs(layout, kernels, capsys):
    with asc.simulate() as simulation:
        runpy.run_path(str(CPP / layout / "run.py"))
    assert "y equals" in capsys.readouterr().out
    assert [each.name for each in simulation.results] == kernels and not simulation.findings


def test_the_claim_on_the_cpp_kernels_holds():
    verdicts = sim.check_claims(CPP / "l0c_accumulation/claim.yaml")
    assert [each.status for each in verdicts] == ["holds"] * 3


@pytest.mark.parametrize("side", ["sum_in_l0c", "sum_on_vector"])
def test_the_accumulating_kernels_take_the_cycles_of_their_python_twins(side):
    with asc.simulate(exact=True) as simulation:
        runpy.run_path(str(CPP / "l0c_accumulation/sides.py"))[side](terms=4)
        getattr(l0c_accumulation, side)(terms=4)
    in_cpp, in_python = simulation.results
    assert in_cpp.cycles == in_python.cycles and not simulation.findings
