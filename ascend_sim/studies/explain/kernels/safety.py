"""No advice may add a race: the hazard checker goes over each changed program."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import cached_property, reduce

from ascend_sim.hardware.units import Pipe
from ascend_sim.hazards.check import Hazards, find_hazards
from ascend_sim.studies.explain.kernels.edits import KernelEdit, RecordedKernel

PipePair = tuple[Pipe, Pipe]
"""The pipe that is to go first, and the one that is to wait."""


def _faults(hazards: Hazards) -> set[Hashable]:
    return {(each.code, each.file, each.line) for each in hazards.findings}


class SafeEdits:
    """Gathers edits that can all be made together: each adds no hazard once those before it are made."""

    def __init__(self, kernel: RecordedKernel) -> None:
        self._chip, self.edits = kernel.chip, list[KernelEdit]()
        # The compiler's barriers are in the program by now. One that is deleted must not count as put back.
        self._first = self.program = replace(kernel.program, auto_sync=False)
        self._checked: dict[tuple[KernelEdit, ...], Hazards] = {}

    @cached_property
    def _known(self) -> set[Hashable]:
        return _faults(self._hazards(()))

    def _hazards(self, edits: tuple[KernelEdit, ...]) -> Hazards:
        if edits not in self._checked:
            made = len(self.edits) if list(edits[: len(self.edits)]) == self.edits else 0
            program = reduce(lambda old, edit: edit.apply(old), edits[made:], self.program if made else self._first)
            self._checked[edits] = find_hazards(program, self._chip)
        return self._checked[edits]

    def _harmless(self, edits: Sequence[KernelEdit]) -> bool:
        found = self._hazards(tuple(edits))
        return not (found.unordered or found.hangs) and _faults(found) <= self._known

    def unordered(self, edit: KernelEdit) -> frozenset[PipePair]:
        """The pipes of one core that would race with this edit made too."""
        return self._hazards((*self.edits, edit)).unordered

    def accept(self, edit: KernelEdit) -> bool:
        if harmless := self._harmless([*self.edits, edit]):
            self.program = edit.apply(self.program)
            self.edits.append(edit)
        return harmless

    def allows(self, chosen: set[KernelEdit]) -> bool:
        """Whether those that were accepted are also safe without the others."""
        some = [each for each in self.edits if each in chosen]
        return not some or self._harmless(some)
