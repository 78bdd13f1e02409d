"""Where in the source an instruction comes from. Plain data, so that any front end can supply it."""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

from msgspec import Struct

Where = tuple[str, int]
"""A file and a line. If it is a CallChain, it also knows the calls on both sides of that line."""


class SourceLine(Struct, frozen=True, gc=False):
    file: str
    line: int


class CallChain(tuple[str, int]):
    """A chain of calls, which as a pair is its innermost line in the user's own files. Make one with `call_chain`.

    Equal chains are one object, so that instructions are quick to hash and compare.
    """

    callers: tuple[SourceLine, ...]
    """The calls that led to that line, outwards."""
    inside: tuple[SourceLine, ...]
    """The lines of a library that it led to, innermost first."""
    in_library: bool
    """No line of the chain is the user's, so the pair is its innermost."""

    __hash__ = object.__hash__

    def __eq__(self, other: object) -> bool:
        return self is other

    def __ne__(self, other: object) -> bool:
        return self is not other

    def __reduce__(self) -> tuple[object, ...]:
        return _chain, (SourceLine(*self), self.callers, self.inside, self.in_library)


@cache
def _chain(
    own: SourceLine, callers: tuple[SourceLine, ...], inside: tuple[SourceLine, ...], in_library: bool
) -> CallChain:
    chain = CallChain((own.file, own.line))
    chain.callers, chain.inside, chain.in_library = callers, inside, in_library
    return chain


def call_chain(lines: Sequence[SourceLine], is_users: Callable[[str], bool]) -> CallChain:
    """`lines` start at the innermost call, and `is_users` says whether a file is the user's own."""
    for depth, each in enumerate(lines):
        if is_users(each.file):
            return _chain(each, tuple(lines[depth + 1 :]), tuple(lines[:depth]), False)
    return _chain(lines[0], (), (), True)


def as_chain(where: Where) -> CallChain:
    """A plain pair is a line of the user's with no callers."""
    return where if isinstance(where, CallChain) else _chain(SourceLine(*where), (), (), False)


@cache
def without_callers(where: Where) -> Where:
    """What findings are merged by: a faulty line of the user's is one finding, however many places call it."""
    chain = as_chain(where)
    return _chain(SourceLine(*chain), (), chain.inside, chain.in_library)


def is_python(where: Where | SourceLine) -> bool:
    """Code in a notebook has a name in place of a file."""
    file = where.file if isinstance(where, SourceLine) else where[0]
    return file.endswith((".py", ">"))


def place(where: Where | SourceLine) -> str:
    """As messages name it: `kernel.py:12`."""
    file, line = (where.file, where.line) if isinstance(where, SourceLine) else where
    return f"{Path(file).name}:{line}"
