"""The user's source files, and what a run has to say of their lines."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ascend_sim.inputs.files import MAX_FILE_BYTES
from ascend_sim.isa.findings import Finding
from ascend_sim.isa.location import SourceLine, Where, as_chain
from ascend_sim.runner.breakdown import short_path
from ascend_sim.runner.result import Result
from ascend_sim.studies.explain import Explanation
from ascend_sim.views.hot_lines import pipe_name
from ascend_sim.views.text import label, printable

CONTEXT_LINES = 2
_PACKAGE = Path(__file__).parents[2]


class SourceFile(NamedTuple):
    name: str
    lines: list[str]
    """None of them if the file cannot be read."""


class LineMark(NamedTuple):
    """A line that a finding names."""

    file: str
    line: int
    text: str


class Excerpt(NamedTuple):
    file: int
    name: str
    rows: list[tuple[int, str, str]]
    """A line's number, its code, and what it does in the finding. Numbers jump where lines are left out."""


class LineTime(NamedTuple):
    pipe: str
    busy_us: float
    stalled_us: float
    in_calls: bool
    """It is spent in what the line calls."""


def _read_lines(file: str) -> list[str]:
    """Numbered as compilers do, so a form feed starts no line. What is not UTF-8 is taken for GBK."""
    path = Path(file)
    try:
        data = path.read_bytes() if path.is_file() and path.stat().st_size <= MAX_FILE_BYTES else b""
    except OSError:
        return []
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = data.decode("gb18030", errors="replace")
    return [printable(line.expandtabs(4)) for line in re.split(r"\r\n?|\n", text.rstrip())] if text else []


def line_marks(finding: Finding) -> Iterator[LineMark]:
    for each in finding.parties:
        yield LineMark(each.file, each.line, f"{label(each.pipe)} {each.does}s")
    named = {(each.file, each.line) for each in finding.parties}
    if finding.file and finding.line and (finding.file, finding.line) not in named:
        yield LineMark(finding.file, finding.line, finding.code)


class Listings:
    """Numbers the files as they are asked for. All the runs of a page share them."""

    def __init__(self) -> None:
        self.files: list[SourceFile] = []
        self._numbers: dict[str, int | None] = {}

    def number(self, file: str) -> int | None:
        """None for a file of the simulator's own."""
        if (name := short_path(file)) not in self._numbers:
            if Path(name).parts[:1] == (_PACKAGE.name,) and (_PACKAGE.parent / name).is_file():
                self._numbers[name] = None
            else:
                self._numbers[name] = len(self.files)
                self.files.append(SourceFile(printable(name), _read_lines(file)))
        return self._numbers[name]

    def _known(self, *lines: SourceLine) -> tuple[tuple[int, int], ...]:
        return tuple((file, each.line) for each in lines if (file := self.number(each.file)) is not None)

    def places(self, where: Where) -> tuple[tuple[int, int], ...]:
        chain = as_chain(where)
        return () if chain.in_library else self._known(SourceLine(*chain), *chain.callers)

    def excerpts(self, finding: Finding) -> Iterator[Excerpt]:
        marked: defaultdict[int, defaultdict[int, dict[str, None]]] = defaultdict(lambda: defaultdict(dict))
        for mark in line_marks(finding):
            if (file := self.number(mark.file)) is not None:
                marked[file][mark.line][mark.text] = None
        for file, marks in marked.items():
            name, lines = self.files[file]
            near = {each for line in marks for each in range(line - CONTEXT_LINES, line + CONTEXT_LINES + 1)}
            near |= {each + 1 for each in near if each + 2 in near}  # a gap of one line is no shorter than the line
            shown = [each for each in sorted(near) if 1 <= each <= len(lines)]
            if shown:
                yield Excerpt(file, name, [(each, lines[each - 1], ", ".join(marks.get(each, ()))) for each in shown])

    def _line_times(self, result: Result) -> dict[tuple[int, int], list[LineTime]]:
        """By file and line, the busiest pipe first."""
        times: defaultdict[tuple[int, int], list[LineTime]] = defaultdict(list)
        if not (parts := result.breakdown):
            return times
        sums: defaultdict[tuple[tuple[int, int], str, bool], list[float]] = defaultdict(lambda: [0.0, 0.0])
        for each in result.hotspots:
            own = self._known(SourceLine(each.file, each.line))
            for place in dict.fromkeys((*own, *self._known(*each.callers))):
                total = sums[place, pipe_name(parts, each.core, each.pipe), place not in own]
                total[:] = total[0] + each.busy_us, total[1] + each.stalled_us
        for (place, pipe, in_calls), (busy_us, stalled_us) in sorted(sums.items(), key=lambda item: -item[1][0]):
            times[place].append(LineTime(pipe, busy_us, stalled_us, in_calls))
        return times

    def notes(self, result: Result, explanation: Explanation | None) -> list[dict[str, object]]:
        """For each line that took time, or is in a finding or a piece of advice."""
        times = self._line_times(result)
        marks: defaultdict[tuple[int, int], dict[str, str]] = defaultdict(dict)
        for finding in result.findings:
            for mark in line_marks(finding):
                for place in self._known(SourceLine(mark.file, mark.line)):
                    text = mark.text if mark.text == finding.code else f"{finding.code}: {mark.text}"
                    marks[place][text] = finding.severity
        for number, advice in enumerate(explanation.advice if explanation else (), start=1):
            for place in self._known(*(SourceLine(each.file, each.line) for each in advice.source)):
                marks[place][f"advice {number}: {advice.title}"] = "advice"
        return [
            {"file": file, "line": line, "marks": list(marks[file, line].items())}
            | {"times": [each._asdict() for each in times[file, line]]}
            for file, line in dict.fromkeys([*marks, *times])
        ]
