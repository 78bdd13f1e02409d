"""Attention against an oracle that goes query by query, and under the hazard checker."""

from collections import Counter

import ml_dtypes
import numpy as np
import pytest
from hypothesis import Phase, given, reject, settings
from hypothesis import strategies as st

import ascend_sim as sim
from ascend_sim.hardware.units import Space
from ascend_sim.operators.attention.handoff import MASK_MARGIN
from ascend_sim.runner.run import launch
from ascend_sim.runner.traffic import traffic_by_path
from strategies import seeded

EDGES = [1, 2, 7, 16, 17, 63, 127, 128, 129, 200, 257]
DIMS = [(128, 128), (64, 64), (40, 72), (192, 128), (256, 256), (576, 512)]
PLAIN = {"op": "attention", "q_len": 256, "heads": 4, "head_dim": 128}


def oracle(q, k, v, causal=False, scale=None):
    """Of one sequence, as (heads, tokens, dim)."""
    q, k, v = (np.asarray(each, np.float64) for each in (q, k, v))
    out = np.empty((*q.shape[:2], v.shape[2]))
    for head, token in np.ndindex(q.shape[:2]):
        own, seen = head * len(k) // len(q), k.shape[1] - (q.shape[1] - 1 - token) * causal
        scores = k[own, :seen] @ q[head, token] * (q.shape[2] ** -0.5 if scale is None else scale)
        weights = np.exp(scores - scores.max())
        out[head, token] = weights @ v[own, :seen] / weights.sum()
    return out


def draw_arrays(*shapes, dtype=np.float16):
    rng = np.random.default_rng(1)
    return [rng.standard_normal(shape).astype(dtype) for shape in shapes]


@st.composite
def schedules(draw, chip):
    choices = {
        "block_q": [16, 48, 64, 128],
        "block_kv": [48, 64, 128, 256, 512],
        "stack_heads": ["short", "always"],
        "trim_diagonal": [False, True],
        "pipeline_depth": [0, 1, 2, 3, 4],
        "drain": [False, True],
        "kv_stages": [1, 2, 3, 4],
        "handoff": ["gm", "ub"] if chip in ("350", "950") else ["gm"],
        "bypass_l2": [False, True],
    }
    dealings = [{"dealing": each} for each in ("round_robin", "ranges", "snake")] + [{"split_kv": True}] * 2
    chosen = draw(st.fixed_dictionaries({}, optional={key: st.sampled_from(each) for key, each in choices.items()}))
    return chosen | draw(st.sampled_from([{}, *dealings])) | {"used_core_num": draw(st.sampled_from([1, 2, 3, 5]))}


@st.composite
def calls(draw):
    chip, (dim, v_dim) = draw(st.sampled_from(["A2", "A3", "350", "950"])), draw(st.sampled_from(DIMS))
    kv_heads, group = draw(st.sampled_from([(1, 1), (2, 1), (1, 4), (2, 3), (1, 20)]))
    causal, dtype = draw(st.booleans()), draw(st.sampled_from([np.float16, ml_dtypes.bfloat16]))
    q_lens = draw(st.lists(st.sampled_from([each for each in EDGES if each * group < 400]), min_size=1, max_size=3))
    kv_lens = [draw(st.sampled_from([*EDGES, 640, 1100])) + (each - 1) * causal for each in q_lens]
    q = draw_arrays(*((kv_heads * group, each, dim) for each in q_lens), dtype=dtype)
    both = draw_arrays(*((kv_heads, each, dim + v_dim) for each in kv_lens), dtype=dtype)
    k = [each[..., v_dim:] for each in both]
    v = [each[..., :v_dim] for each in (k if dim == 576 else both)]
    keys = {"chip": chip, "causal": causal, "page_size": draw(st.sampled_from([None, None, 16, 128]))}
    return q, k, v, keys | {"schedule": draw(schedules(chip)), "scale": draw(st.sampled_from([None, 0.2]))}


@settings(seeded(30), phases=[Phase.generate])  # shrinking would take minutes
@given(calls())
def test_every_schedule_matches_the_oracle_and_is_free_of_hazards(call):
    q, k, v, keys = call
    try:
        result = sim.attention(q, k, v, **keys)
    except sim.SimError as refusal:
        assert str(refusal).startswith(("schedule: L1 needs", "schedule: UB needs"))
        reject()
    unit = float(ml_dtypes.finfo(q[0].dtype).eps)
    for got, one_q, one_k, one_v in zip(result.output, q, k, v, strict=True):
        expected, spread = (oracle(one_q, one_k, each, keys["causal"], keys["scale"]) for each in (one_v, abs(one_v)))
        assert (abs(got.astype(np.float64) - expected) <= 1.1 * unit * spread + 1e-6).all()
    assert result.findings == []
    assert launch(result.program, result.hardware, "", hazards=True).findings == []


