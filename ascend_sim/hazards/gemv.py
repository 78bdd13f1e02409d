"""An Mmad with m = 1 reads A as one flat row. Given fractals, it multiplies the wrong elements and says nothing."""

from ascend_sim.hardware.units import FRACTAL_ROWS, Space, round_up
from ascend_sim.hazards.regions import Access, ByteRegion
from ascend_sim.hazards.report import Tally, site
from ascend_sim.isa.instructions import Instruction, Mmad, Move
from ascend_sim.isa.location import place, without_callers
from ascend_sim.isa.view import View

ADVICE = "m = 1 switches Mmad to GEMV, which reads A as one flat row: load it so, or use m = 16 on padded rows"


def is_gemv(instruction: Instruction) -> bool:
    return type(instruction) is Mmad and instruction.a.rows == 1 and not instruction.a.group


def _last_written(region: ByteRegion) -> tuple[ByteRegion, Instruction | None]:
    """The region that the latest write to the start of `region` named, and that write; or `region` and None."""
    covering = [other for other in reversed(region.neighbours) if other.start <= region.start]
    writes = {each.order: (other, each.instruction) for other in covering for each in other.writes.values()}
    return writes[max(writes)] if writes else (region, None)


def _spreads_rows(view: View) -> bool:
    """Whether other bytes lie between the column groups of one row."""
    return 0 < view.group < min(view.cols, view.group_stride)


class GemvOperands:
    def __init__(self, tally: Tally) -> None:
        self._tally = tally
        self._staged: dict[ByteRegion, Instruction | None] = {}
        """For each region of L0A, the copy that had filled the part of L1 it was loaded from."""

    def check(self, access: Access, reads: list[ByteRegion], writes: list[ByteRegion]) -> None:
        instruction = access.instruction
        if type(instruction) is Move and instruction.dst.space is Space.L0A:
            for source, target in zip(reads, writes):
                _, copy = _last_written(source)
                self._staged[target] = copy if instruction.dst.group else None
        elif type(instruction) is Mmad and is_gemv(instruction) and reads[0].written:  # or it is `uninitialized`
            self._check_row(access, instruction.a, reads[0])

    def _check_row(self, access: Access, row: View, region: ByteRegion) -> None:
        target, _ = _last_written(region)
        if type(copy := self._staged.get(target)) is not Move or row.cols <= row.dtype.c0:
            return
        key, core = without_callers(access.instruction.where), access.lane.stream.core
        as_fractals = FRACTAL_ROWS * row.dtype.bytes_of(round_up(row.cols, row.dtype.c0))
        if _spreads_rows(copy.dst):
            message = f"A on {core} is in fractal order, as the copy at {place(copy.where)} laid it out; {ADVICE}"
            self._tally.add("gemv_layout", key, core, lambda: (site(access.lane, access.tick).where, message))
        elif target.address == region.address and target.end - target.start == as_fractals <= copy.dst.size_bytes:
            # Packed on the host, unless it is 16 flat rows: only the sizes show it.
            message = f"A on {core} was loaded as {FRACTAL_ROWS} rows, and is wrong if they are fractals; {ADVICE}"
            self._tally.add(
                "gemv_layout", key, core, lambda: (site(access.lane, access.tick).where, message), "warning"
            )
