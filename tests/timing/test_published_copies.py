"""Copy and vector kernels that the vendor timed (asc-devkit 82b89a15f, best practices).

Only the constants of gm_to_ub were set from them; the others come from matmuls.
"""

import pytest

from ascend_sim.hardware.catalog import load_chip
from ascend_sim.hardware.dtypes import FLOAT16
from ascend_sim.hardware.units import CoreKind, Space
from ascend_sim.isa.program import Core
from ascend_sim.lang.loops import repeat
from ascend_sim.lang.matrices import compute, move
from ascend_sim.lang.queues import TPipe, TQue
from ascend_sim.lang.recorder import Recorder
from ascend_sim.lang.tensors import GlobalTensor, LocalTensor, TPosition
from ascend_sim.runner.device import Device
from ascend_sim.runner.run import launch

SIDE = 12288
TOLERANCE = 0.25


def vector_cores(chip):
    return [Core(CoreKind.VECTOR, *divmod(index, 2)) for index in range(chip.vector_cores)]


def copy_us(family, space, width, pitch, slices=1, passes=1):
    """Each core reads its band of rows in tiles of 64 rows, each slice of the columns `passes` times."""
    chip = load_chip(family)
    recorder = Recorder(Device(chip))
    matrix = GlobalTensor(recorder.allocate("x", FLOAT16, SIDE * SIDE), FLOAT16)
    cores = vector_cores(chip) if space is Space.UB else [Core(CoreKind.CUBE, i) for i in range(chip.cube_cores)]
    band = SIDE // len(cores)
    for index, core in enumerate(cores):
        with recorder.start(core):
            buffer = LocalTensor(FLOAT16, space)
            for (part,) in repeat(slices, (matrix + index * band * pitch, SIDE // slices)):
                for (again,) in repeat(passes, (part, 0)):
                    for (row,) in repeat(band // 64, (again, 64 * pitch)):
                        for (tile,) in repeat(SIDE // slices // width, (row, width)):
                            target = buffer.nd(64, width) if space is Space.UB else buffer.nz(64, width)
                            move(target, tile.nd(64, width, pitch))
    return launch(recorder.program, chip, "copy").time_us


def add_us(family, chunk, stages, bypass):
    chip, total = load_chip(family), 8192 * 8192
    recorder = Recorder(Device(chip))
    x, y, z = (GlobalTensor(recorder.allocate(name, FLOAT16, total), FLOAT16) for name in "xyz")
    x.bypass_l2 = y.bypass_l2 = bypass
    rounds = round(total / chip.vector_cores / chunk / stages)
    for index, core in enumerate(vector_cores(chip)):
        with recorder.start(core):
            pipe, queues = TPipe(), [TQue(TPosition.VECIN), TQue(TPosition.VECIN), TQue(TPosition.VECOUT)]
            for queue in queues:
                pipe.init_buffer(queue, stages, 2 * chunk)
            step = chunk * stages
            for tensors in repeat(rounds, *((each + index * rounds * step, step) for each in (x, y, z))):
                for at in range(0, step, chunk):
                    for queue, tensor in zip(queues, tensors[:2], strict=False):
                        move((local := queue.alloc_tensor(FLOAT16)).nd(1, chunk), tensor[at:].nd(1, chunk))
                        queue.enque(local)
                    *sources, out = queues[0].deque(FLOAT16), queues[1].deque(FLOAT16), queues[2].alloc_tensor(FLOAT16)
                    compute("add", out.nd(1, chunk), *(each.nd(1, chunk) for each in sources))
                    queues[2].enque(out)
                    move(tensors[2][at:].nd(1, chunk), queues[2].deque(FLOAT16).nd(1, chunk))
                    for queue, local in zip(queues, (*sources, out), strict=True):
                        queue.free_tensor(local)
    return launch(recorder.program, chip, "add").time_us


COPIES = [
    ((Space.UB, 64, SIDE), 233.54, 208.64),
    ((Space.UB, 1024, SIDE), 215.82, 188.52),
    ((Space.UB, 1024, SIDE - 1), 275.3, 192.07),
    ((Space.L1, 64, SIDE), 300.7, 245.1),
    ((Space.L1, 256, SIDE), 230.24, 190.52),
    ((Space.L1, 256, SIDE - 1), 438.76, 206.61),
    ((Space.UB, 1024, SIDE, 1, 4), 828.06, 741.58),
    ((Space.UB, 1024, SIDE, 4, 4), 365.74, 354.95),
    ((Space.L1, 1024, SIDE, 1, 4), 899.34, 732.809),
    ((Space.L1, 1024, SIDE, 4, 4), 414.96, 390.347),
]
ADDS = [
    ("A2", 4096, 1, False, 306.58),
    ("A2", 16384, 1, False, 268.5),
    ("A2", 16384, 2, False, 264.02),
    ("A2", 16384, 2, True, 187.68),
    ("950", 4096, 1, False, 310.489),
    ("950", 21760, 1, False, 251.684),
    ("950", 16384, 2, False, 247.665),
    ("950", 16384, 2, True, 182.04),
]


@pytest.mark.parametrize(("pattern", "on_a2", "on_950"), COPIES)
def test_copies_take_about_their_published_time(pattern, on_a2, on_950):
    assert [copy_us("A2", *pattern), copy_us("950", *pattern)] == pytest.approx([on_a2, on_950], rel=TOLERANCE)


@pytest.mark.parametrize(("family", "chunk", "stages", "bypass", "measured"), ADDS)
def test_adds_take_about_their_published_time(family, chunk, stages, bypass, measured):
    assert add_us(family, chunk, stages, bypass) == pytest.approx(measured, rel=TOLERANCE)
