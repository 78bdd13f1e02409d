"""Stepping every instruction of every core, with one memory request per transfer."""

from collections.abc import Iterator

from simpy import Event

from ascend_sim.isa.program import Core
from ascend_sim.timing.cluster import Cluster, Lowered, Stuck
from ascend_sim.timing.costs import Transfer, read_latency
from ascend_sim.timing.lowering import WRITE, Op
from ascend_sim.timing.memory import Atom
from ascend_sim.timing.pipes import Batch, Channel, CorePipes
from ascend_sim.timing.records import LIMITS, Stamp, charge_path
from ascend_sim.timing.timeline import CoreRun, Tape, Timeline


class _SteppedCore:
    shared = True

    def __init__(self, cluster: Cluster, core: Core) -> None:
        self._cluster = cluster
        self._core = core
        self._memory = cluster.memory
        self.pipes = CorePipes(cluster.env, cluster.chip, self)
        cluster.env.process(self.pipes.issue(self._batches()))

    def _batches(self) -> Iterator[Batch | Event]:
        memory = self._memory
        for turn in self._cluster.turns(self._core):
            if isinstance(turn, Event):
                yield turn
                continue
            routine, bases = turn
            for ops, accesses in routine.pieces:
                yield ops, iter([memory.target(box, bases[base] + offset) for base, offset, box in accesses])

    def transfer(self, op: Op, target: tuple[Transfer, list[Atom]], start: float) -> tuple[float, float, int]:
        cost, atoms = target
        free = start + cost.port
        if op.kind == WRITE:
            done, limit = self._memory.write(atoms, cost, start)
            return (done, done + cost.latency, limit) if done > free else (free, free + cost.latency, op.pipe)
        missed, done, limit, fetched = self._memory.read((atoms,), cost, start)
        free += missed * cost.miss_cycles_per_byte
        free, limit = (done, limit) if done > free else (free, op.pipe)
        for atom in fetched:
            atom.arrival = free
        return free, free + read_latency(cost, free - start - cost.port, self._cluster.chip), limit

    def signal(self, op: Op, stamp: Stamp) -> None:
        self._cluster.signal(self._core, op, stamp)

    def incoming(self, op: Op) -> list[Channel]:
        return self._cluster.channels(self._core, op)

    def run(self) -> CoreRun:
        pipes = self.pipes
        busy = [lane.busy for lane in pipes.lanes]
        return CoreRun(pipes.end[0], busy, pipes.trailing, [(Tape(pipes.log), 0.0)].copy)


def step_everything(lowered: Lowered) -> Timeline:
    cluster = Cluster(lowered)
    seen: set[object] = set()
    for routine, bases in lowered.jobs():
        # A tile's operands recur with other partners, so each base is listed once.
        new = {base for base, address in enumerate(bases) if (routine, base, address) not in seen}
        seen.update((routine, base, bases[base]) for base in new)
        for piece in routine.pieces if new else ():
            for base, offset, box in piece.accesses:
                if base in new:
                    cluster.memory.target(box, bases[base] + offset)
    cluster.memory.seal()
    cores = {core: _SteppedCore(cluster, core) for core in lowered.requests}
    cluster.env.run()
    if not all(core.pipes.finished for core in cores.values()):
        raise Stuck
    shares = [0.0] * len(LIMITS)
    charge_path(max((core.pipes.end for core in cores.values()), key=lambda stamp: stamp[0]), shares)
    runs = {core: stepped.run() for core, stepped in cores.items()}
    return Timeline(lowered.program, lowered.chip, runs, shares, cluster.memory.traffic, exact=True)
