"""What one instruction costs on an idle chip: pure functions of the instruction and the chip file."""

from functools import lru_cache
from math import gcd
from typing import NamedTuple

from ascend_sim.hardware.chip import Chip, DataPath
from ascend_sim.hardware.dtypes import BLOCK_BYTES, MX_K_UNIT, DType
from ascend_sim.hardware.units import FRACTAL_ROWS, CoreKind, Space, ceil_div, round_up
from ascend_sim.isa.instructions import CrossFlag, Mmad, Move, ScalarWork, Scope
from ascend_sim.isa.program import Program
from ascend_sim.isa.view import View

LARGEST_REQUEST_BYTES = 512
"""Also the period after which an address's alignment repeats."""
KB = 1024


class PipeCost(NamedTuple):
    occupancy: float
    """Cycles until the pipe can start its next instruction."""
    latency: float
    """Cycles more until the result is there."""


def padded_macs(m: int, n: int, k: int, dtype: DType) -> int:
    k_step = MX_K_UNIT if dtype.block_scaled else dtype.c0
    return round_up(m, FRACTAL_ROWS) * round_up(n, FRACTAL_ROWS) * round_up(k, k_step)


def mmad_cost(m: int, n: int, k: int, dtype: DType, chip: Chip) -> PipeCost:
    macs = padded_macs(m, n, k, dtype)
    return PipeCost(macs / chip.macs_per_cycle[dtype.name] + chip.mmad_setup_cycles, chip.mmad_latency_cycles)


def cube_cost(mmad: Mmad, chip: Chip) -> PipeCost:
    return mmad_cost(mmad.a.rows, mmad.b.rows, mmad.b.cols, mmad.dtype, chip)


def scalar_cycles(work: ScalarWork, chip: Chip, launch: "Launch") -> float:
    if work.task == "kernel_start":
        return launch.start_cycles(chip)
    cycles = chip.scalar_cycles.get(work.task, 0) * work.times  # a chip file may leave some tasks out
    # A loop of loads or stores costs the same as one instruction or as many, each of which would be issued.
    return cycles + (work.times - 1) * round(chip.issue_cycles) if work.reads or work.writes else cycles


def cross_flag_cycles(flag: CrossFlag, chip: Chip) -> float:
    return chip.all_core_sync_cycles if flag.scope in (Scope.EVERY, Scope.SAME_KIND) else chip.cross_core_cycles


def padded_bytes(view: View) -> int:
    """Bytes that move on chip, where a partial fractal or block costs a whole one."""
    if view.group:
        return view.dtype.bytes_of(round_up(view.rows, FRACTAL_ROWS) * round_up(view.cols, view.group))
    return view.rows * round_up(view.dtype.bytes_of(view.cols), BLOCK_BYTES)


def local_move_cost(move: Move, chip: Chip) -> PipeCost:
    path = chip.routes[move.src.space, move.dst.space][1]
    size = padded_bytes(move.dst) * move.count
    cycles = size / path.bytes_per_cycle
    if move.transpose and move.src.dtype.bits == 4:
        cycles *= 1 + path.transpose_4bit_slowdown
    if move.src.shares_bank:
        cycles += size / KB * path.bank_conflict_cycles_per_kb
    return PipeCost(cycles + path.setup_cycles * move.pieces, path.latency_cycles)


class TransferShape(NamedTuple):
    """One matrix's transfer to or from global memory, wherever it starts."""

    runs: int
    length: int
    pitch: int
    path: DataPath
    writes: bool
    bypass: bool = False
    fractal: bool = False
    """Global memory already holds it in fractals, so no request has to be cut to rows."""
    converts: bool = False
    """Rows become fractals on the way."""
    atomic: bool = False
    instructions: int = 1
    padded_rows: int = 0
    """Its one run is so many rows, each padded to a block on the core, which the port moves one by one."""


def transfer_shape(move: Move, chip: Chip, instructions: int) -> TransferShape:
    writes = move.dst.space is Space.GM
    remote, local = (move.dst, move.src) if writes else (move.src, move.dst)
    path = chip.routes[move.src.space, move.dst.space][1]
    bypass = remote.bypass_l2 and "l2_bypass" in chip.features
    fractal = remote.dtype.bytes_of(remote.group) >= BLOCK_BYTES
    converts = not writes and not remote.group and local.group > 0
    runs, length, pitch = remote.bursts()
    # A hand-written kernel loads NZ with plain bursts. That is the same instruction, whatever the tensor is called.
    fractal |= move.dst.space is Space.L1 and not converts and length % (FRACTAL_ROWS * BLOCK_BYTES) == 0
    shape = TransferShape(runs, length, pitch, path, writes, bypass, fractal, converts, bool(move.atomic), instructions)
    padded = not (local.group or remote.group) and remote.dtype.bytes_of(remote.cols) % BLOCK_BYTES
    return shape._replace(padded_rows=remote.rows) if padded and shape.runs < remote.rows == local.rows else shape


class TransferCost(NamedTuple):
    """What a transfer asks of its core's port, and of the memory that all cores share."""

    port: float
    """Cycles of the pipe if everything hits."""
    latency: float
    size_bytes: int
    line_bytes: int
    """Its size in whole cache lines: the most it can miss."""
    miss_cycles_per_byte: float
    waits_per_byte: float
    """How often the port sits out the wait in DRAM's queues. A short request takes up a place like a long one."""
    l2_cycles: float
    dram_cycles_per_byte: float
    bypassed_bytes: int


