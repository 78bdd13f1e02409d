"""Random cube programs: a tile loop as people write it, with slips. Each core has its own part of every tensor."""

from itertools import pairwise

import numpy as np
from msgspec.structs import replace

from ascend_sim.hardware import dtypes
from ascend_sim.hardware.units import CoreKind, Pipe, Space, round_up
from ascend_sim.isa.instructions import Mmad, Move
from ascend_sim.isa.program import Allocation, Body, Call, Core, CoreStream, Program, Repeat
from ascend_sim.isa.view import View
from ascend_sim.numerics.formats import encode

HERE = __file__, 1
PITCH, SHARE, STAGE = 256, 1 << 20, 1 << 15
"""Elements in a row of an input, bytes of a tensor that a core has, and bytes of a stage in L1 or L0."""
INPUT, OUTPUT = 1, 2


def move(dst, src, **fields):
    return Move(Pipe.MTE2, dst, src, HERE, **fields)


def nz(space, address, dtype, rows, cols, height):
    return View(space, address, dtype, rows, cols, dtype.c0, dtype.c0, height * dtype.c0)


def zz(space, address, dtype, rows, cols):
    c0 = dtype.c0
    return View(space, address, dtype, rows, cols, c0, c0, 16 * c0, 16 * round_up(cols, c0))


class Side:
    """How A or B gets from global memory to L0."""

    def __init__(self, rng, dtype, l0, l1_address):
        self.rng, self.dtype, self.l0, self.l1_address = rng, dtype, l0, l1_address
        self.turned = dtype.c0 == 16 and rng.random() < 0.4
        self.style = rng.choice(["nd", "nd", "nd", "nd", "bursts", "flat", "halves", "direct"])
        self.in_pieces = rng.random() < 0.6

    def load(self, stage, outer, k, depth, at):
        """`outer` by `k` from column `at`, into a panel that has room for `depth`."""
        dtype, size = self.dtype, self.dtype.bytes_of
        rows, cols, height = (k, outer, depth) if self.turned else (outer, k, round_up(outer, 16))
        address, start = self.l1_address + stage * STAGE, size(at * PITCH if self.turned else at)
        dst = nz(Space.L1, address, dtype, rows, round_up(cols, dtype.c0), height)
        src = View(Space.GM, start, dtype, rows, cols, PITCH, base=INPUT)
        if self.style in ("bursts", "flat"):
            groups, length = dst.cols // dtype.c0, height * dtype.c0
            shape = (1, groups * length) if self.style == "flat" else (groups, length)
            src = View(Space.GM, size(at * PITCH), dtype, *shape, PITCH * dtype.c0, base=INPUT)
            return [move(View(Space.L1, address, dtype, *shape, length), src)]
        if self.style == "halves" and rows > 16:
            return [move(*(view.part(row, 0, 16, view.cols) for view in (dst, src))) for row in range(0, rows, 16)]
        return [move(dst, src)]

    def split(self, stage, slot, outer, k, depth, at):
        dtype, rows, cols = self.dtype, round_up(outer, 16), round_up(k, self.dtype.c0)
        dst, address = zz(self.l0, slot * STAGE, dtype, rows, cols), self.l1_address + stage * STAGE
        if self.style == "direct":
            return [move(dst, View(Space.GM, dtype.bytes_of(at), dtype, rows, cols, PITCH, base=INPUT))]
        if self.turned:
            src = nz(Space.L1, address + at * 32, dtype, cols, rows, depth)
            pieces = [(dst.part(row, 0, 16, cols), src.part(0, row, cols, 16)) for row in range(0, rows, 16)]
        else:
            src = nz(Space.L1, address + dtype.bytes_of(at * rows), dtype, rows, cols, rows)
            pieces = [(dst.part(row, 0, 16, cols), src.part(row, 0, 16, cols)) for row in range(0, rows, 16)]
        return [move(*pair, transpose=self.turned) for pair in (pieces if self.in_pieces else [(dst, src)])]


