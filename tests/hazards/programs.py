"""Random loops over a few buffers, well ordered but for the faults that are planted in them."""

from itertools import count

from ascend_sim.hardware.dtypes import FLOAT32
from ascend_sim.hardware.units import CoreKind, Pipe, Space
from ascend_sim.isa import instructions as isa
from ascend_sim.isa.program import Allocation, Body, Call, Core, CoreStream, Program, Repeat
from ascend_sim.isa.view import OWN_CORE, View

TENSOR_BYTES, CORE_BYTES = 1 << 21, 1 << 17
TENSORS = [Allocation(name, number << 22, TENSOR_BYTES, FLOAT32) for number, name in enumerate("xyz", 1)]
SCALAR, CUBE, VECTOR = Pipe.SCALAR, CoreKind.CUBE, CoreKind.VECTOR


class Author:
    def __init__(self, rng):
        self.rng = rng
        self.lines = count(1)
        self.care = rng.choice([1, 1, 0.97, 0.7])
        """The chance that two instructions are ordered."""
        self.uses_scalar, self.reaches_over = rng.random() < 0.3, rng.random() < 0.1

    def line(self):
        return "kernel.py", next(self.lines)

    def local(self, space, rows, cols, owner=OWN_CORE):
        address = self.rng.choice([0, 0, 1024, 1024, 1024 + 64, 2048]) if self.rng.random() > 0.003 else 1 << 22
        return View(space, address, FLOAT32, rows, cols, self.rng.choice([cols, cols, cols, 32]), owner=owner)

    def in_global(self, rows, cols, stores):
        base = self.rng.choice([2, 3] if stores else [1, 1, 1, 3])
        offset, pitch = self.rng.choice([0, 0, 64, 96, 2048]), self.rng.choice([cols, 32])
        return View(Space.GM, offset, FLOAT32, rows, cols, pitch, base=base)

    def move(self, pipe, target, source, owner=OWN_CORE):
        rows, cols, rng = self.rng.choice([1, 4, 16]), self.rng.choice([8, 16]), self.rng
        if target is Space.GM:
            atomic = rng.choice([None] * 6 + ["add", "max"])
            dst, src = self.in_global(rows, cols, True), self.local(source, rows, cols)
            return isa.Move(pipe, dst, src, self.line(), atomic=atomic)
        src = self.in_global(rows, cols, False) if source is Space.GM else self.local(source, rows, cols)
        return isa.Move(pipe, self.local(target, rows, cols, owner), src, self.line())

    def scalar(self):
        role = self.rng.choice(["reads", "reads", "writes", "writes", "cleans", "all", "ub"])
        view = self.local(Space.UB, 1, 1) if role == "ub" else self.in_global(1, 1, role == "writes")
        field = {"all": {"cleans": "all"}, "ub": {self.rng.choice(["reads", "writes"]): view}}.get(role, {role: view})
        return isa.ScalarWork(
            SCALAR, "access", self.line(), via=self.rng.choice(["tensor"] * 3 + ["uncached"]), **field
        )

    def work(self, kind):
        rng = self.rng
        if kind is CUBE:
            c, a, b = (self.local(space, 16, 16) for space in (Space.L0C, Space.L0A, Space.L0B))
            return rng.choice([
                self.move(Pipe.MTE2, Space.L1, Space.GM),
                self.move(Pipe.MTE1, rng.choice([Space.L0A, Space.L0B]), Space.L1),
                isa.Mmad(Pipe.CUBE, c, a, b, self.line(), accumulate=rng.random() < 0.5),
                self.move(Pipe.FIXPIPE, *((Space.UB, Space.L0C, 0) if self.reaches_over else (Space.GM, Space.L0C))),
            ])  # fmt: skip
        rows = rng.choice([1, 4, 16])
        dst, first, second = (self.local(Space.UB, rows, 16) for _ in range(3))
        return rng.choice([
            self.move(Pipe.MTE2, Space.UB, Space.GM),
            self.move(Pipe.MTE3, Space.GM, Space.UB),
            isa.Vector(Pipe.VECTOR, "add", dst, (first, second), self.line(), mask=rng.choice([None, 0xFF])),
            self.scalar() if self.uses_scalar else isa.Vector(Pipe.VECTOR, "scratch", dst, (), self.line()),
        ])  # fmt: skip

    def prologue(self, kind):
        """Most of the time it fills the buffers."""
        spaces = [Space.UB] if kind is VECTOR else [Space.L1, Space.L0A, Space.L0B, Space.L0C]
        whole = [View(space, 0, FLOAT32, 1, 1024, 1024) for space in spaces if self.rng.random() < 0.8]
        fills = [isa.Vector(Pipe.VECTOR, "duplicate", view, (), self.line(), scalar=0) for view in whole]
        return [isa.ScalarWork(SCALAR, "kernel_start", self.line()), *fills, isa.Barrier(SCALAR, self.line())]

    def loop(self, kind, number):
        """The sets that come before a loop, and its body."""
        rng, nodes, primed = self.rng, [], []
        works = [self.work(kind) for _ in range(rng.randint(3, 14))]
        for first, second in zip(works, works[1:] + works[:1]):
            nodes.append(first)
            if rng.random() > self.care:
                continue
            if first.pipe is second.pipe or rng.random() < 0.1:
                nodes.append(isa.Barrier(rng.choice([first.pipe, SCALAR]), self.line()))
                continue
            flag = isa.Flag(first.pipe, second.pipe, 0)
            pair = [isa.SetFlag(flag.source, flag, self.line()), isa.WaitFlag(flag.target, flag, self.line())]
            nodes += pair[::-1] if rng.random() < 0.01 else pair
        for index in range(rng.randint(0, 2)):  # flags that are in flight from one round to a later one
            source, target = rng.choice(works).pipe, rng.choice(works).pipe
            flag = isa.Flag(source, target, 2 * number + index + 1, isa.FlagKind.QUEUE)
            primed += [isa.SetFlag(source, flag, self.line())] * rng.randint(1, 3)
            nodes.insert(at := rng.randrange(len(nodes)), isa.WaitFlag(target, flag, self.line()))
            nodes.insert(rng.randint(at + 1, len(nodes)), primed[-1])
        return primed, Body(nodes)

    def handshake(self, kind, flag):
        pipes = [SCALAR, Pipe.MTE2, Pipe.FIXPIPE if kind is CUBE else Pipe.MTE3]
        if flag.id == 11:
            return [
                isa.Barrier(SCALAR, self.line()),
                *(each(SCALAR, flag, self.line()) for each in (isa.CrossSet, isa.CrossWait)),
            ]
        return [each(self.rng.choice(pipes), flag, self.line()) for each in (isa.CrossSet, isa.CrossWait)]


