"""The unit flags of hand-written calls. The chip has one for each piece of L0C, so one Mmad may be drained by several
Fixpipe calls, and one Fixpipe may drain several Mmads. Areas are masks with a bit for each fractal."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from ascend_sim.hardware.units import FRACTAL_ROWS, L0C_FRACTAL_BYTES, ceil_div
from ascend_sim.isa.view import View
from ascend_sim.lang.faults import fault, report
from ascend_sim.lang.matrices import UNIT_FLAG_FLIP, UNIT_FLAG_KEEP, await_empty, leave_accumulator, trail_mmad
from ascend_sim.lang.recorder import active


def check_unit_flag(value: int) -> None:
    """Stop the kernel at a value that the field does not have."""
    if value not in (0, UNIT_FLAG_KEEP, UNIT_FLAG_FLIP):
        fault("out_of_range", f"unit_flag is {value}; use 0 (off), 2 (check) or 3 (check and flip)")


def _area(matrices: Iterable[View]) -> int:
    area = 0
    for view in matrices:
        size = view.dtype.bytes_of
        for group in range(ceil_div(view.cols, FRACTAL_ROWS)):
            start = max(0, view.address + size(group * view.group_stride))
            end = ceil_div(start + size(view.rows * FRACTAL_ROWS), L0C_FRACTAL_BYTES)
            area |= (1 << end) - (1 << start // L0C_FRACTAL_BYTES)
    return area


def fill_under_unit_flag(dst: View, unit_flag: int) -> None:
    """Before an Mmad: have it wait for the other accumulators that lay here, and note what it marks as full."""
    areas, area = active().unit_areas, _area([dst])
    for address, (marked, full) in areas.items():
        if full & area and full != marked:
            report(
                "unit_flag",
                f"this Mmad waits forever: an earlier one marked {marked.bit_count()} fractals of L0C as full, and"
                f" Fixpipe with unit_flag=3 has emptied {(marked & ~full).bit_count()}. Give both the same m and n",
            )
        if marked & area and address != dst.address:
            await_empty(address)
    areas[dst.address] = area, area if unit_flag == UNIT_FLAG_FLIP else 0


@contextmanager
def draining(matrices: list[View], unit_flag: int) -> Iterator[None]:
    """Around a Fixpipe: it trails the Mmads that filled `matrices`, and hands back those that it finishes emptying."""
    areas, area = active().unit_areas, _area(matrices)
    met = {address: (marked, full) for address, (marked, full) in sorted(areas.items()) if full & area}
    unmarked = area
    for _, full in met.values():
        unmarked &= ~full
    if met and unmarked:
        report(
            "unit_flag",
            f"this Fixpipe waits forever: it reads {area.bit_count()} fractals of L0C, and no Mmad with unit_flag=3"
            f" has marked {unmarked.bit_count()} of them as full. Give both the same m and n",
        )
    # With no Mmad so far, one may yet be issued; if none is, the wait is found as a hang.
    for address in met or [matrices[0].address]:
        trail_mmad(address)
    yield
    for address, (marked, full) in met.items():
        left = full & ~area if unit_flag == UNIT_FLAG_FLIP else full
        areas[address] = marked, left
        leave_accumulator(address, UNIT_FLAG_KEEP if left else UNIT_FLAG_FLIP)
    if not met:
        leave_accumulator(matrices[0].address, unit_flag)


def clear_unit_flags() -> None:
    """Mark all of L0C as empty, once the Mmads that filled it are done."""
    areas = active().unit_areas
    for address, (marked, full) in sorted(areas.items()):
        if full:
            trail_mmad(address)
            leave_accumulator(address)
            areas[address] = marked, 0
