"""Kernels launched from Python: their arguments, their cores, their own loads and stores, and folding."""

import linecache
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

import ascend_sim as sim
from ascend_sim import asc
from ascend_sim.cpp import block, folding
from ascend_sim.isa.instructions import Move
from ascend_sim.isa.program import straight_runs

SOURCE = Path(__file__).parent / "programs" / "library.cpp"
SHAPE = np.array((3, 5), np.dtype([("rows", "i4"), ("columns", "i8")], align=True))


@pytest.fixture(scope="module")
def kernels():
    return sim.load_kernels(SOURCE)


@pytest.fixture(autouse=True)
def simulation():
    with asc.simulate("A2") as simulation:
        yield simulation


@pytest.mark.parametrize("shape", [SHAPE, SHAPE[()], SHAPE.tobytes()])
def test_each_kind_of_argument_arrives(kernels, simulation, shape):
    out = np.zeros(8, np.float32)
    result = kernels.echo[1](out, None, shape, 200, flag=True, scale=0.5)
    assert out[:6].tolist() == [1, 3, 5, 200, 0.5, 1]
    assert simulation.results == [result]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"out": 5}, "echo: out is a pointer; give an array"),
        ({"shape": b"short"}, "shape is a struct of 16 B.*not '5 B'"),
        ({"small": 256}, "small is a uint8; give a whole number from 0 to 255, not 256"),
        ({"small": 1.5}, "small is a uint8"),
        ({"scale": "1"}, "scale is a float16; give a number"),
        ({"scael": 1}, "did you mean scale"),
    ],
)
def test_a_wrong_argument_is_named(kernels, change, words):
    good = {"out": np.zeros(8, np.float32), "absent": None, "shape": SHAPE, "small": 1, "scale": 1, "flag": False}
    with pytest.raises(sim.SimError, match=words):
        kernels.echo[1](**good | change)


def test_a_wrong_name_or_count_is_named(kernels):
    with pytest.raises(AttributeError, match="did you mean echo"):
        kernels.ecko  # noqa: B018
    with pytest.raises(sim.SimError, match=r"on_cube takes 1 arguments \(x\), and got 0"):
        kernels.on_cube[1]()


@pytest.mark.parametrize(
    ("name", "cores"),
    [
        ("on_cube", {"cube": 3}),
        ("on_vector", {"vector": 3}),
        ("on_both", {"cube": 3, "vector": 6}),
        ("late_cube", {"cube": 3, "vector": 6}),
        ("late_vector", {"cube": 3, "vector": 6}),
        ("only_late_cube", {"cube": 3}),
        ("one_to_one", {"cube": 3, "vector": 3}),
    ],
)
def test_a_kernel_gets_the_cores_that_it_has_work_for(kernels, name, cores):
    result = getattr(kernels, name)[3](np.zeros(256, np.float16))
    assert not result.findings
    assert Counter(str(each.kind) for each in result.program.cores) == cores


def test_an_endless_kernel_whose_calls_differ_stops_at_the_limit_and_its_line(kernels, monkeypatch):
    monkeypatch.setattr("ascend_sim.lang.recorder.MAX_BLOCK_STEPS", 2000)
    (finding,) = kernels.endless[2]().findings
    assert finding.code == "timeout" and "++value" in linecache.getline(finding.file, finding.line)
    assert not kernels.on_vector[1](np.zeros(256, np.float16)).failed


def test_an_endless_kernel_that_makes_no_call_is_stopped_long_before_the_timeout(monkeypatch):
    monkeypatch.setattr("ascend_sim.cpp.crashes._QUIET_SECONDS", 1)
    (finding,) = sim.load_kernels(SOURCE, timeout=30).spin[2](0).findings
    assert finding.code == "timeout" and "1 s with no call" in finding.message
    assert "at += step" in linecache.getline(finding.file, finding.line)


@pytest.mark.parametrize(("rounds", "words"), [(2000, None), (0, "polls here forever"), (10**9, "after 3,000 rounds")])
def test_a_loop_that_counts_is_told_from_one_that_polls_forever(kernels, monkeypatch, rounds, words):
    monkeypatch.setattr("ascend_sim.lang.polling.ENDLESS_ROUNDS", 300)
    findings = kernels.add_up[1](data := np.zeros(8, np.int32), rounds).findings
    assert words in findings[0].message if words else (findings, data[1]) == ([], 3 * rounds)


@pytest.mark.parametrize(
    ("which", "start", "row"),
    [(0, 8, np.arange(8, 16) ** 2), (1, 0, [-1] + [0] * 7), (1, 2040, [0] * 8), (2, 0, range(8, 0, -1))],
)
def test_a_constant_table_lies_in_global_memory(kernels, which, start, row):
    out = np.full((2, 16), 5, np.int32)
    assert not kernels.look_up[2](out, which, start).findings
    assert (out[:, :9] == [*row, row[1]]).all()


