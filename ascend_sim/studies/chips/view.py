"""The chips as a table, and one chip as a file to edit."""

from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
import yaml

from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.dtypes import FLOAT16
from ascend_sim.views.text import Section, TextTable, size

_SCORED = {"known_tilings": "known tilings", "library": "library operators", "gain": "gains between schedules"}
_HEADERS = ("family", "SoC", ">cube", ">vector", ">MHz", ">fp16 TFLOPS", ">L1", ">L0C", ">UB", ">L2", ">DRAM GB/s")


def chip_fields(chip: Chip) -> dict[str, Any]:
    return dict(msgspec.json.decode(msgspec.json.encode(chip))) | {"features": sorted(chip.features)}


def chip_yaml(chip: Chip) -> str:
    """Complete in itself, with nothing inherited."""
    heading = "# docs/chips.md explains each field, and configs/ gives each number's origin.\n"
    return heading + yaml.safe_dump(chip_fields(chip), sort_keys=False, default_flow_style=None, width=116)


def _row(chip: Chip) -> list[str]:
    counts = chip.cube_cores, 0 if chip.coupled else chip.vector_cores, chip.clock_mhz
    return [
        chip.family,
        chip.soc.removeprefix("Ascend"),
        *(f"{count:g}" if count else "-" for count in counts),
        f"{chip.peak_tflops(FLOAT16):.0f}",
        *map(size, (chip.l1_bytes, chip.l0c_bytes, chip.ub_bytes, chip.l2_bytes)),
        f"{chip.dram_gbps:g}",
    ]


def _calibration(chip: Chip) -> str:
    errors = [
        f"{_SCORED.get(kind, kind)} {error.median_percent:.1f}% / {error.p90_percent:.1f}% ({error.runs} runs)"
        for kind, error in chip.accuracy.items()
    ]
    return ", ".join(errors) or "uncalibrated: no error has been measured"


def chip_sections(chips: Sequence[Chip]) -> Iterator[Section]:
    yield TextTable(_HEADERS, [_row(chip) for chip in chips])
    yield ""
    yield "Error against silicon, median / p90:"
    for family, text in dict.fromkeys((chip.family, _calibration(chip)) for chip in chips):
        yield f"  {family:5} {text}"
    yield "A family's name stands for its first SoC. `ascend-sim chips SOC --copy mine.yaml` gives a file to edit."
