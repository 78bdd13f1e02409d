"""Leaving waves out of a very long run. Each takes the time of a sample: a wave like it that was booked.

The skip checks itself. Unless like waves take like times, the cores stay in step and DRAM does as foreseen, it is given
up and every transfer is booked.
"""

from collections import Counter
from collections.abc import Hashable
from functools import partial
from itertools import accumulate, chain, pairwise
from statistics import fmean, median

from ascend_sim.isa.program import Core
from ascend_sim.timing.lines import LineGroup, Regions
from ascend_sim.timing.lowering import Job
from ascend_sim.timing.memory import Memory, Traffic
from ascend_sim.timing.replay.outlines import JobRound, Passage, held_lines, pass_through, regions_of
from ascend_sim.timing.replay.phases import Phase, Phases, Wave
from ascend_sim.timing.replay.ports import Hooks, check_booked, run_ports
from ascend_sim.timing.replay.sampling import Sampling
from ascend_sim.timing.replay.slots import Booked, Slots, Stretch
from ascend_sim.timing.workload import Workload

MAX_BOOKED = 0.5
"""Of the transfers. With more, the skip would save too little."""
MAX_DOUBT = 0.005
"""The standard error of the skipped waves' time, as a share of the run's."""
MAX_DRIFT = 0.005
"""How far a core would get from the mean core at its booked pace, as a share of the run's time."""
MAX_WAVES_APART = 2
"""Between the first core and the last. Farther apart, they would not meet in the shortened run as in the whole."""
MAX_UNFORESEEN_DRAM = 0.03
MAX_WRITING_BACK = 0.1
"""As a share of the run's time. A gap leaves L2 in a rough order, which decides who waits for a dirty line."""
L2_FILLS = 2
"""Only the end of a gap shapes L2: the waves in which DRAM carries so many times its size."""
_AFTER_FIRST_WAVE = range(1, 1)
"""An empty gap, at which the count of DRAM's booked traffic starts."""


