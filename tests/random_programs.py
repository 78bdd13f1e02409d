"""Random programs that use every kind of op, on random chips. They need not compute anything."""

from ascend_sim.hardware.catalog import load_chip
from ascend_sim.hardware.dtypes import FLOAT16, FLOAT32
from ascend_sim.hardware.units import CoreKind, Pipe, Space
from ascend_sim.isa import instructions as isa
from ascend_sim.isa.program import Allocation, Body, Call, Core, CoreStream, Program, Repeat
from ascend_sim.isa.view import View

HERE = __file__, 1
TENSOR = Allocation("x", 1 << 20, 1 << 26, FLOAT16)
ROUTES = [
    (Space.GM, Space.L1),
    (Space.GM, Space.UB),
    (Space.L1, Space.L0A),
    (Space.L0C, Space.GM),
    (Space.UB, Space.GM),
    (Space.L1, Space.L0B),
    (Space.UB, Space.UB),
]


def random_chip(rng):
    changes = {
        "queue_depth": rng.choice([1, 2, 3, 8, 32]),
        "issue_cycles": rng.choice([0, 1, 1, 5]),
        "flag_cycles": rng.choice([0, 7, 40]),
        "cross_core_cycles": rng.choice([1, 240]),
        "l2_bytes": rng.choice([0, 1 << 16, 1 << 20, 1 << 27]),
        "dram_gbps": rng.choice([20, 200, 1600]),
        "l2_slices": rng.choice([1, 24]),
    }
    return load_chip({"extends": rng.choice(["A2", "950"]), **changes})


def _move(rng, chip, source, target):
    rows, cols = rng.choice([1, 16, 64]), rng.choice([16, 40, 256])
    address, bypass = rng.choice([0, 2, 512, 4096]), rng.random() < 0.1
    src, dst = (
        View(space, address, FLOAT16, rows, cols, 256, base=1, bypass_l2=bypass)
        if space is Space.GM
        else View(space, 0, FLOAT16, rows, cols, cols)
        for space in (source, target)
    )
    return isa.Move(chip.routes[source, target][0], dst, src, HERE)


def _mmad(rng):
    m, n, k = (rng.choice([16, 64, 128]) for _ in "mnk")
    c = View(Space.L0C, 0, FLOAT32, m, n, n)
    return isa.Mmad(Pipe.CUBE, c, View(Space.L0A, 0, FLOAT16, m, k, k), View(Space.L0B, 0, FLOAT16, n, k, k), HERE)


def _vector(rng):
    dst, *sources = (View(Space.UB, rng.choice([0, 256, 65536]), FLOAT32, 1, 1024, 1024) for _ in range(3))
    return isa.Vector(Pipe.VECTOR, "add", dst, tuple(sources), HERE)


def _loop(rng, chip, cross_flags):
    """What comes before a loop, and its body. No wait comes before its set."""
    parts = [
        rng.choice(
            [
                [_move(rng, chip, *rng.choice(ROUTES))],
                [_move(rng, chip, *rng.choice(ROUTES))],
                [_mmad(rng)],
                [_vector(rng)],
                [isa.ScalarWork(Pipe.SCALAR, "access", HERE, rng.choice([1, 30]))],
                [isa.Barrier(rng.choice(list(Pipe)), HERE)] if rng.random() < 0.4 else [],
            ]
        )
        for _ in range(rng.randint(1, 25))
    ]
    before = []

    def insert(first, second):
        for part, at in zip((second, first), sorted((rng.randint(0, len(parts)) for _ in "ab"), reverse=True)):
            parts.insert(at, part)

    for number in range(rng.randint(0, 8)):
        flag = isa.Flag(*rng.sample(list(Pipe), 2), number)
        sets, waits = [isa.SetFlag(flag.source, flag, HERE)], [isa.WaitFlag(flag.target, flag, HERE)]
        before += sets * (buffers := rng.choice([0, 0, 1, 2, 4]))
        insert(*((waits, sets) if buffers else (sets, waits)))
    if rng.random() < 0.4:
        there, back = (
            isa.Flag(*pipes, 0, isa.FlagKind.UNIT) for pipes in ((Pipe.CUBE, Pipe.FIXPIPE), (Pipe.FIXPIPE, Pipe.CUBE))
        )
        store = [_move(rng, chip, Space.L0C, Space.GM), isa.SetFlag(Pipe.FIXPIPE, back, HERE)]
        before.append(store[1])
        multiply = [isa.WaitFlag(Pipe.CUBE, back, HERE), _mmad(rng), isa.SetFlag(Pipe.CUBE, there, HERE)]
        insert(multiply, [isa.WaitFlag(Pipe.FIXPIPE, there, HERE), *store])
    # Every core sets all its flags before it waits for any, so none can hang.
    signals = [isa.CrossSet(rng.choice(list(Pipe)), flag, HERE) for flag in cross_flags]
    insert(signals, [isa.CrossWait(pipe, flag, HERE) for flag, pipe in cross_flags.items()])
    return before, Body([each for part in parts for each in part])


def random_program(rng, chip):
    cores = [Core(CoreKind.CUBE, group) for group in range(rng.randint(1, 3))]
    cores += [Core(CoreKind.VECTOR, core.group, sub) for core in cores for sub in (0, 1)]
    program = Program([CoreStream(core) for core in cores], [TENSOR])
    scopes = rng.sample([isa.Scope.GROUP, isa.Scope.EVERY, isa.Scope.SAME_KIND], rng.choice([0, 0, 1, 2]))
    cross_flags = {isa.CrossFlag(number, scope): rng.choice(list(Pipe)) for number, scope in enumerate(scopes)}
    for _ in range(rng.randint(1, 3)):
        rounds, loops = rng.choice([1, 3, 40]), [_loop(rng, chip, cross_flags) for _ in range(2)]
        for stream in program.streams:
            before, body = rng.choice(loops)
            start, stride = TENSOR.address + rng.choice([0, 1 << 16, 1 << 22]), rng.choice([0, 64, 1 << 15])
            stream.nodes += before
            if rng.random() < 0.5:
                stream.nodes.append(Repeat(body, (0, 0), (0, start), (0, stride), rounds, HERE))
            else:
                stream.nodes += [Call(body, (0, 0), (0, start + index * stride), HERE) for index in range(rounds)]
    return program
