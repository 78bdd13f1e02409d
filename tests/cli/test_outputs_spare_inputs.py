"""No output of any command lands on a file that it reads, or on another of its outputs."""

import json
import os
import subprocess
import sys
from pathlib import Path

import click
import pytest

from ascend_sim.cli import COMMANDS, command
from ascend_sim.cli.options import OutputPath
from ascend_sim.errors import SimError
from ascend_sim.inputs.files import read_text, whole_file
from ascend_sim.inputs.guard import guarded_files

SMALL = {"name": "small", "m": 32, "n": 32, "k": 32}
SCRIPT = """\
import asc, numpy as np
import neighbour_of_script
np.load("array.npy")
def launch():
    asc.jit(lambda: asc.pipe_barrier(asc.PipeID.PIPE_ALL))[1]()
launch()
"""
SIDES = {"baseline": {"scenario": "side.json"}, "variant": {"kernel": "script.py:launch"}}
FILES = {
    "in.json": SMALL | {"chip": "named.json", "measured": {"time_us": 3}},
    "side.json": SMALL,
    "named.json": {"extends": "parent.json"},
    "parent.json": {"extends": "A2"},
    "chip.json": {"extends": "parent.json"},
    "grid.json": SMALL | {"grid": {"case": {"plain": {}, "late": {"chip": "named.json"}}}},
    "claim.json": {"name": "c", "chips": "named.json", **SIDES, "expect": {"speedup": {"min": 0.01}}},
}
SCENARIO = ["in.json", "named.json", "parent.json"]
KERNEL = ["script.py", "neighbour_of_script.py", "array.npy"]
READS = {
    "matmul 32 32 32 --chip chip.json --card card --baseline base.json": [
        "chip.json", "parent.json", "card/PipeUtilization.csv", "base.json",
    ],
    "run in.json": SCENARIO,
    "run profile.csv --chip A2": ["profile.csv"],
    "run tiling.log --chip A2 --dtype float16": ["tiling.log"],
    "compare in.json side.json": [*SCENARIO, "side.json"],
    "tune in.json --budget 1 --set chip.extends=chip.json": ["in.json", "chip.json", "parent.json"],
    "sweep grid.json": ["grid.json", "named.json", "parent.json"],
    "exec script.py --chip chip.json": [*KERNEL, "chip.json", "parent.json"],
    "claims claim.json": ["claim.json", "side.json", "named.json", *KERNEL],
    "validate in.json": SCENARIO,
    "calibrate in.json": SCENARIO,
    "chips chip.json": ["chip.json", "parent.json"],
}  # fmt: skip


def output_options(name):
    options = command.get_command(click.Context(command), name).params
    return {each.opts[0]: each.type for each in options if isinstance(each.type, OutputPath)}


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file() and path.suffix != ".pyc"}


@pytest.fixture
def files(cli):
    import numpy as np

    for name, value in FILES.items():
        Path(name).write_text(json.dumps(value))
    Path("script.py").write_text(SCRIPT)
    Path("neighbour_of_script.py").write_text("SIZE = 1")
    np.save("array.npy", np.ones(4))
    profiles = Path(__file__).parents[2] / "examples" / "profiles"
    Path("profile.csv").write_bytes((profiles / "kernel_details.csv").read_bytes())
    Path("tiling.log").write_bytes((profiles / "tiling.log").read_bytes())
    assert cli("matmul 32 32 32 --profile card --save-baseline base.json")[0] == 0


def refused(cli, line, words):
    before = contents()
    status, out, err = cli(line)
    sys.modules.pop("neighbour_of_script", None)
    assert (status, out) == (2, ""), line
    assert any(word in err for word in words), (line, err)
    assert contents() == before


def test_every_command_that_writes_is_tried_and_every_path_option_is_known():
    assert {line.split()[0] for line in READS} == {name for name in COMMANDS if output_options(name)}
    for name in COMMANDS:
        options = command.get_command(click.Context(command), name).params
        paths = {
            each.opts[0] for each in options if isinstance(each, click.Option) and isinstance(each.type, click.Path)
        }
        assert paths - output_options(name).keys() <= {"--baseline", "--card", "--routing"}


