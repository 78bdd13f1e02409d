"""Which waves of a phase to book, so that every kind is timed, and which booked wave stands in for each other."""

from collections import Counter, defaultdict
from collections.abc import Hashable
from itertools import accumulate, cycle, groupby
from math import dist
from statistics import fmean

from ascend_sim.timing.replay.phases import Wave

ALIKE_DRAM_BYTES = 1.02
"""The ratio within which two waves' DRAM traffic counts as the same."""
MIN_SAMPLES, WAVES_PER_SAMPLE, SAMPLED_TRANSFERS = 2, 16, 500_000
"""Of like waves, at least two are timed, and one in sixteen until the samples hold so many transfers."""
MIN_IN_A_ROW, MAX_GAPS = 4, 12
"""Samples are taken in rows, long enough that a phase of like waves has no more gaps than this."""
END_WAVES = 2
"""At each end of a phase. Like the wave on each side of a gap, they are booked but are no samples."""


def _labels(kinds: list[Hashable], dram_bytes: list[int]) -> list[int]:
    """Waves of one kind and with about the same DRAM traffic share a label."""
    by_kind: defaultdict[Hashable, list[int]] = defaultdict(list)
    for number in sorted(range(len(kinds)), key=dram_bytes.__getitem__):
        by_kind[kinds[number]].append(number)
    labels = [0] * len(kinds)
    for numbers in by_kind.values():
        label = numbers[0]
        for number in numbers:
            if dram_bytes[number] > dram_bytes[label] * ALIKE_DRAM_BYTES:
                label = number
            labels[number] = label
    return labels


def _booked(waves: list[Wave], labels: list[int], per_sample: int) -> list[bool]:
    inner = range(END_WAVES, len(waves) - END_WAVES)
    booked = [not wave.balanced or number not in inner for number, wave in enumerate(waves)]
    row = max(MIN_IN_A_ROW, len(waves) // (per_sample * MAX_GAPS))
    seen: Counter[int] = Counter()
    sampled: Counter[int] = Counter()
    until = 0
    for number in inner:
        label = labels[number]
        seen[label] += 1
        if number >= until and sampled[label] < max(MIN_SAMPLES, seen[label] / per_sample):
            until = number + (1 if booked[number - 2] and booked[number - 1] else row)
        if number < until:
            sampled[label] += 1
            booked[number - 1 : number + 2] = True, True, True
    return booked


class Sampling:
    """A booked wave goes by its place among the booked ones."""

    def __init__(self, waves: list[Wave], kinds: list[Hashable], dram_bytes: list[int], transfers: int) -> None:
        labels = _labels(kinds, dram_bytes)
        booked = _booked(waves, labels, max(WAVES_PER_SAMPLE, transfers // SAMPLED_TRANSFERS))
        groups = (list(group) for kept, group in groupby(range(len(waves)), key=booked.__getitem__) if not kept)
        self.gaps = [range(group[0], group[-1] + 1) for group in groups]
        self.booked = sum(booked)
        places = [count - 1 for count in accumulate(booked)]
        self._samples: defaultdict[int, list[int]] = defaultdict(list)
        for number in range(END_WAVES, len(waves) - END_WAVES):
            if all(booked[number - 1 : number + 2]):
                self._samples[labels[number]].append(places[number])
        self._skipped = Counter(label for label, kept in zip(labels, booked) if not kept)
        turns = {label: cycle(samples) for label, samples in self._samples.items()}
        self.sources = [place if kept else next(turns[label]) for place, kept, label in zip(places, booked, labels)]
        """For each wave, the booked one that gives its time."""

    def doubt(self, took: list[float]) -> float:
        """The standard error of the skipped waves' cycles. Labels add up, since their errors may have one cause."""
        doubt = 0.0
        for label, skipped in self._skipped.items():
            times = [took[place] for place in self._samples[label]]
            doubt += skipped * dist(times, [fmean(times)] * len(times)) / (len(times) * (len(times) - 1)) ** 0.5
        return doubt
