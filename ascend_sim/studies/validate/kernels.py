"""Copy and vector kernels whose times the vendor has published, written again from its descriptions of them."""

from collections.abc import Callable, Iterator
from functools import partial

from ascend_sim.hardware.catalog import load_chip
from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.dtypes import FLOAT16
from ascend_sim.hardware.units import CoreKind, Space
from ascend_sim.isa.program import Core, Program
from ascend_sim.lang.loops import repeat
from ascend_sim.lang.matrices import compute, move
from ascend_sim.lang.recorder import Recorder
from ascend_sim.lang.sync import HardEvent, set_flag, wait_flag
from ascend_sim.lang.tensors import GlobalTensor, LocalTensor, Tensor
from ascend_sim.operators.scenario import BaseScenario, Measured
from ascend_sim.runner.device import Device

_SAMPLES = "mirror-cann/asc-devkit@82b89a15f:examples/01_simd_cpp_api/05_best_practices"
_COPY_SOURCE = f"{_SAMPLES}/04_memory_access/data_copy/README.md"
_ADD_SOURCE = f"{_SAMPLES}/00_vector_compute/add_high_performance/README.md"
_SOCS = "910B1", "950"
_COPY_SIDE, _TILE_ROWS, _ADD_SIDE = 12288, 64, 8192
_SHARED_COLS, _SHARED_WIDTH, _SHARED_ROWS_PER_CUBE = 512, 64, 256


class PublishedKernel(BaseScenario, frozen=True, kw_only=True):
    record: Callable[[Chip], Program]
    work: str
    """Equal for kernels that do the same job."""


def _cores(chip: Chip, space: Space) -> list[Core]:
    if space is Space.L1:
        return [Core(CoreKind.CUBE, index) for index in range(chip.cube_cores)]
    return [Core(CoreKind.VECTOR, *divmod(index, chip.vectors_per_cube)) for index in range(chip.vector_cores)]


def _read_rows(space: Space, first: Tensor, rows: int, cols: int, width: int, pitch: int) -> None:
    """`cols` of so many rows, `width` at a time."""
    slot = LocalTensor(FLOAT16, space)
    shaped = slot.nd if space is Space.UB else slot.nz
    whole, tail = divmod(cols, width)
    for (tile,) in repeat(whole, (first, width)):
        move(shaped(rows, width), tile.nd(rows, width, pitch))
    if tail:
        move(shaped(rows, tail), (first + whole * width).nd(rows, tail, pitch))


