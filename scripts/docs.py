"""Run the examples of the manual, and put today's output under them: `python scripts/docs.py [PAGE...]`.

Each page is followed from top to bottom, in an empty folder with a copy of `examples/`.

- A `console` block's commands are run. One that must fail ends in a comment such as `# exits with 1`. Whatever stands
  under a command is replaced by its output, and a command with nothing under it stays so.
- `python` blocks are run in one namespace. An `output` block holds what the last of them printed.
- A `yaml` block that starts with a comment such as `# claim.yaml` is saved under that name.
- A `diff` block edits the file that the page last copied with `cp`.

A line `...` stands for output that is left out. The part after it starts at the next line that opens with the same two
words as it does now. The part before it keeps its number of lines, or of paragraphs if it ends in an empty line.
"""

import contextlib
import io
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
GAP = "...\n"


class Ran(NamedTuple):
    command: str
    output: str


def _opening(line: str) -> list[str]:
    return re.sub(r"\d[\d,.]*", "0", line).split()[:2]


def excerpt(shown: str, output: str) -> str:
    """The parts of `output` that stand where those of `shown` did."""
    lines = [line.rstrip() + "\n" for line in output.strip("\n").splitlines()]
    parts = [part.splitlines(True) for part in re.split(r"(?m)^\.\.\.\n", shown)]
    kept = []
    for number, part in enumerate(parts):
        if part and number:
            start = next((at for at, line in enumerate(lines) if _opening(line) == _opening(part[0])), None)
            if start is None:
                raise ValueError(f"nothing starts like {part[0]!r} in:\n{output}")
            lines = lines[start:]
        length = len(part)
        if part and number == len(parts) - 1:
            length = len(lines)
        elif part[-1:] == ["\n"]:
            ends = [at + 1 for at, line in enumerate(lines) if line == "\n"] + [len(lines)]
            length = ends[: part.count("\n")][-1]
        kept.append("".join(lines[:length]))
        lines = lines[length:]
    return GAP.join(kept)


class Reader:
    """Does what a page says, in the current folder."""

    def __init__(self) -> None:
        self.runs: list[Ran] = []
        self._names = {"__name__": "docs"}
        self._printed = ""
        self._copied = Path()

    def block(self, found: re.Match[str]) -> str:
        kind, text = found.groups()
        if kind == "console":
            text = re.sub(r"(?m)^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", self._command, text)
        elif kind == "python":
            self._python(text, Path(f"block{found.start()}.py").absolute())
        elif kind == "output":
            text = excerpt(text, self._printed)
        elif kind == "diff":
            self._edit(text)
        elif kind == "yaml" and (named := re.match(r"# (\S+\.yaml)\n", text)):
            Path(named[1]).write_text(text, encoding="utf-8")
        return f"```{kind}\n{text}```"

    def _command(self, found: re.Match[str]) -> str:
        command, shown = found.groups()
        program, *words = shlex.split(command.replace("\\\n", " "), comments=True)
        if program == "cp":
            self._copied = Path(shutil.copy(*words))
            return found[0]
        done = subprocess.run(
            [sys.executable, "-m", program.replace("-", "_"), *words],
            env=os.environ | {"COLUMNS": "80", "PYTHONUNBUFFERED": "1", "PYTHONIOENCODING": "utf-8"},
            encoding="utf-8",
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            check=False,
        )
        stated = re.search(r"# exits with (\d+)$", command)
        if done.returncode != (int(stated[1]) if stated else 0):
            raise ValueError(f"{command}\nexited with {done.returncode}:\n{done.stdout}")
        self.runs.append(Ran(command, done.stdout))
        return f"$ {command}\n{excerpt(shown, done.stdout)}"

    def _python(self, text: str, file: Path) -> None:
        file.write_text(text, encoding="utf-8")  # `asc.jit` reads a kernel's source from its file
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            exec(compile(text, file, "exec"), self._names)
        self._printed = printed.getvalue()

    def _edit(self, diff: str) -> None:
        old, new = ("".join(line[1:] for line in diff.splitlines(True) if line[0] != sign) for sign in "+-")
        if (text := self._copied.read_text(encoding="utf-8")).count(old) != 1:
            raise ValueError(f"{self._copied} does not have these lines once:\n{old}")
        self._copied.write_text(text.replace(old, new), encoding="utf-8")


def follow(page: str, folder: Path) -> tuple[str, list[Ran]]:
    """The page's text as it should be, and each command that was run."""
    shutil.copytree(ROOT / "examples", folder / "examples")
    reader = Reader()
    with contextlib.chdir(folder):
        return re.sub(r"(?ms)^```(\w+)\n(.*?)^```", reader.block, page), reader.runs


if __name__ == "__main__":
    for path in map(Path, sys.argv[1:] or PAGES):
        with TemporaryDirectory() as scratch:
            path.write_text(follow(path.read_text(encoding="utf-8"), Path(scratch))[0], encoding="utf-8")