class _RowMeans(NamedTuple):
    requests: float
    misaligned: float
    sector_bytes: float
    line_bytes: float
    spans: float
    """The aligned stretches of the largest request's size that a row touches."""


@lru_cache(maxsize=4096)
def _row_means(length: int, starts: range, smallest: int, align: int, sector: int, line: int) -> _RowMeans:
    """Averages over the offsets at which the rows start."""
    requests = misaligned = sectors = lines = spans = 0
    for start in starts:
        # A row is fetched in equal requests, no larger than the alignment of its start and its length.
        size = max(gcd(start, length, LARGEST_REQUEST_BYTES), smallest)
        requests += ceil_div(start % size + length, size)
        misaligned += start % align != 0
        sectors += round_up(start % sector + length, sector)
        lines += round_up(start % line + length, line)
        spans += ceil_div(start + length, LARGEST_REQUEST_BYTES)
    return _RowMeans(*(total / len(starts) for total in (requests, misaligned, sectors, lines, spans)))


def alignment_period(shape: TransferShape) -> int:
    """A transfer's cost depends on its address only modulo this."""
    return gcd(shape.pitch, LARGEST_REQUEST_BYTES) if shape.runs > 1 else LARGEST_REQUEST_BYTES


def transfer_cost(shape: TransferShape, address: int, chip: Chip) -> TransferCost:
    path, period = shape.path, alignment_period(shape)
    row = _row_means(
        shape.length,
        range(address % period, LARGEST_REQUEST_BYTES, period),
        chip.smallest_request_bytes if shape.runs > 1 else LARGEST_REQUEST_BYTES,
        path.align_bytes,
        chip.l2_sector_bytes,
        chip.l2_sector_bytes if shape.bypass else chip.l2_fill_bytes,
    )
    requests = 0 if shape.fractal else row.requests
    if shape.converts:
        requests = max(requests, shape.length / chip.nd2nz_request_bytes)
    carried = shape.length if shape.writes else row.sector_bytes  # L2 answers in whole sectors
    streaming = carried / path.bytes_per_cycle * (1 + row.misaligned * path.misaligned_slowdown)
    # Rows a large power of two apart fall on the same few banks.
    if shape.runs > 1 and not shape.fractal and shape.pitch % chip.conflict_pitch_bytes == 0:
        streaming *= 1 + chip.conflict_slowdown
    per_row = streaming + requests * path.request_cycles + row.misaligned * path.misaligned_row_cycles
    port = shape.runs * per_row * (1 + shape.atomic * chip.atomic_slowdown) + shape.instructions * path.setup_cycles
    if rows := shape.padded_rows:
        each = shape.length // rows
        port = transfer_cost(shape._replace(runs=rows, length=each, pitch=each, padded_rows=0), address, chip).port
    sector_bytes = shape.runs * row.sector_bytes
    page_overhead = chip.dram_row_overhead_bytes / min(row.line_bytes, chip.dram_page_bytes)
    return TransferCost(
        port=max(1.0, round(port, 0)),
        latency=round(path.latency_cycles, 0),
        size_bytes=shape.runs * shape.length,
        line_bytes=round(shape.runs * row.line_bytes),
        miss_cycles_per_byte=path.miss_cycles_per_kb / KB,
        waits_per_byte=row.spans / row.line_bytes / chip.dram_queued_requests,
        l2_cycles=sector_bytes
        * (1 + shape.writes * chip.l2_write_slowdown)
        / (chip.l2_slices * chip.l2_bytes_per_cycle),
        dram_cycles_per_byte=(1 + page_overhead + shape.writes * chip.dram_write_slowdown) / chip.dram_bytes_per_cycle,
        bypassed_bytes=round(sector_bytes) if shape.bypass else 0,
    )


class Launch(NamedTuple):
    """The cores that a task starts, which decide its fixed costs."""

    groups: int
    cores: int
    mixed: bool = False

    @classmethod
    def of_cubes(cls, groups: int, mixed: bool, chip: Chip) -> "Launch":
        """With `mixed`, all the vector cores of each cube core start too."""
        mixed = mixed and not chip.coupled
        return cls(groups, groups * (1 + mixed * chip.vectors_per_cube), mixed)

    @classmethod
    def of(cls, program: Program, chip: Chip) -> "Launch":
        cores = program.cores
        kinds, groups = {core.kind for core in cores}, len({core.group for core in cores})
        if kinds == {CoreKind.VECTOR}:
            started = max(len(cores), program.block_dim)
            return cls(ceil_div(started, chip.vectors_per_cube), started)
        return cls.of_cubes(max(groups, program.block_dim), CoreKind.VECTOR in kinds, chip)

    def cycles(self, chip: Chip) -> float:
        """Dispatch and completion: the part of a task's duration that no core sees."""
        return round((chip.launch_us + self.groups * chip.launch_per_core_us) * chip.clock_mhz, 0)

    def start_cycles(self, chip: Chip) -> float:
        """On each Scalar. All cores fetch the same first instructions and arguments, and are served in turn."""
        waiting = self.cores * chip.start_per_core_cycles + self.mixed * chip.mixed_start_cycles
        return chip.scalar_cycles["kernel_start"] + waiting


def launch_cycles(program: Program, chip: Chip) -> float:
    return Launch.of(program, chip).cycles(chip)