class _SkippingPhase:
    """A *gap* is a range of its waves that is left out."""

    def __init__(self, phase: Phase, waves: list[Wave], forecast: list[Passage], l2_bytes: int) -> None:
        self.phase, self._waves, self._forecast = phase, waves, [each.traffic for each in forecast]
        kinds: list[Hashable] = [(wave.kind, wave.miss_shares(each.fetched)) for wave, each in zip(waves, forecast)]
        self.sampling = Sampling(waves, kinds, [traffic.dram_bytes for traffic in self._forecast], phase.transfers)
        self.tails = {gap: self._tail(gap, l2_bytes) for gap in self.sampling.gaps}
        self.removed: dict[Core, int] = {}
        """Jobs that earlier phases have taken out of each core's list."""
        self._arrived: Counter[range] = Counter()
        self._lent: dict[range, list[LineGroup]] = {}
        self._dram_marks: list[int] = []
        """DRAM's booked traffic so far, after the first wave and at each gap."""
        self.ends: list[float] = []
        """When each booked wave is over, on the mean core."""
        self.took: list[float] = []
        self.offsets: list[float] = []
        """For each wave: how much later it stands in the phase than its source was booked."""
        self.waves_apart = self.drift = 0.0
        """The drift is in cycles from the mean core to the farthest, had the whole phase gone at the booked pace."""

    def _tail(self, gap: range, l2_bytes: int) -> list[JobRound]:
        first, carried = gap.stop, 0
        while first > gap.start and carried < L2_FILLS * l2_bytes:
            first -= 1
            bypassed = sum(
                cores * each.bypassed_bytes for one in self._waves[first].rounds for each, cores in one.items()
            )
            carried += self._forecast[first].dram_bytes - bypassed
        return [each for wave in self._waves[first : gap.stop] for each in wave.rounds]

    def before(self, gap: range) -> list[JobRound]:
        """What cores that are behind may still be reading when the first one reaches a gap."""
        return [each for wave in self._waves[max(0, gap.start - 2) : gap.start] for each in wave.rounds]

    def arrive(self, gap: range, memory: Memory, regions: Regions) -> None:
        """A core has made its last read before a gap. The first to do so takes L2 across it.

        Until the last has, what that evicted of the waves before stays on loan.
        """
        self._arrived[gap] += 1
        if self._arrived[gap] == 1:
            self._dram_marks.append(memory.traffic.dram_bytes)
        if gap and self._arrived[gap] == 1:
            recent = held_lines(self.before(gap), regions)
            pass_through(self.tails[gap], memory, regions)
            self._lent[gap] = memory.lend(recent)
        if gap and self._arrived[gap] == len(self.phase.first_jobs):
            memory.take_back(self._lent.pop(gap))

    def skipped_traffic(self) -> list[Traffic]:
        return [self._forecast[number] for gap in self.sampling.gaps for number in gap]

    def unforeseen_dram(self) -> float:
        """The share by which the booked waves' DRAM traffic missed the forecast."""
        gaps = (_AFTER_FIRST_WAVE, *self.sampling.gaps)
        foreseen = sum(
            each.dram_bytes for last, gap in pairwise(gaps) for each in self._forecast[last.stop : gap.start]
        )
        return abs(self._dram_marks[-1] - self._dram_marks[0] - foreseen) / (foreseen or 1)

    def visits(self, core: Core, place: int) -> range:
        """Of a booked wave, in the shortened run."""
        numbers = self.phase.job_numbers(core, place)
        return range(numbers.start - self.removed[core], numbers.stop - self.removed[core])

    def measure(self, cores: dict[Core, Slots]) -> None:
        """A wave is over on a core when its last transfer has landed."""
        own_ends = []
        for core in self.phase.first_jobs:
            slots, waves = cores[core], (self.visits(core, place) for place in range(self.sampling.booked))
            landed = ([time for number in wave for time in slots.landed(slots.visits[number])] for wave in waves)
            own_ends.append(list(accumulate((max(times, default=0.0) for times in landed), max)))
        self.ends = [fmean(each) for each in zip(*own_ends)]
        self.took = [end - before for before, end in pairwise([0.0, *self.ends])]
        sources = self.sampling.sources
        whole_ends = list(accumulate(self.took[source] for source in sources))
        self.offsets = [end - self.ends[source] for end, source in zip(whole_ends, sources)]
        self.waves_apart = max(max(each) - min(each) for each in zip(*own_ends)) / median(self.took[1:])
        spans = [each[-1] - each[0] for each in own_ends]
        self.drift = max(abs(span / fmean(spans) - 1) for span in spans) * (whole_ends[-1] - whole_ends[0])


def _forecast(workload: Workload, phases: Phases) -> tuple[list[_SkippingPhase], Regions]:
    """Follow L2 through the whole run in outline, and choose the waves to book. Also return the regions seen."""
    waves = [[phases.wave(phase, number) for number in range(phase.waves)] for phase in phases.all]
    rests = [phases.rest(phase) for phase in phases.all]
    regions = regions_of(chain(*(wave.rounds for some in waves for wave in some), *rests))
    memory, skipping = workload.new_memory(regions), []
    for phase, some, rest in zip(phases.all, waves, rests):
        if forecast := [pass_through(wave.rounds, memory, regions) for wave in some]:
            skipping.append(_SkippingPhase(phase, some, forecast, workload.chip.l2_bytes))
        pass_through(rest, memory, regions)
    return [each for each in skipping if each.sampling.booked <= MAX_BOOKED * each.phase.waves], regions


def _shorten(workload: Workload, phases: Phases, skipping: list[_SkippingPhase]) -> Workload:
    booked = {}
    for core, jobs in phases.jobs.items():
        kept: list[Job] = []
        taken = 0
        for each in skipping:
            each.removed[core] = taken - len(kept)
            for gap in each.sampling.gaps if core in each.phase.first_jobs else ():
                numbers = each.phase.job_numbers(core, gap.start, len(gap))
                kept += jobs[taken : numbers.start]
                taken = numbers.stop
        booked[core] = kept + jobs[taken:]
    return workload.with_jobs(booked)


