"""A sweep whose points are variants of a program."""

from collections.abc import Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from ascend_sim.errors import SimError
from ascend_sim.hardware.catalog import ChipSpec
from ascend_sim.inputs.schema import fold
from ascend_sim.studies.overrides import nested
from ascend_sim.studies.programs.call import ProgramCall
from ascend_sim.studies.programs.files import text_digest
from ascend_sim.studies.sweep.grid import Grid, read_axis, scenario_path, with_chip_axis


class ProgramSweep(Grid):
    yielded_columns = ("tile", "variant", "blocks", "waves", "row_alignment", "cores")
    not_run = "failed"
    most_messages = 256

    def __init__(self, call: ProgramCall, axes: Mapping[str, Any], chips: Sequence[ChipSpec] = ()) -> None:
        if not (axes := with_chip_axis(axes, chips)):
            example = "tile=64,128" if call.function else "defines.TILE=64,128" if call.in_cpp else "args=64,128"
            raise SimError(f"{call.name}: there is nothing to vary; give tune --allow {example}, or sweep --grid")
        super().__init__(call.name, [read_axis(name, written, self._path) for name, written in axes.items()])
        self.call = replace(call, text_digest=text_digest(call.files, call.include))
        for axis in self.axes:  # a key that cannot be set is refused once, and not at every point
            if axis.path[:1] != ("chip",):
                call.changed(nested(axis.path, axis.values[0]))

    @staticmethod
    def _path(name: str, where: str) -> tuple[str, ...]:
        """A macro's or an argument's name keeps its spelling."""
        return scenario_path(name, where) if fold(name.partition(".")[0]) == "chip" else tuple(name.split("."))

    def _run_at(self, indices: Sequence[int]) -> ProgramCall:
        call = self.call
        for axis, index in self._whole_keys_first(indices):
            call = call.changed(nested(axis.path, axis.values[index]))
        return call
