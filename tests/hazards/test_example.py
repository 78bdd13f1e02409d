from pathlib import Path

from click.testing import CliRunner

from ascend_sim.cli import command

EXAMPLE = Path(__file__).parents[2] / "examples" / "broken_kernel.py"


def test_the_broken_kernel_gives_its_report_and_its_fixed_twin_none():
    report = EXAMPLE.with_suffix(".txt").read_text().removeprefix("examples/")
    broken, fixed = (CliRunner().invoke(command, ["exec", str(EXAMPLE), "--", *more]) for more in ([], ["--fixed"]))
    assert (broken.exit_code, fixed.exit_code) == (1, 0)
    assert " ".join(report.split()) in " ".join(broken.output.split())
    assert "race" not in fixed.output