def looping_program(rng):
    author, kinds = Author(rng), rng.choice([[CUBE], [VECTOR], [VECTOR], [CUBE, VECTOR]])
    cores = [
        Core(kind, group, sub)
        for group in range(rng.randint(1, 3))
        for kind in kinds
        for sub in range(1 if kind is CUBE else 2)
    ]
    prologues = {kind: author.prologue(kind) for kind in kinds}
    streams = [CoreStream(core, list(prologues[core.kind])) for core in cores]
    flags = [None, None, isa.CrossFlag(11, isa.Scope.EVERY), isa.CrossFlag(1, isa.Scope.SAME_KIND)]
    flags += [isa.CrossFlag(2, isa.Scope.GROUP if kinds[1:] else isa.Scope.SIBLINGS)] * 2
    flag = rng.choice(flags)
    for number in range(rng.randint(1, 2)):
        loops = {kind: author.loop(kind, number) for kind in kinds}
        between = {kind: author.handshake(kind, flag) if flag else [] for kind in kinds}
        if not flag and rng.random() < 0.2:
            between = {kind: [isa.Barrier(SCALAR, author.line()), *prologues[kind]] for kind in kinds}
        rounds, stride = rng.choice([4, 7]), rng.choice([0, 4096, 4096, 4096])
        apart, by_group = rng.choice([CORE_BYTES] * 4 + [0, 32]), rng.random() < 0.2
        for index, stream in enumerate(streams):
            primed, body = loops[stream.core.kind]
            stream.nodes += primed
            for part in range(2):
                start = (stream.core.group if by_group else index) * apart + part * rounds * stride
                bases, strides = (0, *(each.address + start for each in TENSORS)), (0, stride, stride, stride)
                if part:
                    starts = [tuple(at + turn * step for at, step in zip(bases, strides)) for turn in range(rounds)]
                    stream.nodes += [Call(body, (0,) * 4, each, author.line()) for each in starts]
                else:
                    stream.nodes.append(Repeat(body, (0,) * 4, bases, strides, rounds, author.line()))
                stream.nodes += between[stream.core.kind]
    if rng.random() < 0.6:
        _plant(rng, rng.choice(streams).nodes)
    polls = frozenset(("kernel.py", rng.randint(1, 60)) for _ in range(rng.choice([0, 0, 10])))
    blank = frozenset(each.address for each in TENSORS if rng.random() < 0.15)
    return Program(streams, TENSORS, auto_sync=rng.random() < 0.7, polls=polls, blank=blank)


def _plant(rng, nodes):
    """One late round lacks an instruction, or lies in another core's part or past the end."""
    at = rng.choice([index for index, node in enumerate(nodes) if type(node) is Call])
    call = nodes[at]
    if rng.random() < 0.5:
        kept = list(call.body.nodes)
        del kept[rng.randrange(len(kept))]
        nodes[at] = Call(Body(kept), call.parents, call.offsets, call.where)
    else:
        start = rng.choice([32, CORE_BYTES + 4096, TENSOR_BYTES - 64, -64])
        nodes[at] = Call(call.body, call.parents, (0, *(each.address + start for each in TENSORS)), call.where)