@pytest.mark.parametrize(("which", "start", "words"), [(0, 12, "of kSquares, which has 64"), (3, 0, "the host's")])
def test_a_table_has_its_own_bytes_and_the_hosts_arrays_are_none(kernels, which, start, words):
    (finding,) = kernels.look_up[1](np.zeros(16, np.int32), which, start).findings
    assert finding.code == "out_of_bounds" and words in finding.message


def test_a_barrier_needs_the_scheduler(kernels):
    (finding,) = kernels.unscheduled[2]().findings
    assert finding.code == "kernel_type" and "KERNEL_TYPE_MIX_AIV_1_0" in finding.message


def test_scalar_code_sees_what_a_copy_stored(kernels):
    data, seen = np.arange(1, 17, dtype=np.int32), np.zeros(16, np.int32)
    assert not kernels.reread[1](data, seen).failed
    assert seen[:2].tolist() == [3, 53]


def test_kernels_can_be_launched_again_after_a_crash(kernels):
    assert [each.code for each in kernels.crash[1](0).findings] == ["crash"]
    assert not kernels.on_vector[1](np.zeros(256, np.float16)).failed


def unrolled(result):
    def absolute(view, bases):
        return replace(view, address=view.address + bases[view.base], base=0)

    return [
        [
            replace(each, src=absolute(each.src, bases), dst=absolute(each.dst, bases)) if type(each) is Move else each
            for run, bases in straight_runs(stream.nodes)
            for each in run
        ]
        for stream in result.program.streams
    ]


@settings(max_examples=12, deadline=None, derandomize=True)
@given(st.integers(0, 2**32), st.integers(1, 400), st.integers(1, 2), st.booleans(), st.sampled_from([0, 0.02]))
def test_a_folded_recording_has_the_instructions_of_the_plain_one(kernels, seed, count, buffers, shuffled, rare):
    random = np.random.default_rng(seed)
    order = random.permutation if shuffled else np.arange
    work, peeks = random.random((2, count)) < rare
    plan = np.stack([order(count), order(count), 3 * work, peeks], axis=1).astype(np.int32)
    x = random.integers(-9, 9, (count, 64)).astype(np.float32)
    expected = np.where(work[:, None], 3 * x[plan[:, 0]], x[plan[:, 0]] + 1)
    expected += np.where(peeks[:, None], expected[:, :1], 0)
    results = []
    for shortest in (folding.SHORTEST, 1 << 30):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(folding, "SHORTEST", shortest), patch.setattr(block, "SHORTEST", shortest)
            patch.setattr(folding, "MAX_PATTERNS", 2)
            y = np.zeros((3, count, 64), np.float32)
            results.append(kernels.follow[3](x, y, plan, count, buffers, count))
        assert not results[-1].failed
        assert (y[:, plan[:, 1]] == expected).all()
    assert unrolled(results[0]) == unrolled(results[1])
    assert results[0].cycles == results[1].cycles


def test_a_regular_loop_is_recorded_once_however_long(kernels, simulation):
    simulation.numerics = simulation.hazards = False
    plan = np.zeros((30_000, 4), np.int32)
    plan[:, 0] = plan[:, 1] = np.arange(len(plan))
    x = np.empty((len(plan), 64), np.float32)
    program = kernels.follow[1](x, x.copy(), plan, len(plan), 2, len(plan)).program
    assert program.length > 300_000 and len(list(program.census())) < 5_000


def loops_over_ub(kernels, loops, apart):
    """The result, once its output is seen to be that of the same loops in Python."""
    x = np.random.default_rng(0).integers(0, 1 << 32, (2, 8192), np.uint32)
    expected = x.tolist()
    for own in expected:
        for to, left, right, step, count in loops:
            for at in range(count):
                own[to + at] = (own[left + at * step] + 3 * own[right + at]) % (1 << 32)
    result = kernels.scalar_loops[2](x, np.array(loops, np.int32), len(loops), apart)
    assert x.tolist() == expected and not result.failed
    return result


NEAR = st.sampled_from([0, 1, 2, 70, 100, 300, 301, 4000])


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.lists(st.tuples(NEAR, NEAR, NEAR, st.sampled_from([1, 1, 2]), st.integers(60, 200)), min_size=1, max_size=3))
def test_a_loop_over_ub_gives_the_values_and_cycles_of_its_accesses_one_by_one(kernels, loops):
    assert loops_over_ub(kernels, loops, False).cycles == loops_over_ub(kernels, loops, True).cycles


@pytest.mark.parametrize("loop", [(0, 0, 0, 1, 8192), (4000, 0, 2000, 1, 2000), (0, 1, 2, 1, 8000)])
def test_a_long_loop_over_ub_is_recorded_as_a_few_instructions(kernels, loop):
    assert loops_over_ub(kernels, [loop], False).program.length < 500