@pytest.mark.parametrize("chip", ["A2", "950"])
def test_one_program_gives_the_time_and_the_numbers(chip):
    scenario = PLAIN | {"chip": chip, "q_len": [300, 1], "kv_len": [700, 1500], "kv_heads": 2, "causal": True}
    timed, checked = sim.run(scenario), sim.run(scenario, check=True, exact=True)
    assert checked.check.passed and 0 < checked.check.max_abs_error < 0.01
    assert timed.cycles == checked.cycles == sim.run(scenario | {"schedule": timed.schedule}).cycles


def test_the_check_fails_when_one_key_too_many_is_seen(monkeypatch):
    monkeypatch.setattr("ascend_sim.operators.attention.arrays.MASK_MARGIN", MASK_MARGIN + 1)
    assert not sim.run(PLAIN | {"causal": True}, check=True).check.passed


def test_scores_go_through_global_memory_on_a2_and_through_ub_on_950():
    rows, keys = 4 * 256, 256
    out, scores, step_o = rows * 128 * 2, rows * keys, rows * 128 * 4
    assert sim.run(PLAIN, chip="A2").timeline.traffic.written == out + 6 * scores + step_o
    on_950 = sim.run(PLAIN, chip="950")
    assert (on_950.timeline.traffic.written, on_950.workspace_size) == (out, 0)
    assert traffic_by_path(on_950.program)[Space.UB, Space.L1].size_bytes == 2 * scores


