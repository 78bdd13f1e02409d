"""How many candidates a search may simulate, and how many at a time."""

from ascend_sim.errors import SimError

DEFAULT_BUDGET = 96
MAX_BUDGET = 100_000
DEFAULT_EFFORT = 24.0
"""In the units of `Timed.effort`. The default budget shrinks to fit it, down to MIN_DEFAULT_BUDGET."""
MIN_DEFAULT_BUDGET = 10
RUNS_AFTERWARDS = 4
"""For the advice and the winner's result."""
SMALLEST_ROUND, SHORT_ROUND, ROUNDS = 8, 4, 16


class Budget:
    """It depends on the runs alone, so the outcome is the same on any number of workers."""

    def __init__(self, asked: int | None, shrinks: bool) -> None:
        if asked is not None and not 1 <= asked <= MAX_BUDGET:
            raise SimError(f"budget: {asked} is not allowed; use 1 to {MAX_BUDGET:,} candidates")
        self.most = self.total = asked or DEFAULT_BUDGET
        self.spent = 0
        self._shrinks = shrinks and asked is None
        self._effort = 0.0

    def charge(self, effort: float) -> None:
        self.spent += 1
        self._effort += effort
        if self._shrinks and self._effort:
            affordable = int(DEFAULT_EFFORT * self.spent / self._effort) - RUNS_AFTERWARDS
            self.total = min(self.most, max(MIN_DEFAULT_BUDGET, affordable, self.spent))

    @property
    def left(self) -> int:
        return self.total - self.spent

    @property
    def tight(self) -> bool:
        """So few runs are affordable that each should learn from those before it."""
        return 2 * self.total < self.most

    @property
    def round(self) -> int:
        return SHORT_ROUND if self.tight else max(SMALLEST_ROUND, self.total // ROUNDS)

    @property
    def for_other_ideas(self) -> int:
        return max(self.total // 8, min(SHORT_ROUND, self.total // 4))

    @property
    def for_shuffling(self) -> int:
        return self.total // 16

    @property
    def reserve(self) -> int:
        """For the other ideas, for shuffling K, and as much again to follow up what they find."""
        return self.for_other_ideas + 2 * self.for_shuffling
