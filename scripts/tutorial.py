"""Follow docs/tutorial.md in an empty folder, and put today's output under its commands.

A `diff` block edits the kernel, and a `yaml` block is its claim. Of a command's output, the page keeps the paragraphs
that start as those it has now. One that ends in a line `...` keeps its length.
"""

import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

ROOT = Path(__file__).parents[1]
PAGE, KERNEL = ROOT / "docs" / "tutorial.md", "swiglu.asc"


class Ran(NamedTuple):
    command: str
    status: int
    output: str


def _edit(kernel: Path, diff: str) -> None:
    old, new = ("".join(line[1:] for line in diff.splitlines(True) if line[0] != sign) for sign in "+-")
    if (text := kernel.read_text()).count(old) != 1:
        raise ValueError(f"{KERNEL} does not have these lines once:\n{old}")
    kernel.write_text(text.replace(old, new))


def _opening(paragraph: str) -> list[str]:
    return re.sub(r"[\d,.]+", "0", paragraph).split()[:2]


def _excerpt(shown: str, output: str) -> Iterator[str]:
    paragraphs = iter(output.strip("\n").split("\n\n"))
    for old in filter(None, shown.strip("\n").split("\n\n")):
        new = old if old == "..." else next((each for each in paragraphs if _opening(each) == _opening(old)), None)
        if new is None:
            raise ValueError(f"nothing starts like {old.splitlines()[0]!r} in:\n{output}")
        yield "\n".join([*new.splitlines()[: old.count("\n")], "..."]) if old.endswith("\n...") else new


def follow(folder: Path) -> tuple[str, list[Ran]]:
    """The page as it should be, and each command that was run."""
    shutil.copytree(ROOT / "examples", folder / "examples")
    runs = []

    def command(found: re.Match[str]) -> str:
        program, *words = shlex.split(found[1])
        start = [sys.executable, "-m", "ascend_sim"] if program == "ascend-sim" else [program]
        done = subprocess.run(
            [*start, *words], cwd=folder, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False
        )
        runs.append(Ran(found[1], done.returncode, done.stdout))
        return f"$ {found[1]}\n" + "\n".join(f"{each}\n" for each in _excerpt(found[2], done.stdout))

    def block(found: re.Match[str]) -> str:
        if found[1] == "diff":
            _edit(folder / KERNEL, found[2])
            return found[0]
        if found[1] == "yaml":
            (folder / KERNEL).with_suffix(".yaml").write_text(found[2])
            return found[0]
        return "```console\n" + re.sub(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", command, found[2]) + "```"

    return re.sub(r"(?ms)^```(diff|yaml|console)\n(.*?)^```", block, PAGE.read_text()), runs


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        PAGE.write_text(follow(Path(scratch))[0])
