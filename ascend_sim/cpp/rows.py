"""The distinct calls that the child has described. include/ascend_sim/wire.h says how their arguments are spelt."""

from array import array
from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import Any

from ascend_sim.cpp.source_lines import SourceLines
from ascend_sim.isa.location import Where

Item = Any
"""A plain value, or a list that starts with a Tag."""


class Tag(IntEnum):
    TEXT = 6
    LIST = 9
    TYPE = 10
    ENUM = 11
    STRUCT = 12
    NAMED = 13
    LOCAL = 14
    GLOBAL = 15
    OBJECT = 16
    FUNCTION = 17


class Verb(IntEnum):
    RECORD = 0
    ASK = 1
    ASK_STATE = 2


def tagged(items: Sequence[Item], tag: Tag) -> Iterator[list[Item]]:
    """Those with `tag`, at any depth and in order. The blank that stands for a pointer does not count."""
    for item in items:
        if type(item) is list:
            if item[0] != tag:
                yield from tagged(item, tag)
            elif len(item) > 1:
                yield item


class Row:
    __slots__ = ("allocations", "alone", "arguments", "in_reply", "makers", "name", "reply", "verb", "where")

    def __init__(self, verb: int, where: Where, name: str, reply: Item, *arguments: Item) -> None:
        self.verb, self.where, self.name, self.reply, self.arguments = verb, where, name, reply, arguments
        self.allocations: list[int] = [each[2] for each in tagged([reply, *arguments], Tag.GLOBAL)]
        """For each of its global addresses, where the allocation starts that it lies in; 0 if there is none."""
        self.in_reply = len(list(tagged([reply], Tag.GLOBAL)))
        """So many of them belong to the blank of the reply, and mean nothing."""
        self.alone = verb == Verb.ASK or (verb == Verb.RECORD and any(tagged(arguments, Tag.OBJECT)))
        """It may change more than a core's saved state, so it is never part of a stretch."""
        self.makers: Any = None
        """Kept by `arguments_of`."""

    @property
    def stores(self) -> bool:
        """Calls take their destination first."""
        return any(tagged(self.arguments[:1], Tag.GLOBAL)) and self.name != "read_input"


class RowTable(list[Row]):
    """By symbol, with columns that NumPy can look a whole log up in."""

    def __init__(self, lines: SourceLines) -> None:
        self._lines = lines
        self._chains: dict[bytes, tuple[Where, bool]] = {}
        self.catlass_symbols: set[int] = set()
        self.address_counts = array("H")
        self.alone = array("B")
        self.stores = array("B")

    def add(self, described: list[list[Any]]) -> None:
        for verb, chain, *rest in described:
            if chain not in self._chains:
                addresses = memoryview(chain).cast("Q")
                self._chains[chain] = self._lines.where(addresses), self._lines.in_catlass_block(addresses)
            where, in_catlass = self._chains[chain]
            self.append(row := Row(verb, where, *rest))
            if in_catlass:
                self.catlass_symbols.add(len(self) - 1)
            self.address_counts.append(len(row.allocations))
            self.alone.append(row.alone)
            self.stores.append(row.stores)