def tile(rng, dtype, sides):
    m, n = (rng.choice([16, 32, 48, 5, 23]) for _ in "mn")
    step, steps, preload = max(32, dtype.c0), rng.choice([1, 2, 3]), rng.random() < 0.5
    depth, rounded = step * steps, rng.random() < 0.15
    total = depth * rng.randint(1, 3) - rng.choice([0, 0, 2, 16])
    shape = (round_up(m, 16), round_up(n, 16)) if rounded else (m, n)
    c = View(Space.L0C, 0, dtype.accumulator, *shape, 16, 16, round_up(m, 16) * 16)
    hf32 = "even" if dtype is dtypes.FLOAT32 and rng.random() < 0.3 else None
    nodes, slot, bias = [], 0, None
    if rng.random() < 0.3:
        row = View(Space.L1, 4 * STAGE, dtype, 1, 64, 64)
        bias = View(Space.BT, 0, c.dtype, 1, c.cols, c.cols)
        nodes += move(row, replace(row, space=Space.GM, address=0, base=INPUT)), move(bias, replace(row, cols=c.cols))

    def loads(at):
        k = min(depth, total - at)
        return [each for side, size in zip(sides, (m, n)) for each in side.load(at // depth % 2, size, k, depth, at)]

    for panel in range(0, total, depth):
        if not preload or not panel:
            nodes += loads(panel)
        if preload and panel + depth < total:
            nodes += loads(panel + depth)
        for at in range(0, min(depth, total - panel), step):
            k, slot = min(step, total - panel - at), 1 - slot
            for side, size in zip(sides, (m, n)):
                nodes += side.split(panel // depth % 2, slot, size, k, depth, at)
            a, b = (zz(side.l0, slot * STAGE, dtype, size, k) for side, size in zip(sides, shape))
            first = not panel and not at
            nodes.append(Mmad(Pipe.CUBE, c, a, b, HERE, not first, bias if first else None, hf32=hf32))
    return [*nodes, move(View(Space.GM, 0, c.dtype, *shape, 64, base=OUTPUT), c)]


def slip(rng, nodes, dtype):
    at = rng.randrange(len(nodes) - 1)
    node, kind = nodes[at], rng.choice(["field", "field", "field", "drop", "swap", "store", "overwrite", "retype"])
    if kind == "drop":
        del nodes[at]
    elif kind == "swap":
        nodes.insert(rng.randrange(len(nodes) - 1), nodes.pop(at))
    elif kind in ("store", "overwrite"):
        ones = View(Space.UB, 0, dtype, 8, 64, 64)
        space = Space.GM if kind == "store" else rng.choice([Space.L1, Space.L0A, Space.L0B])
        target = replace(ones, space=space, address=rng.choice([0, 512, 2 * STAGE - 2048]), base=int(kind == "store"))
        nodes[at:at] = move(ones, replace(ones, space=Space.GM, address=SHARE // 2, base=INPUT)), move(target, ones)
    elif type(node) is Mmad:
        nodes[at] = replace(node, accumulate=not node.accumulate)
    elif kind == "retype" and node.dst.dtype is node.src.dtype and dtype.bits >= 8:
        same = dtypes.DTYPES[f"uint{node.dst.dtype.bits}"]
        if node.src.space is not Space.L0C:
            nodes[at] = replace(node, dst=replace(node.dst, dtype=same), src=replace(node.src, dtype=same))
    elif (view := getattr(node, end := rng.choice(["dst", "src"]))).space in (Space.GM, Space.L1, Space.L0A, Space.L0B):
        field = rng.choice(["address", "row_stride", "group_stride"])
        value = getattr(view, field)
        wrong = value + rng.choice([32, 512]) if field == "address" else rng.choice([0, value * 2, value + dtype.c0])
        if view.dtype is dtype and (field != "group_stride" or view.group):
            nodes[at] = replace(node, **{end: replace(view, **{field: wrong})})


def in_bodies(rng, nodes):
    """The same instructions, cut anywhere, so that what one body loads another uses."""
    cuts = sorted({0, len(nodes), *(rng.randrange(len(nodes)) for _ in range(rng.choice([0, 1, 4])))})
    return [Call(Body(nodes[start:end]), (0, 1, 2), (0, 0, 0), HERE) for start, end in pairwise(cuts)]


def cube_program(rng, cores=2):
    """A program, and the codes of each of its tensors."""
    dtype = rng.choice([dtypes.FLOAT16, dtypes.FLOAT16, dtypes.BFLOAT16, dtypes.FLOAT32, dtypes.INT8, dtypes.INT4])
    sides = Side(rng, dtype, Space.L0A, 0), Side(rng, dtype, Space.L0B, 2 * STAGE)
    tiles = [tile(rng, dtype, sides) for _ in range(rng.randint(1, 3))]
    for _ in range(rng.choice([0, 1, 1, 2, 5])):
        slip(rng, rng.choice(tiles), dtype)
    bodies = [Body(in_bodies(rng, nodes)) for nodes in tiles]
    x, y = (Allocation(name, (1 + index) << 24, cores * SHARE, dtype) for index, name in enumerate("xy"))
    program = Program([], [x, y])
    for core in range(cores):
        nodes, source, target = [], x.address + core * SHARE, y.address + core * SHARE
        for _ in range(rng.randint(1, 4)):
            count, offsets = rng.randint(1, 3), (0, source + 32 * rng.randrange(4), target)
            nodes.append(Repeat(rng.choice(bodies), (0, 0, 0), offsets, (0, 2048, 1 << 14), count, HERE))
            target += count << 14
        # What is left in the buffers has to be right too.
        for space, stages in ((Space.L0A, 2), (Space.L1, 4), (Space.L0B, 2)):
            left = View(space, 0, dtypes.UINT8, stages, 8192, STAGE)
            nodes.append(move(replace(left, space=Space.GM, address=target, row_stride=8192), left))
            target += left.size_bytes
        program.streams.append(CoreStream(Core(CoreKind.COUPLED, core), nodes))
    noise = np.random.default_rng(rng.getrandbits(32))
    values = np.resize(noise.integers(-3, 4, 10007, np.int8), x.size_bytes * 8 // max(8, dtype.bits))
    codes = values.view(np.uint8) * 37 if dtype.bits == 4 else encode(values.astype(np.float32), dtype)
    return program, {x: codes, y: np.zeros(y.size_bytes // 4, dtype.accumulator.name)}
