"""Scalar's data cache: each fault beside its mended twin."""

import numpy as np
import pytest

from ascend_sim import asc
from ascend_sim.lang.values import read_values, write_value
from hazards.kernels import Event, Pos, codes, local, order, run, source_of, tensor

LINE, ENTIRE = asc.CacheLine.SINGLE_CACHE_LINE, asc.CacheLine.ENTIRE_DATA_CACHE
all_vectors = asc.jit(kernel_type="MIX_AIV_1_0")


def clean(where, how):
    if how is not None:
        asc.data_cache_clean_and_invalid(entire_type=how, dst=where)


def words():
    return np.zeros(256, np.int32)


@asc.jit
def counts(out, apart, via):
    write_value(tensor(out)[apart * asc.get_block_idx() :].nd(1, 1), 7, via)


@pytest.mark.parametrize("via", ["tensor", "pointer"])
def test_cores_that_store_into_one_line_race(via):
    (race,) = run(counts, words(), 1, via, blocks=4).findings
    assert (race.code, race.severity) == ("race", "error")
    assert race.message.startswith("two stores into one cache line, bytes 0 to 64 of out")
    assert race.message.endswith("(3 times on 3 cores)")
    assert codes(run(counts, words(), 15, via, blocks=2)) == ["race"]
    assert codes(run(counts, words(), 16, via, blocks=4)) == []


def test_stores_past_the_cache_may_share_a_line():
    assert codes(run(counts, words(), 1, "uncached", blocks=4)) == []


@all_vectors
def in_turn(out, cleans, peeks):
    out, block = tensor(out), asc.get_block_idx()
    if peeks and block == 1:
        out.get_value(2)
    for turn in range(2):
        if turn == block:
            out.set_value(block, 7)
            clean(out, cleans)
        asc.sync_all()


@pytest.mark.parametrize(
    ("cleans", "peeks", "found"),
    [(None, False, ["race"]), (LINE, False, []), (ENTIRE, False, []), (LINE, True, ["race"])],
)
def test_a_line_passes_to_another_core_only_from_a_cleaning_to_a_fresh_fill(cleans, peeks, found):
    assert codes(run(in_turn, words(), cleans, peeks, blocks=2)) == found


@all_vectors
def hands_over(x, writer_cleans, reader_cleans, via="tensor"):
    x, block = tensor(x), asc.get_block_idx()
    x.get_value(0)
    asc.sync_all()
    if block == 0:
        x.set_value(0, 7)
        clean(x, writer_cleans)
    asc.sync_all()
    if block == 1:
        clean(x, reader_cleans)
        read_values(x.nd(1, 1), "get_value", via)


def test_a_value_is_seen_once_its_writer_and_its_reader_have_both_cleaned():
    (kept,) = run(hands_over, words(), None, LINE, blocks=2).findings
    assert kept.message.startswith("stale read of bytes 0 to 4 of x") and "may still lie in its" in kept.message
    (old,) = run(hands_over, words(), LINE, None, blocks=2).findings
    assert "from its data cache" in old.message and source_of(old).startswith("read_values")
    assert codes(run(hands_over, words(), LINE, LINE, blocks=2)) == []
    assert codes(run(hands_over, words(), LINE, None, "uncached", blocks=2)) == []


@asc.jit
def around_a_copy(x, first, copied_at, cleaned_at):
    x, buffer = tensor(x), local(asc.int32, Pos.VECOUT)
    x.get_value(0) if first == "read" else x.set_value(0, 7)
    clean(x[cleaned_at:], LINE)
    asc.duplicate(buffer, 1, 8)
    order(Event.V_MTE3)
    asc.data_copy(x[copied_at:], buffer, 8)
    x.get_value(copied_at)


@pytest.mark.parametrize(("first", "fault"), [("read", "stale read"), ("write", "two stores into one cache line")])
def test_a_copy_goes_past_its_own_cores_cache(first, fault):
    assert run(around_a_copy, words(), first, 8, 16).findings[0].message.startswith(fault)
    assert codes(run(around_a_copy, words(), first, 8, 0)) == []
    assert codes(run(around_a_copy, words(), first, 16, 32)) == []


@asc.jit
def loads_what_it_set(x, cleans):
    x = tensor(x)
    x.set_value(0, 7)
    clean(x, cleans)
    order(Event.S_MTE2)
    asc.data_copy(local(asc.int32, Pos.VECIN), x, 8)


def test_a_load_misses_what_scalar_has_not_written_back():
    assert codes(run(loads_what_it_set, words(), None)) == ["race"]
    assert codes(run(loads_what_it_set, words(), LINE)) == []
