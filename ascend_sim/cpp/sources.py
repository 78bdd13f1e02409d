"""What a C++ program is built from."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from ascend_sim.cpp.compiler import HEADERS
from ascend_sim.errors import SimError
from ascend_sim.inputs.guard import note_input

SUFFIXES = (".asc", ".cpp", ".cc", ".cxx", ".c++", ".cce", ".c")
LINKED_KERNELS = "linked_kernels"
_LIBRARY_FOLDERS = {"catlass", "tla", "third_party", "thirdparty", "3rdparty", "external"}
Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]
Defines = Mapping[str, object]
"""None gives a name no value of its own, as -D NAME does."""


@dataclass(frozen=True)
class Sources:
    """Make one with `checked`."""

    files: tuple[Path, ...]
    include: tuple[Path, ...] = ()
    defines: Mapping[str, str] = field(default_factory=dict)
    generated: tuple[str, ...] = ()
    """The texts of further sources."""
    folder: Path = field(default_factory=Path.cwd)

    @staticmethod
    def checked(files: Paths, include: Paths = (), defines: Defines | None = None) -> "Sources":
        sources, folders = _absolute(files), _absolute(include)
        if not sources:
            raise SimError("sources: none is given; name one or more .asc or .cpp files")
        for each in sources:
            if not each.is_file():
                raise SimError(f"{each}: there is no such file; check the path")
            note_input(each)
        for each in folders:
            if not each.is_dir():
                raise SimError(f"-I {each}: there is no such folder; check the path")
        values = {name: "1" if value is None else _spelt(value) for name, value in (defines or {}).items()}
        for name in values:
            if not re.fullmatch(r"[A-Za-z_]\w*(\([\w, .]*\))?", name):
                raise SimError(f"-D {name!r} is not a macro's name; write NAME or NAME=VALUE")
        return Sources(sources, folders, values)

    @cached_property
    def _roots(self) -> list[Path]:
        return [*(each.parent for each in self.files), self.folder]

    def is_users(self, file: str) -> bool:
        """Files beside the sources or under the working folder are the user's own, but for a library kept there."""
        path = Path(plain_path(file))
        return not path.is_relative_to(HEADERS) and any(
            path.is_relative_to(root) and _LIBRARY_FOLDERS.isdisjoint(path.relative_to(root).parts)
            for root in self._roots
        )


def plain_path(file: str) -> str:
    """As the user knows it. An operator reaches the kernels of others through links in the cache."""
    return os.path.realpath(file) if f"/{LINKED_KERNELS}/" in file else os.path.normpath(file)


def _absolute(paths: Paths) -> tuple[Path, ...]:
    given = [paths] if isinstance(paths, str | os.PathLike) else paths
    return tuple(dict.fromkeys(Path(os.path.abspath(each)) for each in given))


def _spelt(value: object) -> str:
    return str(int(value)) if isinstance(value, bool) else str(value)
