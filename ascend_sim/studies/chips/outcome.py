"""`sim.chips`."""

from collections.abc import Iterable
from typing import Any

from ascend_sim.hardware.catalog import ChipSpec, load_chip, soc_names
from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.dtypes import FLOAT16
from ascend_sim.studies.chips.view import chip_fields, chip_sections
from ascend_sim.studies.outcome import StudyOutcome
from ascend_sim.views.text import Section


class Chips(StudyOutcome, list[Chip]):
    """A list of chips. Each can be passed as `chip=`."""

    @property
    def rows(self) -> list[dict[str, Any]]:
        """Each chip's fields that are one value, with their units in their names, and its peak `fp16_tflops`."""
        return [
            {key: value for key, value in chip_fields(chip).items() if not isinstance(value, dict | list)}
            | {"vector_cores": chip.vector_cores, "fp16_tflops": round(chip.peak_tflops(FLOAT16), 3)}
            | {"calibrated": bool(chip.accuracy)}
            for chip in self
        ]

    def _sections(self) -> Iterable[Section]:
        return chip_sections(self)


def chips(*names: ChipSpec) -> Chips:
    """The chips named by family, SoC, file or mapping; with no name, every built-in SoC."""
    return Chips(map(load_chip, names or soc_names()))