def test_a_causal_mask_leaves_out_the_blocks_above_the_diagonal():
    prompt = PLAIN | {"q_len": 1024, "schedule": {"trim_diagonal": True}}
    changes = [{}, {"causal": True}, {"causal": True, "schedule": {"trim_diagonal": False, "block_kv": 512}}]
    full, causal, by_steps = (sim.run(prompt | each).macs["float16"] for each in changes)
    assert full == 4 * 1024 * 1024 * 2 * 128
    assert (causal, by_steps) == (full * 36 // 64, full * 3 // 4)


def test_the_heads_of_a_group_read_their_keys_once_and_a_page_is_one_copy():
    decode = PLAIN | {"q_len": 1, "kv_len": 512, "heads": 16, "kv_heads": 2, "chip": "950"}
    whole, paged = (
        traffic_by_path(sim.run(decode | {"page_size": each}).program)[Space.GM, Space.L1] for each in (None, 32)
    )
    assert whole.size_bytes == paged.size_bytes == (16 + 2 * 2 * 512) * 128 * 2
    assert (whole.transfers, paged.transfers) == (2 + 2 * 2 * 4, 2 + 2 * 2 * 16)


def test_the_library_splits_a_long_decode_that_would_leave_cores_idle():
    decode = PLAIN | {"q_len": 1, "kv_len": 16384, "heads": 8, "kv_heads": 2}
    split, whole = sim.run(decode), sim.run(decode | {"schedule": {"split_kv": False}})
    assert (split.breakdown.load.cores_used, whole.breakdown.load.cores_used) == (24, 2)
    assert split.time_us < whole.time_us / 3


def test_the_library_evens_out_a_last_round_of_few_tasks():
    decode = PLAIN | {"q_len": 1, "kv_len": 2048, "batch": 2}
    assert [sim.run(decode | {"heads": each}).schedule["split_kv"] for each in (16, 24)] == [True, False]


def test_scalar_pays_for_the_start_and_for_each_task_step_and_masked_step():
    # Two heads of 640 tokens are ten tasks, of which the last two have a second step. Each task's last is masked.
    schedule = {"used_core_num": 1, "block_q": 128, "block_kv": 512}
    result = sim.run(PLAIN | {"q_len": 640, "heads": 2, "causal": True, "schedule": schedule})
    counts = Counter()
    for instruction, times in result.program.census():
        counts[getattr(instruction, "task", None)] += times
    found = [counts[f"attention_{task}"] for task in ("start", "task", "step", "mask")]
    assert found == [3, 3 * 10, 3 * 12, 2 * 10]


def test_keys_and_values_are_warm_only_if_l2_holds_them_all():
    decode = PLAIN | {"q_len": 1, "kv_len": 1024, "cache": "warm"}
    size = 2 * 4 * 1024 * 128 * 2
    roomy, short = (sim.run(decode, chip={"extends": "A2", "l2_bytes": each}) for each in (2 * size, size * 7 // 8))
    assert roomy.timeline.traffic.dram_read == 0 and short.timeline.traffic.dram_read >= size


def test_mla_on_950_keeps_its_wide_product_in_ub():
    mla = {"q_len": 1, "kv_len": 500, "heads": 128, "kv_heads": 1, "head_dim": 576, "v_head_dim": 512}
    result = sim.run(PLAIN | mla, chip="950", check=True)
    assert result.check.passed and result.workspace_size == 0
    assert launch(result.program, result.hardware, "", hazards=True).findings == []


def test_a_block_of_queries_that_was_left_open_shrinks_to_fit():
    for changes in ({"chip": {"extends": "A2", "l0c_bytes": 65536}}, {"chip": "950", "schedule": {"block_kv": 256}}):
        result = sim.run(PLAIN | changes, check=True)
        assert result.check.passed and result.schedule["block_q"] == 64


def test_the_running_output_of_wide_heads_is_free_of_races_when_the_rows_are_cut_anew():
    scenario = PLAIN | {"q_len": 50, "kv_len": 600, "heads": 3, "kv_heads": 1, "head_dim": 576, "v_head_dim": 512}
    result = sim.run(scenario | {"schedule": {"used_core_num": 1}}, check=True)
    assert result.check.passed and "running O" in [each.name for each in result.program.allocations]
    assert launch(result.program, result.hardware, "", hazards=True).findings == []


def test_arrays_come_back_in_the_layout_that_they_came_in():
    q, k, v = draw_arrays((2, 4, 9, 32), (2, 2, 20, 32), (2, 2, 20, 48))
    expected = np.stack([oracle(*each) for each in zip(q, k, v)])
    swapped = [each.swapaxes(1, 2) for each in (q, k, v)]
    for got, wanted in (
        (sim.attention(q, k, v), expected),
        (sim.attention(*swapped, layout="BSND"), expected.swapaxes(1, 2)),
        (sim.attention(q[1], k[1], v[1]), expected[1]),
        (sim.attention(q[0, 0].astype(float), k[0, 0], v[0, 0], dtype="float16"), expected[0, 0]),
    ):
        np.testing.assert_allclose(got.output, wanted, atol=2e-3)
        assert got.output.dtype == np.float16


def test_mla_reads_v_out_of_k():
    q, k = draw_arrays((1, 16, 1, 576), (1, 1, 200, 576))
    result = sim.attention(q, k)
    np.testing.assert_allclose(result.output[0], oracle(q[0], k[0], k[0, ..., :512]), atol=2e-3)
    assert "v" not in [each.name for each in result.program.allocations]
    with pytest.raises(sim.SimError, match="V is part of K"):
        sim.attention(q, k, k[..., 64:])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"chip": "310P"}, "op: attention needs cube and vector cores that signal each other"),
        ({"dtype": "int8"}, "dtype: attention does not take int8"),
        ({"kv_heads": 3}, "kv_heads: 3 does not divide the 4 heads"),
        ({"kv_len": 100, "causal": True}, "the first of 256 queries sees none of 100 keys"),
        ({"kv_len": [1, 2], "batch": 3}, "kv_len: it lists 2 lengths for 3 sequences"),
        ({"head_dim": 576}, "v_head_dim: it follows head_dim"),
        ({"page_size": 100}, "page_size"),
        ({"q_len": 2**31 - 1}, "past the limit"),
        ({"schedule": {"base_m": 64}}, "base_m"),
        ({"schedule": {"handoff": "ub"}}, "handoff: Ascend910B1 has no paths"),
        ({"schedule": {"block_kv": 192}}, "block_kv: 192"),
        ({"schedule": {"used_core_num": 25}}, "more than the 24 cube cores"),
        ({"schedule": {"split_kv": True, "dealing": "snake"}}, "use dealing: ranges"),
        ({"schedule": {"block_q": 128, "block_kv": 512}, "chip": "950"}, "schedule: L1 needs"),
    ],
)
def test_a_bad_scenario_is_refused_by_name(changes, message):
    with pytest.raises(sim.SimError, match=message):
        sim.run(PLAIN | changes)


def test_bad_arrays_are_refused_by_name():
    (x,) = draw_arrays((2, 8, 16))
    for arguments, keys, message in (
        ((x[0, 0], x, x), {}, "q: its shape is"),
        ((x, x[..., :8], x), {}, "q and k"),
        ((x, x, x[:, :4]), {}, "k and v"),
        ((x, x), {}, "v: it is part of k only"),
        ((x, x.astype(np.float32), x), {}, "k: it is float32"),
        ((x, x, x), {"heads": 2}, "heads: it follows from the call"),
        ((x, x, x), {"layout": "TND"}, "layout"),
    ):
        with pytest.raises(sim.SimError, match=message):
            sim.attention(*arguments, **keys)
