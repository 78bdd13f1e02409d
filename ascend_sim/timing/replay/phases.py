"""A run cut into phases at its barriers over all cores, and each phase into waves."""

from collections import Counter
from collections.abc import Hashable, Iterator
from itertools import chain, pairwise, zip_longest
from typing import NamedTuple

from ascend_sim.hardware.units import ceil_div
from ascend_sim.isa.instructions import CrossWait, Scope
from ascend_sim.isa.program import Core
from ascend_sim.timing.cluster import Cluster
from ascend_sim.timing.lowering import CROSS_SET, CROSS_WAIT, SET, SET_AT_START, Job, Op, Routine
from ascend_sim.timing.replay.outlines import JobRound, Outline, Outlines
from ascend_sim.timing.workload import Workload

MIN_TRANSFERS_PER_WAVE = 48
"""On the mean core. A shorter wave would be mostly its overlap with the next."""
MIN_WAVES, MAX_WAVES = 32, 4096
MISS_LEVELS = 2
MAX_EXTRA_JOBS = 2
"""That one core may have over another. They come after the last wave."""


class Wave(NamedTuple):
    kind: Hashable
    """Equal for waves that run the same ops at the same costs on each core."""
    balanced: bool
    """It takes as many sets of each flag as it makes, so the run can do without it."""
    rounds: list[JobRound]
    operands: list[list[Outline]]
    """Of each core."""

    def miss_shares(self, fetched: Counter[Outline]) -> tuple[int, ...]:
        """Roughly how the wave's misses fall on the cores."""
        missed = [sum([fetched[each] for each in operands if each in fetched]) for operands in self.operands]
        most = max(missed) or 1
        return tuple([MISS_LEVELS * each // most for each in missed])


class Phase(NamedTuple):
    ends: dict[Core, int]
    """The number of each core's first job after it, which holds the barrier."""
    first_jobs: dict[Core, int]
    """The number of the first job with a transfer, for each core that has one."""
    transfers: int
    jobs_per_wave: int
    waves: int
    """0 if there are few, or if the cores at work do not all have a job in each."""
    longest: int
    """The most jobs of any core, from its first with a transfer to its last."""

    def job_numbers(self, core: Core, first_wave: int, waves: int = 1) -> range:
        first = self.first_jobs[core] + first_wave * self.jobs_per_wave
        return range(first, first + waves * self.jobs_per_wave)


def _is_barrier(op: Op) -> bool:
    return type(op.instruction) is CrossWait and op.instruction.flag.scope is Scope.EVERY


class FlagBalance:
    def __init__(self, workload: Workload) -> None:
        self._cluster = Cluster(workload)
        self.ops = {routine: Counter([op for op in routine.ops if op.uses_flag]) for routine in workload.ports}

    def surplus(self, cores: list[Core], routines: list[Routine]) -> Counter[Hashable]:
        """By flag, the sets less the waits. `routines` go round the cores, job after job."""
        surplus: Counter[Hashable] = Counter()
        for index, core in enumerate(cores):
            for routine, jobs in Counter(routines[index :: len(cores)]).items():
                for op, times in self.ops[routine].items():
                    crosses = op.kind in (CROSS_SET, CROSS_WAIT)
                    for flag in map(id, self._cluster.inboxes(core, op)) if crosses else [(index, op.flag)]:
                        surplus[flag] += jobs * times * (1 if op.kind in (SET, SET_AT_START, CROSS_SET) else -1)
        return surplus


class Phases:
    def __init__(self, workload: Workload) -> None:
        self._flags, self._outlines = FlagBalance(workload), Outlines(workload)
        self._balanced: dict[Hashable, bool] = {}
        self.jobs = {core: workload.jobs(core) for core in workload.streams}
        barriers = {routine for routine, ops in self._flags.ops.items() if any(map(_is_barrier, ops))}
        edges = [
            [-1, *(number for number, job in enumerate(jobs) if job.routine in barriers), len(jobs)]
            for jobs in self.jobs.values()
        ]
        alike = len(set(map(len, edges))) == 1
        self.all = [self._phase(*pair) for pair in pairwise(zip(*edges))] if alike else []

    def _phase(self, before: tuple[int, ...], after: tuple[int, ...]) -> Phase:
        first_jobs, lengths, transfers, others_idle = {}, [], 0, True
        for (core, jobs), start, end in zip(self.jobs.items(), before, after):
            if busy := [number for number in range(start + 1, end) if jobs[number].routine.addresses]:
                first_jobs[core] = busy[0]
                lengths.append(busy[-1] + 1 - busy[0])
                transfers += sum([len(jobs[number].routine.addresses) for number in busy])
            elif end - start > 2:
                others_idle = False
        shortest, longest = min(lengths, default=0), max(lengths, default=0)
        jobs_per_wave = max(
            ceil_div(MIN_TRANSFERS_PER_WAVE * sum(lengths), transfers or 1), ceil_div(shortest, MAX_WAVES), 1
        )
        waves = shortest // jobs_per_wave
        regular = waves >= MIN_WAVES and longest - shortest <= MAX_EXTRA_JOBS and others_idle
        return Phase(
            dict(zip(self.jobs, after)), first_jobs, transfers, jobs_per_wave, waves if regular else 0, longest
        )

    def _side_by_side(self, phase: Phase, first: int, last: int) -> Iterator[list[Job]]:
        jobs = (
            self.jobs[core][start + first : min(start + last, phase.ends[core])]
            for core, start in phase.first_jobs.items()
        )
        return ([job for job in each if job] for each in zip_longest(*jobs))

    def rest(self, phase: Phase) -> list[JobRound]:
        """The jobs after its last wave."""
        jobs = self._side_by_side(phase, phase.waves * phase.jobs_per_wave, phase.longest)
        return [Counter([outline for job in each for outline in self._outlines.of(job)]) for each in jobs]

    def wave(self, phase: Phase, number: int) -> Wave:
        routines, rounds = [], []
        operands: list[list[Outline]] = [[] for _ in phase.first_jobs]
        for jobs in self._side_by_side(phase, number * phase.jobs_per_wave, (number + 1) * phase.jobs_per_wave):
            outlines = [self._outlines.of(job) for job in jobs]
            routines += [job.routine for job in jobs]
            rounds.append(Counter(chain.from_iterable(outlines)))
            for own, more in zip(operands, outlines):
                own += more
        costs = [outline.port_cycles for own in operands for outline in own]
        if (balanced := self._balanced.get(key := (id(phase), *routines))) is None:
            balanced = self._balanced[key] = not any(self._flags.surplus(list(phase.first_jobs), routines).values())
        return Wave((*routines, *costs), balanced, rounds, operands)
