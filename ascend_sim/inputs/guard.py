"""No output lands on an input, or on another output.

Under `guarded_files`, whatever reads a file calls `note_input`, and whatever will write one calls `reserve_output`.
The later of the two calls stops the work, so their order does not matter and no command lists its own inputs.
"""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any

from ascend_sim.errors import SimError

FileKey = str | tuple[int, int]


class _Clash(Exception):
    """Not yet a SimError, which would refuse one scenario and let the command go on."""


def _keys(path: Path) -> list[FileKey]:
    """The real path sees through symbolic links, and the inode through hard ones. An absent file has no inode."""
    try:
        status = path.stat()
    except OSError:
        return [os.path.realpath(path)]
    return [os.path.realpath(path), (status.st_dev, status.st_ino)]


class _Files:
    def __init__(self) -> None:
        self.inputs: dict[FileKey, dict[str | None, Path]] = {}
        """Each by the option that may update it."""
        self.outputs: dict[FileKey, tuple[str, Path]] = {}

    def check(self, key: FileKey, option: str, output: Path) -> None:
        for updated_by, source in self.inputs.get(key, {}).items():
            if updated_by != option:
                alias = "" if source == output else f" (as {source})"
                raise _Clash(f"{option}: {output} is also an input{alias}, which would be lost; name another file")


_current: ContextVar[_Files | None] = ContextVar("files", default=None)
_opened_by_script: ContextVar[set[str] | None] = ContextVar("opened", default=None)


@contextmanager
def guarded_files() -> Iterator[None]:
    """The span of one command. Outside it, the calls below do nothing."""
    token = _current.set(_Files())
    try:
        yield
    except _Clash as clash:
        raise SimError(str(clash)) from None
    finally:
        _current.reset(token)


def note_input(path: Path, updated_by: str | None = None) -> None:
    """`updated_by` is the one option that is meant to replace this file."""
    if (files := _current.get()) and os.path.exists(path):
        for key in _keys(path):
            files.inputs.setdefault(key, {})[updated_by] = path
            if key in files.outputs:
                files.check(key, *files.outputs[key])


def reserve_output(path: Path, option: str) -> None:
    """Call it as soon as the name is known. An option may reserve one name again."""
    if files := _current.get():
        for key in _keys(path):
            files.check(key, option, path)
            owner, name = files.outputs.setdefault(key, (option, path))
            if (owner, name) != (option, path):
                raise _Clash(f"{option}: {path} is also written by {owner} {name}; give each its own file")


def check_output(path: Path) -> None:
    """The last look, just before a file is written, for a name that nothing reserved."""
    if files := _current.get():
        for key in _keys(path):
            files.check(key, files.outputs.get(key, ("output", path))[0], path)


@cache
def _listen_for_opens() -> None:
    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and (opened := _opened_by_script.get()) is not None and not isinstance(arguments[0], int):
            opened.add(os.path.abspath(os.fsdecode(arguments[0])))

    sys.addaudithook(hook)


@contextmanager
def script_inputs(script: Path, arguments: Iterable[str]) -> Iterator[None]:
    """Around a user's script. Its inputs are what it opens or imports, and the files among its arguments."""
    for name in (str(script), *arguments):
        note_input(Path(name))
    if not ((files := _current.get()) and files.outputs):
        yield  # an audit hook slows the whole process, so it is added only when there is something to lose
        return
    _listen_for_opens()
    opened: set[str] = set()
    # The script could catch a refusal, so its files are judged once it has ended.
    listening, paused = _opened_by_script.set(opened), _current.set(None)
    try:
        yield
    finally:
        _opened_by_script.reset(listening)
        _current.reset(paused)
        imported = {getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values())}
        for file in opened | {file for file in imported if isinstance(file, str)}:
            note_input(Path(file))