def _read_own_band(space: Space, width: int, cols: int, strips: int, passes: int, chip: Chip) -> Program:
    """Each core reads its band of a matrix `passes` times, finishing one strip of columns before the next."""
    recorder, cores = Recorder(Device(chip)), _cores(chip, space)
    matrix = GlobalTensor(recorder.allocate("x", FLOAT16, _COPY_SIDE * cols), FLOAT16)
    band = _COPY_SIDE // len(cores)
    for index, core in enumerate(cores):
        with recorder.start(core):
            for (strip,) in repeat(strips, (matrix + index * band * cols, cols // strips)):
                for (again,) in repeat(passes, (strip, 0)):
                    for (first,) in repeat(band // _TILE_ROWS, (again, _TILE_ROWS * cols)):
                        _read_rows(space, first, _TILE_ROWS, cols // strips, width, cols)
    return recorder.program


def _read_every_band(space: Space, rotated: bool, chip: Chip) -> Program:
    """Each core reads a whole matrix past L2, from its first band or from the core's own."""
    recorder, cores = Recorder(Device(chip)), _cores(chip, space)
    band = _SHARED_ROWS_PER_CUBE * chip.cube_cores // len(cores)
    size = band * _SHARED_COLS
    matrix = GlobalTensor(recorder.allocate("x", FLOAT16, len(cores) * size), FLOAT16)
    matrix.bypass_l2 = True
    for index, core in enumerate(cores):
        with recorder.start(core):
            for start, count in ((index * rotated, len(cores) - index * rotated), (0, index * rotated)):
                for (first,) in repeat(count, (matrix + start * size, size)):
                    _read_rows(space, first, band, _SHARED_COLS, _SHARED_WIDTH, _SHARED_COLS)
    return recorder.program


def _add_chunk(tensors: list[Tensor], count: int, stage: int, chunk: int) -> None:
    x, y, z = (each.nd(1, count) for each in tensors)
    starts = (FLOAT16.bytes_of((3 * stage + slot) * chunk) for slot in range(3))
    left, right, total = (LocalTensor(FLOAT16, Space.UB, start).nd(1, count) for start in starts)
    wait_flag(HardEvent["V_MTE2"], stage)
    move(left, x)
    move(right, y)
    set_flag(HardEvent["MTE2_V"], stage)
    wait_flag(HardEvent["MTE2_V"], stage)
    wait_flag(HardEvent["MTE3_V"], stage)
    compute("add", total, left, right)
    set_flag(HardEvent["V_MTE2"], stage)
    set_flag(HardEvent["V_MTE3"], stage)
    wait_flag(HardEvent["V_MTE3"], stage)
    move(z, total)
    set_flag(HardEvent["MTE3_V"], stage)


def _add(all_cores: bool, chunk: int, stages: int, bypass: bool, chip: Chip) -> Program:
    """z = x + y, with the rows dealt evenly and each core's cut into chunks."""
    recorder, cores = Recorder(Device(chip)), _cores(chip, Space.UB)[: None if all_cores else 1]
    x, y, z = (GlobalTensor(recorder.allocate(name, FLOAT16, _ADD_SIDE**2), FLOAT16) for name in "xyz")
    x.bypass_l2 = y.bypass_l2 = bypass
    frees = [(event, stage) for stage in range(stages) for event in (HardEvent["V_MTE2"], HardEvent["MTE3_V"])]
    start, step = 0, stages * chunk
    for index, core in enumerate(cores):
        size = len(range(index, _ADD_SIDE, len(cores))) * _ADD_SIDE
        with recorder.start(core):
            for free in frees:
                set_flag(*free)
            for tensors in repeat(size // step, *((each + start, step) for each in (x, y, z))):
                for stage in range(stages):
                    _add_chunk([each + stage * chunk for each in tensors], chunk, stage, chunk)
            for stage, at in enumerate(range(size - size % step, size, chunk)):
                _add_chunk([each + (start + at) for each in (x, y, z)], min(chunk, size - at), stage, chunk)
            for free in frees:
                wait_flag(*free)
        start += size
    return recorder.program


# The task's time and the pipes', in microseconds, on each of _SOCS.
_OWN_BAND = {  # into, tile width, columns, strips, passes
    (Space.UB, 64, 12288, 1, 1): ((233.54, 220.772), (208.64, None)),
    (Space.UB, 1024, 12288, 1, 1): ((215.82, 202.657), (188.52, 185.66)),
    (Space.UB, 1024, 12287, 1, 1): ((275.3, 259.047), (192.07, 189.16)),
    (Space.UB, 1024, 12288, 1, 4): ((828.06, None), (741.58, None)),
    (Space.UB, 1024, 12288, 4, 4): ((365.74, None), (354.95, None)),
    (Space.L1, 64, 12288, 1, 1): ((300.7, 283.508), (245.1, 241.56)),
    (Space.L1, 256, 12288, 1, 1): ((230.24, 214.519), (190.52, 187.19)),
    (Space.L1, 256, 12287, 1, 1): ((438.76, 422.515), (206.61, 202.97)),
    (Space.L1, 1024, 12288, 1, 4): ((899.34, None), (732.809, None)),
    (Space.L1, 1024, 12288, 4, 4): ((414.96, None), (390.347, None)),
}
_EVERY_BAND = {  # into, rotated
    (Space.UB, False): ((539.42, 474.717), (342.29, 339.38)),
    (Space.UB, True): ((328.88, 307.38), (335.64, 333.08)),
    (Space.L1, False): ((278.56, 240.198), (369.99, 366.24)),
    (Space.L1, True): ((221.34, 209.8), (187.35, 185.03)),
}
_ADDS = {  # SoC, all cores, chunk, stages, inputs past L2: the task, MTE2, MTE3 and Scalar
    ("910B1", False, 4096, 1, False): (6909.6, 6208.762, 2613.205, 231.166),
    ("910B1", True, 4096, 1, False): (306.58, 215.485, 54.33, 8.219),
    ("910B1", True, 16384, 1, False): (268.5, 184.369, 57.354, 2.833),
    ("910B1", True, 16384, 2, False): (264.02, 250.528, 84.988, 2.796),
    ("910B1", True, 16384, 2, True): (187.68, 175.997, 160.291, 4.479),
    ("950", False, 4096, 1, False): (8924.021,),
    ("950", True, 4096, 1, False): (310.489,),
    ("950", True, 21760, 1, False): (251.684,),
    ("950", True, 21760, 2, False): (247.665,),
    ("950", True, 21760, 2, True): (182.04,),
}


def _kernel(
    name: str, soc: str, work: str, record: Callable[[Chip], Program], times: tuple[float | None, ...], source: str,
    fold: int,
) -> PublishedKernel:  # fmt: skip
    stated = dict(zip(("time_us", "mte2_us", "mte3_us", "scalar_us"), times))
    measured = Measured(**stated, source=source, fold=fold)  # type: ignore[arg-type]
    return PublishedKernel(
        name=f"{name} on {soc}", chip=load_chip(soc), op="kernel", overflow=None, cache="cold", schedule="library",
        measured=measured, record=record, work=work,
    )  # fmt: skip


def _kernels() -> Iterator[PublishedKernel]:
    for (space, width, cols, strips, passes), published in _OWN_BAND.items():
        work = f"read {passes}x into {space.upper()}"
        name = f"{work}, {width} of {cols // strips} columns at a time"
        record = partial(_read_own_band, space, width, cols, strips, passes)
        fold = 2 if passes > 1 else int(space is Space.L1)
        for soc, times in zip(_SOCS, published):
            yield _kernel(name, soc, work, record, times, _COPY_SOURCE, fold)
    for (space, rotated), published in _EVERY_BAND.items():
        work = f"read past L2 into every {space.upper()}"
        name, record = f"{work}, {'rotated' if rotated else 'in step'}", partial(_read_every_band, space, rotated)
        for soc, times in zip(_SOCS, published):
            yield _kernel(name, soc, work, record, times, _COPY_SOURCE, 3)
    for (soc, all_cores, chunk, stages, bypass), figures in _ADDS.items():
        name = f"add, {'all cores' if all_cores else 'one core'}, {stages} x {chunk}{', past L2' * bypass}"
        yield _kernel(name, soc, "add", partial(_add, all_cores, chunk, stages, bypass), figures, _ADD_SOURCE, 4)


def published_kernels() -> list[PublishedKernel]:
    return list(_kernels())
