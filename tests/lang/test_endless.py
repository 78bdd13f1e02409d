"""A kernel that never ends is stopped at its line."""

import itertools
import linecache

import pytest

from ascend_sim import asc
from lang.harness import POS, attempt, run

LIMIT = 500


@pytest.fixture(autouse=True)
def low_limit(monkeypatch):
    monkeypatch.setattr("ascend_sim.lang.recorder.MAX_BLOCK_STEPS", LIMIT)


def local():
    asc.duplicate(tensor := asc.LocalTensor(asc.float32, POS.VECCALC, 0, 64), 0.0, 64)
    return tensor


@asc.template
def scale(tensor, by):
    asc.muls(tensor, tensor, by, 64)  # here


def calls():
    tensor = local()
    for _ in itertools.count():
        asc.adds(tensor, tensor, 1.0, 64)  # here


def spins():
    index = 0
    while index < 10:  # here
        pass


def inside_a_rolled_loop():
    for _ in asc.repeat(2):
        for _ in itertools.count():
            asc.pipe_barrier(asc.PipeID.PIPE_ALL)  # here


def new_templates():
    tensor = local()
    for factor in itertools.count():
        scale(tensor, factor)  # here


@pytest.mark.parametrize("kernel", [calls, spins, inside_a_rolled_loop, new_templates])
def test_it_stops_at_the_loop(kernel):
    result = attempt(kernel, blocks=2)
    (finding,) = result.findings
    assert (finding.code, result.timeline) == ("timeout", None) and f"after {LIMIT}" in finding.message
    assert linecache.getline(finding.file, finding.line).endswith("# here\n")


def test_the_limit_is_for_each_block_and_counts_a_rolled_loop_once():
    def kernel():
        tensor, index = local(), 0
        while index < LIMIT - 10:
            asc.adds(tensor, tensor, 1.0, 64)
            index += 1
        for _ in asc.repeat(2 * LIMIT):
            asc.pipe_barrier(asc.PipeID.PIPE_V)

    assert run(kernel, blocks=3).time_us > 0
