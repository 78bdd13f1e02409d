"""The chips as a table, and one chip as a file to edit."""

from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
import yaml

from ascend_sim.hardware.chip import Chip, ErrorFigures
from ascend_sim.hardware.dtypes import FLOAT16
from ascend_sim.runner.accuracy import KIND_NAMES
from ascend_sim.views.text import Section, TextTable

_HEADERS = ("family", "SoC", ">cube", ">vector", ">MHz", ">TFLOPS", ">L1", ">L0C", ">UB", ">L2", ">DRAM")


def chip_fields(chip: Chip) -> dict[str, Any]:
    return dict(msgspec.json.decode(msgspec.json.encode(chip))) | {"features": sorted(chip.features)}


def chip_yaml(chip: Chip) -> str:
    """Complete in itself, with nothing inherited."""
    heading = "# The manual's page on chips explains each field.\n"
    return heading + yaml.safe_dump(chip_fields(chip), sort_keys=False, default_flow_style=None, width=116)


def _row(chip: Chip) -> list[str]:
    counts = chip.cube_cores, 0 if chip.coupled else chip.vector_cores, chip.clock_mhz
    return [
        chip.family,
        chip.soc.removeprefix("Ascend"),
        *(f"{count:g}" if count else "-" for count in counts),
        f"{chip.peak_tflops(FLOAT16):.0f}",
        *(f"{each / 1024:g}" for each in (chip.l1_bytes, chip.l0c_bytes, chip.ub_bytes, chip.l2_bytes / 1024)),
        f"{chip.dram_gbps:g}",
    ]


def _error(figures: ErrorFigures | None) -> str:
    return f"{figures.median_percent:.0f} / {figures.p90_percent:.0f}" if figures else "-"


def _errors(chips: Sequence[Chip]) -> Iterator[Section]:
    calibrated = {chip.family: chip.accuracy for chip in chips if chip.accuracy}
    rows = [
        [name, *(_error(own.get(kind)) for own in calibrated.values())]
        for kind, name in KIND_NAMES.items()
        if any(kind in own for own in calibrated.values())
    ]
    if rows:
        yield "Error against silicon in percent, median / p90:"
        yield TextTable(["", *(f">{family}" for family in calibrated)], rows)
    if others := dict.fromkeys(chip.family for chip in chips if not chip.accuracy):
        yield f"Uncalibrated, as no error has been measured: {', '.join(others)}."


def chip_sections(chips: Sequence[Chip]) -> Iterator[Section]:
    yield TextTable(_HEADERS, [_row(chip) for chip in chips])
    yield from ("TFLOPS are for float16. L1, L0C and UB are in KiB, L2 in MiB and DRAM in GB/s.", "")
    yield from _errors(chips)
