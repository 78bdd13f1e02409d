"""Source locations from Python's own stack, for the front ends that give none."""

import sys
from collections.abc import Callable
from inspect import CO_GENERATOR
from types import CodeType, FrameType

from ascend_sim.isa.location import SourceLine, Where, call_chain

_LANGUAGE = ("ascend_sim.lang", "ascend_sim.asc", "contextlib")
_is_language: dict[str, bool] = {}
"""By file: whether it is part of the kernel language, whose frames no location shows."""
_is_users: dict[str, bool] = {}


def _classify(frame: FrameType) -> bool:
    file, module = frame.f_code.co_filename, frame.f_globals.get("__name__", "")
    _is_users[file] = not module.startswith("ascend_sim.")
    _is_language[file] = module.startswith(_LANGUAGE)
    return _is_language[file]


class PythonStack:
    """Gives each chain of calls one `Where`. Outside `call`, a chain is its innermost line alone."""

    def __init__(self) -> None:
        self.frame: FrameType | None = None
        """The frame that asked last. While it runs its callers stand still, so `lines` holds."""
        self.lines: dict[int, Where] = {}
        """By place in that frame's bytecode."""
        self._root: FrameType | None = None
        self._chains: dict[tuple[int, ...], dict[int, Where]] = {}
        self._functions: list[CodeType] = []  # holding them keeps their ids their own

    def call(self, function: Callable[..., object], *arguments: object) -> None:
        """Call a kernel or a template. The chains of the calls that it makes end at it."""
        outer, self._root = self._root, sys._getframe()
        try:
            function(*arguments)
        finally:
            self._root, self.frame = outer, None

    def where(self, frame: FrameType) -> Where:
        """The chain from the first frame outside the language, starting at `frame`."""
        while frame is not self.frame:
            code = frame.f_code
            if (skipped := _is_language.get(code.co_filename)) is None:
                skipped = _classify(frame)
            outer, root = frame.f_back, self._root
            if skipped and outer is not None:
                frame = outer
                continue
            key = [id(code)]
            while root and outer and outer is not root:
                key += id(outer.f_code), outer.f_lasti
                outer = outer.f_back
            self.lines = self._chains.setdefault(tuple(key), {})
            # A generator has a new caller each time that it is resumed.
            self.frame = frame if root and not code.co_flags & CO_GENERATOR else None
            break
        return self.lines.get(frame.f_lasti) or self._add(frame)

    def _add(self, frame: FrameType) -> Where:
        frames = [frame]
        while self._root and (outer := frames[-1].f_back) and outer is not self._root:
            frames.append(outer)
        self._functions += [each.f_code for each in frames]
        shown = [frame, *(each for each in frames[1:] if not _classify(each))]
        chain = [SourceLine(each.f_code.co_filename, each.f_lineno) for each in shown]
        where = self.lines[frame.f_lasti] = call_chain(chain, _is_users.__getitem__)
        return where
