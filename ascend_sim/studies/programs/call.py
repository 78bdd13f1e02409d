"""Which program to run and how, and changing that by keys."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeGuard, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from ascend_sim.cpp.sources import SUFFIXES, Defines, Paths, Sources
from ascend_sim.errors import SimError
from ascend_sim.hardware.catalog import ChipSpec, load_chip
from ascend_sim.hardware.chip import Chip, Overflow
from ascend_sim.inputs.guard import note_input
from ascend_sim.inputs.schema import as_list, convert, fold, lookup, overlay
from ascend_sim.studies.programs.files import check_define, has_main

DOES_NOT_BUILD, EMPTY_OUTPUT, PROGRAM_FAILED = "does_not_build", "empty_output", "program_failed"
"""The codes of findings about a program as a whole."""
_FUNCTION = re.compile(r"(.+\.py):(\w*)", re.IGNORECASE)
Named = TypeVar("Named")
FilePath = str | os.PathLike[str]


class ProgramCall(Struct, frozen=True):
    """A script, a function in one, or C++ sources with a `main`. `sim.program` makes one."""

    name: str
    files: tuple[str, ...]
    function: str = ""
    keywords: dict[str, Any] = {}
    """The function's arguments."""
    args: tuple[str, ...] = ()
    include: tuple[str, ...] = ()
    defines: dict[str, Any] = {}
    timeout_s: float | None = None
    launches: int | None = None
    auto_sync: bool = True
    chip: Chip | None = None
    """None leaves it to the script's `set_platform`."""
    chip_changes: dict[str, Any] = {}
    hazards: bool = True
    numerics: bool = True
    overflow: Overflow | None = None
    text_digest: str = ""
    """In a sweep, so that the rows of an edited program are not resumed."""

    @property
    def in_cpp(self) -> bool:
        return is_cpp(self.files[0])

    @property
    def sources(self) -> Sources:
        return Sources.checked(self.files, self.include, self.defines)

    @property
    def settings(self) -> dict[str, Any]:
        """What the program is given, by dotted key, as numbers and text."""
        defines = self.sources.defines if self.in_cpp else {}
        given = self.keywords | {f"defines.{name}": value for name, value in defines.items()}
        given |= {"args": " ".join(self.args)} if self.args else {}
        return {key: value if isinstance(value, int | float) else str(value) for key, value in given.items()}

    def on(self, chip: ChipSpec | None) -> "ProgramCall":
        return self if chip is None else replace(self, chip=load_chip(chip))

    def on_each(self, chips: Sequence[ChipSpec], keys: Mapping[Any, Any]) -> "list[ProgramCall]":
        return [call.changed(keys) for call in [*map(self.on, chips)] or [self]]

    def changed(self, keys: Mapping[Any, Any]) -> "ProgramCall":
        """`keys` are nested, as `{"defines": {"TILE": 64}}`."""
        call = self
        for key, value in keys.items():
            call = call._with_chip(value) if fold(key) == "chip" else call._with(str(key), value)
        return call

    def _with_chip(self, value: Any) -> "ProgramCall":
        if not isinstance(value, Mapping):
            return self.on(value)
        changes = {key: item for key, item in value.items() if fold(key) != "extends"}
        return replace(self.on(lookup(value, "extends")), chip_changes=overlay(self.chip_changes, changes))

    def _with(self, key: str, value: Any) -> "ProgramCall":
        if self.function:
            before = self.keywords.get(key)
            merged = {**before, **value} if isinstance(before, Mapping) and isinstance(value, Mapping) else value
            return replace(self, keywords=self.keywords | {key: merged})
        if fold(key) == "args":
            return replace(self, args=tuple(convert(as_list(value), list[str], "args")))
        if self.in_cpp and fold(key) == "defines" and isinstance(value, Mapping):
            for name in map(str, value):
                check_define(name, self.files, self.include)
            return replace(self, defines=self.defines | {str(name): item for name, item in value.items()})
        if self.in_cpp:
            macro = "NAME" if fold(key) == "defines" else key
            raise SimError(f"{key}: a C++ program's keys are defines.NAME, args and chip; write defines.{macro}")
        raise SimError(
            f"{key}: a script's keys are args and chip; to give a function its arguments, name {self.name}:FUNCTION"
        )


