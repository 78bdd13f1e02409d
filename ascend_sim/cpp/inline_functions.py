"""Keeping each source's inline functions to itself.

Two kernels' sources may each have a class `Kernel` of their own, which does no harm where all of it is inlined. Here
not all is, and the linker would keep the methods of one and silently run them for both.
"""

import struct
from pathlib import Path

_SECTION, _SYMBOL = struct.Struct("<IIQQQQIIQQ"), struct.Struct("<IBBH16x")
_SYMBOL_TABLE, _WEAK_FUNCTION, _HIDDEN = 2, 0x22, 2


def keep_apart(file: Path, suffix: str) -> None:
    """Add `suffix` to their names in an ELF object. They are the weak functions that the compiler has hidden."""
    data = bytearray(file.read_bytes())
    (first,) = struct.unpack_from("<Q", data, 0x28)
    count = struct.unpack_from("<H", data, 0x3C)[0] or _SECTION.unpack_from(data, first)[5]
    sections = [_SECTION.unpack_from(data, first + index * _SECTION.size) for index in range(count)]
    start, size, link = next(each[4:7] for each in sections if each[1] == _SYMBOL_TABLE)
    names = data[sections[link][4] :][: sections[link][5]]
    for at in range(start, start + size, _SYMBOL.size):
        name, kind, visibility, section = _SYMBOL.unpack_from(data, at)
        names_a_group = kind == 0 and name  # as of a constructor's forms, which the linker keeps or drops together
        if section and (names_a_group or (kind, visibility) == (_WEAK_FUNCTION, _HIDDEN)):
            struct.pack_into("<I", data, at, len(names))
            names += names[name : names.index(0, name)] + f".{suffix}\0".encode()
    struct.pack_into("<QQ", data, first + link * _SECTION.size + 24, len(data), len(names))
    file.write_bytes(data + names)
