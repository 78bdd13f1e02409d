"""From return addresses in the child to chains of source lines."""

import os
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import Any

from ascend_sim.cpp.compiler import HEADERS
from ascend_sim.cpp.sources import plain_path
from ascend_sim.isa.location import SourceLine, Where, call_chain

_NOT_SHOWN = (str(HEADERS.parent), "/usr/include/", "/usr/lib/")
_CATLASS_BLOCKS = "catlass/gemm/block/block_mmad"


def write_line_table(library: Path, table: Path) -> None:
    from symbolic.debuginfo import Archive

    with table.open("wb") as file:
        next(Archive.open(str(library)).iter_objects()).make_symcache().dump_into(file)


class SourceLines:
    def __init__(self, is_users: Callable[[str], bool], main_file: Path) -> None:
        self._is_users = cache(is_users)
        self._tables: list[tuple[range, Any]] = []
        self._expected: tuple[int, Path, Path] | None = None
        self._lines = cache(self._look_up)
        self.unknown: Where = call_chain([SourceLine(str(main_file), 1)], bool)

    def expect_library(self, pid: int, library: Path, table: Path) -> None:
        """Its place is looked up when it is first needed, since it makes calls while it is being loaded."""
        self._expected = pid, library, table

    def _find_library(self, pid: int, library: Path, table: Path) -> None:
        from symbolic.symcache import SymCache

        maps = Path(f"/proc/{pid}/maps").read_bytes().splitlines()
        if own := [each.split()[0].split(b"-") for each in maps if each.endswith(os.fsencode(library.resolve()))]:
            self._tables.append((range(int(own[0][0], 16), int(own[-1][1], 16)), SymCache.open(str(table))))
            self._expected = None

    def _look_up(self, address: int) -> list[SourceLine]:
        """Innermost first, with the calls that were inlined. Our headers and the standard library are left out."""
        frames = [
            each for span, table in self._tables if address in span for each in table.lookup(address - 1 - span[0])
        ]
        lines = [SourceLine(plain_path(each.full_path), each.line) for each in frames if each.full_path]
        return [each for each in lines if not each.file.startswith(_NOT_SHOWN) and "/ziglang/lib/" not in each.file]

    def in_catlass_block(self, return_addresses: Iterable[int]) -> bool:
        """Whether the call came through one of CATLASS's BlockMmad classes. Ask after `where`."""
        return any(_CATLASS_BLOCKS in line.file for address in return_addresses for line in self._lines(address))

    def where(self, return_addresses: Iterable[int]) -> Where:
        if self._expected:
            self._find_library(*self._expected)
        lines = [line for address in return_addresses for line in self._lines(address)]
        # A launch is rewritten to a function on its own line, and the compiler gives some code no line at all.
        lines = [each for each, outer in zip(lines, [*lines[1:], None]) if each.line and each != outer]
        return call_chain(lines, self._is_users) if lines else self.unknown
