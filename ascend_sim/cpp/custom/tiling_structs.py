"""The structs that the host side defines with BEGIN_TILING_DATA_DEF, written out again for the kernel."""

import re
from collections import defaultdict
from collections.abc import Iterator
from graphlib import TopologicalSorter


class TilingStructs:
    """The macros of register/tilingdata_base.h call the first three methods while the host side loads."""

    def __init__(self) -> None:
        self._fields: defaultdict[str, dict[str, str]] = defaultdict(dict)
        self._nested: defaultdict[str, list[str]] = defaultdict(list)
        self._registered: dict[str, str] = {}

    def add_tiling_field(self, owner: str, kind: str, name: str, length: int | None) -> None:
        kind = re.sub(r"^u?int\d+$", r"\g<0>_t", kind)
        self._fields[owner][name] = f"{kind} {name}{'' if length is None else f'[{length}]'};"

    def add_tiling_struct(self, owner: str, kind: str, name: str) -> None:
        kind = kind.rpartition("::")[2]
        self._fields[owner][name] = f"alignas(8) {kind} {name};"
        self._nested[owner].append(kind)

    def register_tiling_struct(self, operator: str, struct: str) -> None:
        self._registered[operator] = struct

    def registered(self, operator: str, key: int) -> str | None:
        return self._registered.get(f"{operator}_{key}", self._registered.get(operator))

    def definitions(self, operator: str) -> Iterator[str]:
        """Of all that are registered for the operator, each after those within it. The headers have the vendor's."""
        order: TopologicalSorter[str] = TopologicalSorter()
        wanted = [struct for name, struct in self._registered.items() if re.fullmatch(rf"{operator}(_\d+)?", name)]
        for struct in wanted:  # which grows
            order.add(struct, *(own := [each for each in self._nested[struct] if each in self._fields]))
            wanted += own
        for struct in order.static_order():
            yield f"struct alignas(8) {struct} {{ {' '.join(self._fields[struct].values())} }};"
