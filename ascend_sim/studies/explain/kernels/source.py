"""Advice as changes to the text of a kernel, in its own language."""

import linecache
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise

from ascend_sim.hardware.units import Pipe
from ascend_sim.isa.location import SourceLine, Where, as_chain, is_python
from ascend_sim.runner.breakdown import short_path
from ascend_sim.studies.explain.records import LineEdit

BARRIER_CALL, FLAG_CALL = "pipe_?barrier", "(?:set|wait)_?flag"
_CALL = r"(?:\w+(?:::|\.))*{}\s*(?:<[^;()]*>)?\s*\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)"


def frames(where: Where) -> tuple[SourceLine, ...]:
    return SourceLine(*where), *as_chain(where).callers


def text_at(line: SourceLine) -> str:
    return linecache.getline(line.file, line.line).rstrip()


def is_written(where: Where, call: str) -> bool:
    """Whether the user's line makes this call itself, and not through a library."""
    chain = as_chain(where)
    return not (chain.in_library or chain.inside) and bool(re.search(call, text_at(SourceLine(*where)), re.IGNORECASE))


class SourceReach:
    """Which chains of calls pass through each line."""

    def __init__(self, chains: Iterable[Where]) -> None:
        self._through: defaultdict[SourceLine, set[Where]] = defaultdict(set)
        for where in chains:
            for line in frames(where):
                self._through[line].add(where)

    def own_lines(self, chains: frozenset[Where]) -> list[SourceLine]:
        """For each chain, the innermost line that no other passes through. Empty if one of them has none."""
        found = [next((line for line in frames(each) if self._through[line] <= chains), None) for each in chains]
        lines = {line for line in found if line}
        return sorted(lines, key=lambda each: (each.file, each.line)) if all(found) else []


def _stands_alone(line: SourceLine) -> bool:
    """Whether it can go, or become several statements, without changing what an `if` or a loop governs."""
    earlier = (text_at(SourceLine(line.file, number)) for number in range(line.line - 1, 0, -1))
    code = (re.split("#" if is_python(line) else "//|^\\s*#", each)[0].strip() for each in earlier)
    last = next(filter(None, code), "")
    return not last.endswith(":") if is_python(line) else last.endswith((";", "{", "}"))


def with_statements(line: SourceLine, call: str, statements: Sequence[str]) -> LineEdit | None:
    """The line with these in the place of its `call`. None unless it holds the whole of one such statement."""
    old, python = text_at(line), is_python(line)
    pattern = _CALL.format(call) + ("" if python else r"\s*;")
    found = list(re.finditer(pattern, old, re.IGNORECASE)) or list(re.finditer(_CALL.format(r"\w+") + ";?", old))
    if len(found) != 1:
        return None
    before, after = old[: found[0].start()], old[found[0].end() :]
    if before.strip()[-1:] not in ("", ":", ";", ")", "{") or not re.match(r"\s*($|[#;}]|/[/*])", after):
        return None
    whole_line = not before.strip() and not re.match(r"\s*[^#/\s]", after)
    if whole_line and (_stands_alone(line) or (python and statements)):
        new = "\n".join(before + each for each in statements)
    elif python:
        new = before + ("; ".join(statements) or "pass") + after
    else:
        new = before + " ".join(["{", *statements, "}"]) + after
    return LineEdit(short_path(line.file), line.line, old, new)


def with_argument(line: SourceLine, position: int, change: Callable[[str], str]) -> LineEdit | None:
    """The line with one argument of its `init_buffer` changed."""
    old = text_at(line)
    if len(found := list(re.finditer(_CALL.format("init_?buffer"), old, re.IGNORECASE))) != 1:
        return None
    edges, depth = [old.index("(", found[0].start())], 0
    for at in range(edges[0] + 1, found[0].end()):
        depth += (old[at] in "([{") - (old[at] in ")]}")
        if depth < 0 or (old[at] == "," and not depth):
            edges.append(at)
    arguments = [(start + 1, end) for start, end in pairwise(edges)]
    names = ("", "num", "len")[position]
    named = [span for span in arguments if names and re.match(rf"\s*{names}\s*=", old[slice(*span)])]
    if not named and (len(arguments) < 2 or "=" in old[slice(*arguments[position])]):
        return None
    start, end = named[0] if named else arguments[position]
    lead, value = re.split(r"(?<=[=\s])(?=[^=\s])|^(?=[^=\s])(?!\w+\s*=)", old[start:end], maxsplit=1)
    return LineEdit(short_path(line.file), line.line, old, old[:start] + lead + change(value) + old[end:])


def with_one_as_two(line: SourceLine) -> LineEdit | None:
    """For the call of a helper that makes a queue: its only argument that is 1."""
    new, count = re.subn(r"(?<=[(,=])(\s*)1(?=\s*[,)])", r"\g<1>2", old := text_at(line))
    return LineEdit(short_path(line.file), line.line, old, new) if count == 1 else None


def ordering_statements(where: Where, source: Pipe, target: Pipe, event_id: int) -> list[str]:
    """What makes `target` wait for `source`."""
    event = f"{source.letter}_{target.letter}"
    if is_python(where):
        found = re.search(rf"((?:\w+\.)+){BARRIER_CALL}", text_at(SourceLine(*where)))
        asc = found[1] if found else "asc."
        if source is target:
            return [f"{asc}pipe_barrier({asc}PipeID.PIPE_{source.letter})"]
        return [f"{asc}{call}_flag({asc}HardEvent.{event}, {event_id})" for call in ("set", "wait")]
    if source is target:
        return [f"AscendC::PipeBarrier<PIPE_{source.letter}>();"]
    return [f"AscendC::{call}Flag<AscendC::HardEvent::{event}>(EVENT_ID{event_id});" for call in ("Set", "Wait")]


def plus(number: int, expression: str) -> str:
    plain = re.fullmatch(r"(?:[\w\s*+/.-]|::|\([^()]*\))*", expression)  # nothing in it binds more weakly than a sum
    return f"{expression if plain and ' if ' not in expression else f'({expression})'} + {number}"


def own_frame(where: Where, other: Where) -> SourceLine:
    """The innermost line that tells one chain from another."""
    return next((each for each in frames(where) if each not in frames(other)), SourceLine(*where))