def _hooks(shorter: Workload, skipping: list[_SkippingPhase], memory: Memory, regions: Regions) -> dict[Core, Hooks]:
    hooks: dict[Core, Hooks] = {core: {} for core in shorter.streams}
    for each in skipping:
        for core in each.phase.first_jobs:
            jobs = shorter.jobs(core)
            for gap in (_AFTER_FIRST_WAVE, *each.sampling.gaps):
                end = each.visits(core, each.sampling.sources[gap.start - 1]).stop
                last = next(number for number in reversed(range(end)) if jobs[number].routine.addresses)
                port = max(shorter.ports[jobs[last].routine])  # reads have the higher numbers
                hooks[core].setdefault((last, port), []).append(partial(each.arrive, gap, memory, regions))
    return hooks


def _stretches(core: Core, visits: int, skipping: list[_SkippingPhase]) -> list[Stretch]:
    stretches, done, added = [], 0, 0.0
    for each in skipping:
        if core in each.phase.first_jobs:
            waves = [each.visits(core, source) for source in each.sampling.sources]
            stretches.append(Stretch(range(done, waves[0].start), added))
            stretches += [Stretch(wave, added + offset) for wave, offset in zip(waves, each.offsets)]
            done, added = waves[-1].stop, added + each.offsets[-1]
        elif (barrier := each.phase.ends[core] - each.removed[core]) < visits:
            stretches.append(Stretch(range(done, barrier), added, waits_after=each.offsets[-1]))
            done, added = barrier, added + each.offsets[-1]
    return [*stretches, Stretch(range(done, visits), added)]


def run_skipping(workload: Workload, max_derived_ops: float) -> Booked | None:
    """None if too few waves are alike, or if the skip fails its checks."""
    if any(len(streams) > 1 for streams in workload.streams.values()):  # the order of their jobs depends on the times
        return None
    traffic = workload.traffic()
    if traffic.written - workload.chip.l2_bytes > traffic.read / 4:  # it would write back too much
        return None
    phases = Phases(workload)
    if sum(phase.transfers for phase in phases.all if phase.waves) <= MAX_BOOKED * workload.transfers:
        return None
    skipping, outline = _forecast(workload, phases)
    shorter = _shorten(workload, phases, skipping)
    if shorter.transfers > MAX_BOOKED * workload.transfers:
        return None
    check_booked(shorter)
    regions = regions_of(
        one for each in skipping for gap, tail in each.tails.items() for one in (*each.before(gap), *tail)
    )
    if any(tensor.warm for tensor in workload.program.allocations):  # all of a warm tensor competes for L2
        regions |= {region: [] for region in outline if workload.program.allocation_at(region[0]).warm}
    del outline
    memory = shorter.place(regions)
    booked = run_ports(shorter, max_derived_ops, memory, _hooks(shorter, skipping, memory, regions))
    cores = dict(zip(shorter.streams, booked))
    for each in skipping:
        each.measure(cores)
    added = sum(each.offsets[-1] for each in skipping)
    cycles = max(core.values[-1] for core in booked) + added
    doubt, drift = sum(each.sampling.doubt(each.took) for each in skipping), sum(each.drift for each in skipping)
    unforeseen = max(each.unforeseen_dram() for each in skipping)
    if doubt > MAX_DOUBT * cycles or drift > MAX_DRIFT * cycles or unforeseen > MAX_UNFORESEEN_DRAM:
        return None
    if any(each.waves_apart > MAX_WAVES_APART for each in skipping):
        return None
    memory.add_skipped(added, [one for each in skipping for one in each.skipped_traffic()])
    dram_can_carry = cycles * workload.chip.dram_bytes_per_cycle
    if memory.traffic.dram_bytes > dram_can_carry or memory.traffic.dram_written > MAX_WRITING_BACK * dram_can_carry:
        return None
    repeated = [
        (each.ends[place - 1], each.ends[place], times)
        for each in skipping
        for place, times in sorted(Counter(each.sampling.sources).items())
        if times > 1
    ]
    stretches = [_stretches(core, len(slots.visits), skipping) for core, slots in cores.items()]
    return Booked(booked, stretches, repeated, memory, 1 - shorter.transfers / workload.transfers)
