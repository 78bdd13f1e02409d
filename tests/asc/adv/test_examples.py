import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from ascend_sim.cli.exec import command

EXAMPLES = Path(__file__).parents[3] / "examples"


@pytest.mark.parametrize(
    ("name", "chip", "launches"),
    [("matmul_api", "A2", 3), ("iterate_batch", "A2", 2), ("iterate_batch", "350", 2), ("flash_attention", "A2", 1)]
    + [("matmul_fused_activation", chip, 1) for chip in ("A2", "350")],
)
def test_example_matches_numpy_with_no_finding(name, chip, launches):
    run = CliRunner().invoke(command, [str(EXAMPLES / f"{name}.py"), "--chip", chip, "--json"])
    assert (run.exit_code, run.stderr) == (0, "the result matches NumPy\n")
    assert [json.loads(line)["findings"] for line in run.stdout.splitlines()] == [[]] * launches
