"""Source locations from Python's own stack, for the front ends that give none."""

import sys
from collections.abc import Callable
from inspect import CO_GENERATOR
from numbers import Number
from traceback import walk_stack
from types import CodeType, FrameType

from ascend_sim.isa.location import SourceLine, Where, call_chain

_LANGUAGE = ("ascend_sim.lang", "ascend_sim.asc", "ascend_sim.adv", "ascend_sim.matmul.api", "contextlib")
_is_language: dict[str, bool] = {}
"""By file: whether it is part of the kernel language, whose frames no location shows."""
_is_users: dict[str, bool] = {}


def _classify(frame: FrameType) -> bool:
    file, module = frame.f_code.co_filename, frame.f_globals.get("__name__", "")
    _is_users[file] = not module.startswith("ascend_sim.")
    _is_language[file] = module.startswith(_LANGUAGE)
    return _is_language[file]


def kernel_variables() -> str:
    """The numbers that the user's running functions hold."""
    frames = (frame for frame, _ in walk_stack(sys._getframe()) if not _classify(frame))
    return repr([each for frame in frames for each in frame.f_locals.values() if isinstance(each, Number)])


class _Function:
    """A function, as reached through one chain of calls."""

    __slots__ = ("callees", "code", "lines", "stays")

    def __init__(self, code: CodeType) -> None:
        self.code = code  # holding it keeps its id its own
        self.stays = not code.co_flags & CO_GENERATOR
        """Its frame keeps one caller, where a generator's has a new one each time that it is resumed."""
        self.lines: dict[int, Where] = {}
        """By place in its bytecode."""
        self.callees: dict[tuple[int, int], _Function] = {}
        """By that place, and the id of the callee's code."""


class PythonStack:
    """Gives each chain of calls one `Where`. Outside `call`, a chain is its innermost line alone.

    While a frame runs its callers stand still, so the frame that asked last and its caller are remembered.
    """

    def __init__(self) -> None:
        self.frame: FrameType | None = None
        self.lines: dict[int, Where] = {}
        """Those of `frame`."""
        self._root: FrameType | None = None
        self._top = _Function(PythonStack.call.__code__)
        self._caller_frame: FrameType | None = None
        self._caller = self._top

    def call(self, function: Callable[..., object], *arguments: object) -> None:
        """Call a kernel or a built-in operator's template. The chains of the calls that it makes end at it."""
        outer, self._root = self._root, sys._getframe()
        try:
            function(*arguments)
        finally:
            self._root, self.frame, self._caller_frame = outer, None, None

    def where(self, frame: FrameType) -> Where:
        """The chain from the first frame outside the language, starting at `frame`."""
        outer = frame.f_back
        if outer is self._caller_frame and outer:  # the usual case: one helper after another
            function = self._caller.callees.get((outer.f_lasti, id(frame.f_code)))
            if function and function.stays and (known := function.lines.get(frame.f_lasti)):
                self.frame, self.lines = frame, function.lines
                return known
        while frame is not self.frame:
            if (skipped := _is_language.get(frame.f_code.co_filename)) is None:
                skipped = _classify(frame)
            if not skipped or (outer := frame.f_back) is None:
                function = self._caller if frame is self._caller_frame else self._function(frame)
                self.lines = function.lines
                self.frame = frame if function.stays and self._root else None
                break
            frame = outer
        return self.lines.get(frame.f_lasti) or self._add(frame)

    def _function(self, frame: FrameType) -> _Function:
        if self._root is None or (outer := frame.f_back) is self._root or outer is None:
            caller, key = self._top, (0, id(frame.f_code))
        else:
            caller = self._caller if outer is self._caller_frame else self._function(outer)
            key = outer.f_lasti, id(frame.f_code)
            if caller.stays:
                self._caller_frame, self._caller = outer, caller
        return caller.callees.get(key) or caller.callees.setdefault(key, _Function(frame.f_code))

    def _add(self, frame: FrameType) -> Where:
        frames = [frame]
        while self._root and (outer := frames[-1].f_back) and outer is not self._root:
            frames.append(outer)
        shown = [frame, *(each for each in frames[1:] if not _classify(each))]
        chain = [SourceLine(each.f_code.co_filename, each.f_lineno) for each in shown]
        where = self.lines[frame.f_lasti] = call_chain(chain, _is_users.__getitem__)
        return where
