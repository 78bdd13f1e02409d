"""Each cube core's walk along a grouped matmul's list, to find the tiles that are its own."""

from collections import Counter

from ascend_sim.isa.program import Core
from ascend_sim.lang.recorder import active, scalar_work


class GroupList:
    """Every entry costs Scalar the task `group`, on every core, even if it has no rows or no tile for that core."""

    def __init__(self, groups: tuple[int, ...]) -> None:
        self.entries = len(groups)
        self._ends = [index + 1 for index, rows in enumerate(groups) if rows]
        self._walked: Counter[Core] = Counter()

    def walk_to(self, product: int) -> None:
        """On the core being recorded. Only groups with rows have a product."""
        if self.entries:
            self._walk(self._ends[product])

    def walk_to_end(self) -> None:
        self._walk(self.entries)

    def _walk(self, end: int) -> None:
        core = active().core
        if end > self._walked[core]:
            scalar_work("group", end - self._walked[core])
            self._walked[core] = end