@pytest.mark.parametrize("link", [os.symlink, os.link])
@pytest.mark.parametrize("line", READS)
def test_no_output_lands_on_any_input(cli, files, line, link):
    for option, kind in output_options(line.split()[0]).items():
        for source in READS[line]:
            if (option, source) == ("--save-baseline", "base.json"):
                continue
            Path("folder").mkdir(exist_ok=True)
            inside = Path("folder", "matmul.asc" if option == "--emit" else "Memory.csv")
            target = inside if kind.dir_okay else Path(kind.get_metavar(None, None) or "X.xml")
            if option == "--profile" and line.startswith(("compare", "run profile", "run tiling")):
                continue  # several results: see the test of derived names
            link(os.path.abspath(source), target)
            named = target.parent if kind.dir_okay else target
            refused(cli, f"{line} {option} {named}", ("also an input", "not a baseline", "overwrites nothing"))
            target.unlink()


@pytest.mark.parametrize(
    "line",
    [
        "matmul 32 32 32 --card card --profile card",
        "matmul 32 32 32 --profile card --card card/PipeUtilization.csv",
        "matmul 32 32 32 --baseline base.json --trace base.json",
        "run in.json --trace ./card/../parent.json",
        "run t-1.json side.json --trace t.json",
        "run side.json side.json --chip p/small/1/chip.json --profile p",
        "tune side.json --chip mine.yaml --save mine.yaml",
        "exec script.py --trace side.json -- side.json",
    ],
)
def test_plain_and_derived_names(cli, files, line):
    Path("t-1.json").write_text(json.dumps(SMALL))
    Path("mine.yaml").write_text("extends: A2")
    Path("p/small/1").mkdir(parents=True)
    Path("p/small/1/Memory.csv").write_text('{"extends": "A2"}')
    Path("p/small/1/chip.json").symlink_to("Memory.csv")
    refused(cli, line, ["also an input"])


@pytest.mark.parametrize(
    "line",
    [
        "run side.json --trace x.json --save-baseline x.json",
        "run side.json side.json --trace x.json --save-baseline x-2.json",
        "run side.json --profile x.json --trace x.json",
        "run side.json --profile . --save-baseline Memory.csv",
        "run side.json --timeline x.png --report alias.html",
    ],
)
def test_two_outputs_on_one_path(cli, files, line):
    Path("alias.html").symlink_to("x.png")
    refused(cli, line, ["also written by"])


def test_a_baseline_may_be_updated_and_an_old_output_replaced(cli, files):
    for _ in range(2):
        assert cli("matmul 32 32 32 --baseline base.json --save-baseline base.json --profile card")[0] == 0
        assert cli("exec script.py --trace t.json")[0] == 0


def test_a_name_that_nothing_reserved_is_still_guarded(tmp_path):
    (path := tmp_path / "in.txt").write_text("kept")
    with pytest.raises(SimError, match="also an input"), guarded_files():
        read_text(path)
        with whole_file(path) as scratch:
            scratch.write_text("lost")
    assert path.read_text() == "kept"


def test_a_second_sweep_is_refused_until_the_first_has_died(cli):
    line = "sweep in.json --grid m=1..{} -j 1 --json --out {}"
    Path("in.json").write_text(json.dumps(SMALL))
    arguments = [sys.executable, "-m", "ascend_sim", *line.format(100_000, "rows.jsonl").split()]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE) as first:
        try:
            first.stdout.readline()
            os.link("rows.jsonl", "alias.jsonl")
            second = [cli(line.format(100_000, name)) for name in ("rows.jsonl", "alias.jsonl")]
        finally:
            first.kill()
    assert all((status, out) == (2, "") and "another sweep is writing it" in err for status, out, err in second)
    points = Path("rows.jsonl").read_text().count("\n") + 2
    assert cli(line.format(points, "rows.jsonl"))[0] == 0
    assert [json.loads(row)["m"] for row in Path("rows.jsonl").read_text().splitlines()] == [*range(1, points + 1)]
    assert sorted(os.listdir()) == ["alias.jsonl", "in.json", "rows.jsonl"]