def is_cpp(name: FilePath) -> bool:
    return os.fspath(name).lower().endswith(SUFFIXES)


def is_program(spec: object) -> TypeGuard[ProgramCall | FilePath]:
    """By the name alone, so that nothing in a file can make it one."""
    if isinstance(spec, str | os.PathLike):
        name = os.fspath(spec)
        return is_cpp(name) or name.lower().endswith(".py") or bool(_FUNCTION.fullmatch(name))
    return isinstance(spec, ProgramCall)


def split_function(name: str) -> tuple[str, str]:
    """The file and the function of `FILE.py:FUNCTION`."""
    return (found[1], found[2]) if (found := _FUNCTION.fullmatch(name)) else (name, "")


def program(
    sources: Paths,
    include: Paths = (),
    defines: Defines | None = None,
    *,
    args: Sequence[object] = (),
    keywords: Mapping[str, Any] | None = None,
    timeout: float | None = None,
    launches: int | None = None,
    auto_sync: bool = True,
) -> ProgramCall:
    """A program for `compare`, `sweep` or `tune`: a script, "FILE.py:FUNCTION", or C++ sources with a `main`.

    `args` is its command line, and `keywords` are the function's arguments. The rest are for C++, as the options of
    `exec`. `timeout` is in seconds.
    """
    names = [os.fspath(each) for each in ([sources] if isinstance(sources, str | os.PathLike) else sources)]
    if not names or all(map(is_cpp, names)):
        checked = Sources.checked(names, include, defines)
        files, folders = tuple(map(str, checked.files)), tuple(map(str, checked.include))
        call = ProgramCall(" ".join(names), files, include=folders, defines=dict(checked.defines))
        call = replace(call, timeout_s=timeout, launches=launches, auto_sync=auto_sync)
    elif len(names) > 1:
        raise SimError(f"{', '.join(names)}: a program is one Python file, or C++ sources; name one or the other")
    elif include or defines or timeout or launches or not auto_sync:
        options = "-I, -D, --timeout, --launches and --no-auto-sync"
        raise SimError(f"{names[0]} is taken for Python, and {options} are for C++ sources ({', '.join(SUFFIXES)})")
    else:
        file, function = split_function(names[0])
        if not os.path.isfile(file):
            raise SimError(f"{file}: there is no such file; check the path")
        note_input(Path(file))
        call = ProgramCall(names[0], (os.path.abspath(file),), function)
    return replace(call, args=tuple(map(str, as_list(args)))).changed(keywords or {})


def with_programs(specs: Sequence[Any], **options: Any) -> list[Any]:
    """`specs`, with a call in place of each program's name. `options` are those of `program`.

    Each C++ source that has a `main` is a program, and the others are built into all of those.
    """
    cpp = [each for each in specs if isinstance(each, str | os.PathLike) and is_cpp(each)]
    mains = [each for each in cpp if has_main(Path(each))] or cpp[:1]
    shared = [each for each in cpp if each not in mains]
    found = []
    for spec in specs:
        if spec in mains:
            found.append(replace(program([spec, *shared], **options), name=os.fspath(spec)))
        elif spec not in shared:
            found.append(program(spec, **options) if is_program(spec) and not isinstance(spec, ProgramCall) else spec)
    return found


def only_one(found: Sequence[Named]) -> Named:
    if len(found) > 1:
        names = ", ".join(each.name if isinstance(each, ProgramCall) else str(each) for each in found)
        raise SimError(f"{names}: this takes one file, or C++ sources with one main; to time several, use compare")
    return found[0]


def the_program(spec: Any) -> ProgramCall | None:
    """The one that a name, a list of sources or a call stands for. None if it is not a program."""
    return only_one(with_programs(specs)) if any(map(is_program, specs := as_list(spec))) else None
