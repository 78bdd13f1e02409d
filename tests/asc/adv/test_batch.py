import numpy as np
import pytest

from ascend_sim import asc
from ascend_sim.asc import adv
from ascend_sim.asc.adv import BatchMode, LayoutMode
from ascend_sim.matmul.batch import BatchAxes
from matmul_kernels import (
    clean,
    in_ub,
    kind,
    launch,
    matmul,
    moved,
    moves,
    out_of_ub,
    product,
    refusal,
    small,
    tiling,
    to_nz,
)

ORDERS = {"BNGS1S2": (0, 1, 2, 3, 4), "BSNGD": (0, 3, 1, 2, 4), "SBNGD": (3, 0, 1, 2, 4)}
"""How each layout stores the axes (B, N, G, S, D)."""


def batched(plan, layout="NORMAL", c_layout=None, c_at="GM", inputs=None, mode=1, **config):
    inputs = {"layout": LayoutMode[layout]} | (inputs or {})
    c = kind("float32", c_at, layout=LayoutMode[c_layout or layout])
    return matmul(
        plan, kind(**inputs), kind(is_trans=True, **inputs), c, config=adv.MatmulConfig(batch_mode=mode, **config)
    )


def normal(a, b, bias=None, chip="A2", core="one", base=(32, 32, 32), call=None, fields=None, **declared):
    (m, k), n, total = a.shape[1:], b.shape[2], max(len(a), len(b))
    c = np.zeros((total, m, n), np.float32)

    def body(a_gm, b_gm, c, bias_gm):
        mm = batched(tiling(m, n, k, base, is_bias=bias is not None, **fields or {}), **declared)
        mm.set_tensor_a(a_gm)
        mm.set_tensor_b(b_gm)
        if bias is not None:
            mm.set_bias(bias_gm)
        call(mm, c) if call else mm.iterate_batch(c, len(a), len(b), False)

    return launch(body, a, b, c, bias, chip=chip, mode=core), c


@pytest.mark.parametrize(("chip", "core"), [("A2", "one"), ("A2", "cube"), ("350", "one"), ("310P", "one")])
@pytest.mark.parametrize("mode", list(BatchMode)[1:])
@pytest.mark.parametrize("counts", [(4, 4), (2, 6), (3, 1)])
def test_normal_with_broadcast_and_a_bias_row_each(chip, core, mode, counts):
    total = max(counts)
    a, b, bias = small(counts[0], 35, 50), small(counts[1], 50, 40), small(total, 1, 40, dtype=np.float32)
    result, c = normal(a, b, bias, chip, core, mode=mode)
    clean(result)
    np.testing.assert_array_equal(c, product(*(np.repeat(each, total // len(each), 0) for each in (a, b))) + bias)


def test_one_bias_row_for_all():
    a, b, bias = small(4, 16, 16), small(4, 16, 24), small(24, dtype=np.float32)
    result, c = normal(a, b, bias, is_bias_batch=False)
    clean(result)
    np.testing.assert_array_equal(c, product(a, b) + bias)


def test_an_even_batch_is_loaded_in_two_halves_and_a_shared_matrix_once():
    result, _ = normal(small(6, 16, 32), small(1, 32, 48))
    assert moves(clean(result), "gm", "l1") == {3 * 16 * 32 * 2: 2 + 1}
    result, _ = normal(small(5, 16, 32), small(5, 32, 48))
    assert moves(clean(result), "gm", "l1") == {5 * 16 * 32 * 2: 1, 5 * 32 * 48 * 2: 1}


def test_a_batch_larger_than_l1_goes_in_rounds_and_is_read_once():
    a, b = small(6, 128, 384), small(6, 384, 128)
    assert "needs 1,179,648 B of 524,288" in refusal(normal(a, b, base=(128, 128, 128))[0])
    result, c = normal(a, b, base=(128, 128, 128), mode=BatchMode.BATCH_LARGE_THAN_L1)
    np.testing.assert_array_equal(c, product(a, b))
    assert moves(clean(result), "gm", "l1") == {128 * 384 * 2: 12}


def test_the_cube_only_form_with_strides_and_atomic_max():
    a, b = small(6, 16, 32), small(6, 32, 16)

    def call(mm, c):
        mm.set_batch_num(3, 3)
        mm.iterate_batch(c, False, 2, False, 2 * 16 * 32, 0)

    result, c = normal(a, b, core="cube", call=call)
    clean(result)
    np.testing.assert_array_equal(c[:3], np.maximum(product(a[::2], b[:3]), 0))


def test_partial_sum_continues_from_what_l0c_holds():
    def call(mm, c):
        mm.iterate_batch(c, 1, 1, False)
        mm.iterate_batch(c + 256, 1, 1, False, en_partial_sum=True)

    a, b = small(2, 16, 32), small(2, 32, 16)
    result, c = normal(a, b, call=call)
    clean(result)
    np.testing.assert_array_equal(c, [product(a[0], b[0]), 2 * product(a[0], b[0])])


def test_asynchronous_batch_and_n_batch():
    def one_call(mm, c):
        mm.iterate_batch(c, 6, 6, False, sync=False, wait_iterate_batch=True)
        mm.wait_iterate_batch()

    def three_calls(mm, c):
        mm.set_workspace(c)
        mm.iterate_n_batch(3, 2, 2, False)

    a, b, bias = small(6, 16, 32), small(6, 32, 16), small(6, 1, 16, dtype=np.float32)
    for call in (one_call, three_calls):
        result, c = normal(a, b, bias, call=call)
        clean(result)
        np.testing.assert_array_equal(c, product(a, b) + bias)


@pytest.mark.parametrize("chip", ["A2", "310P"])
def test_from_ub_to_ub_with_sequential_write(chip):
    a, b, c = small(3, 32, 32), small(3, 32, 16), np.zeros((3, 32, 16), np.float32)

    def body(a, b, c):
        mm, out = (
            batched(tiling(32, 16, 32, (16, 16, 32)), c_at="VECIN", inputs={"position": "VECOUT"}),
            in_ub(asc.float32, 1536),
        )
        mm.set_tensor_a(in_ub(asc.float16, 3072, a))
        mm.set_tensor_b(in_ub(asc.float16, 1536, b))
        mm.iterate_batch(out, 3, 3, True)
        out_of_ub(c, out, 1536)

    clean(launch(body, a, b, c, chip=chip, mode="one"))
    np.testing.assert_array_equal(c, product(a, b))


def test_nz_inputs():
    a, b, c = small(2, 32, 48), small(2, 48, 32), np.zeros((2, 32, 32), np.float32)

    def body(a, b, c):
        mm = batched(tiling(32, 32, 48), inputs={"form": "NZ"})
        mm.set_tensor_a(a)
        mm.set_tensor_b(b)
        mm.iterate_batch(c, 2, 2, False)

    clean(launch(body, *(np.stack([to_nz(each, 16) for each in stack]) for stack in (a, b)), c))
    np.testing.assert_array_equal(c, product(a, b))


def attention(layout, c_layout, groups, counts=None, d=24, **config):
    """Q x K^T + bias over B = 2 and N = 2, one call for each batch. `groups` is the G of Q, K and the scores."""
    q, keys = small(2, 2, groups[0], 20, d), small(2, 2, groups[1], 40, d)
    bias = small(2, 2, groups[2], 1, 40, dtype=np.float32)
    plan, layouts = tiling(20, 40, d), (layout, layout, c_layout)
    axes = [BatchAxes(2, rows, 2, g, cols) for g, rows, cols in zip(groups, (20, 40, 20), (d, d, 40))]
    for name, each in zip("abc", axes):
        plan.set_axes(name, each)
    logical = q, keys, np.zeros((2, 2, groups[2], 20, 40), np.float32)
    stored = [np.ascontiguousarray(each.transpose(ORDERS[name])) for each, name in zip(logical, layouts)]
    steps = [each.strides[ORDERS[name].index(0)] // each.itemsize for each, name in zip(stored, layouts)]

    def body(a, b, c, bias):
        plan.is_bias = 1
        mm = batched(plan, layout, c_layout, **config)
        for index in range(2):
            mm.set_tensor_a(a + index * steps[0])
            mm.set_tensor_b(b + index * steps[1], True)
            mm.set_bias(bias + index * 2 * groups[2] * 40)
            mm.iterate_batch(c + index * steps[2], *counts or (2 * groups[0], 2 * groups[1]), False)

    result = launch(body, *stored, bias, mode="one")
    scores = product(q, keys.swapaxes(3, 4))
    scores = scores.sum(2, keepdims=True) if groups[2] == 1 else scores
    return result, stored[2], (scores + bias).transpose(ORDERS[c_layout])


@pytest.mark.parametrize(
    "layouts", [("BSNGD", "BNGS1S2"), ("BSNGD", "BSNGD"), ("SBNGD", "SBNGD"), ("BNGS1S2", "BSNGD")]
)
@pytest.mark.parametrize("groups", [(3, 3, 3), (3, 1, 3), (1, 3, 3), (3, 3, 1)])
def test_layouts_with_broadcast_and_reduction_over_g(layouts, groups):
    result, c, expected = attention(*layouts, groups)
    np.testing.assert_array_equal(c, expected)
    assert moved(clean(result), "l0c", "gm") == 2 * 2 * 3 * 20 * 40 * 4  # a reduction writes every product


def test_one_batch_beats_a_loop_of_small_calls():
    a, b = small(16, 32, 32), small(16, 32, 32)

    def loop(a, b, c):
        mm = matmul(tiling(32, 32, 32))
        for index in range(16):
            mm.set_tensor_a(a + index * 1024)
            mm.set_tensor_b(b + index * 1024)
            mm.iterate_all(c + index * 1024)

    assert clean(normal(a, b)[0]).cycles < clean(launch(loop, a, b, np.zeros(a.shape, np.float32), mode="one")).cycles


def test_a_pitch_of_65536_is_refused_without_the_intrinsics_check():
    def body(a, c, check):
        plan = tiling(16, 16, 512, (16, 16, 512))
        for name in "abc":
            plan.set_axes(name, BatchAxes(1, 16, 128, 1, 16 if name == "c" else 512))
        mm = batched(plan, "BSNGD", intrinsics_check=check)
        mm.set_tensor_a(a)
        mm.set_tensor_b(a, True)
        mm.iterate_batch(c, 2, 2, False)

    arrays = np.zeros(16 * 65536, np.float16), np.zeros(16 * 2048, np.float32)
    assert "65,536 elements apart" in refusal(launch(body, *arrays, False))
    clean(launch(body, *arrays, True))


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"chip": "310B"}, "no IterateBatch; it works on"),
        ({"chip": "310P", "layout": "BSNGD"}, "A in layout BSNGD is not on Ascend310P3; use NORMAL"),
        ({"chip": "310P", "is_bias_batch": False}, "one bias row"),
        ({"do_multi_data_load": True}, "only the Norm template"),
        ({"inputs": {"dtype": "int4"}}, "takes no int4"),
        ({"layout": "BSNGD", "inputs": {"form": "NZ"}}, "ND only"),
        ({"layout": "BSNGD", "mode": 2}, "needs layout NORMAL"),
        ({"layout": "BSNGD"}, "call set_a_layout"),
        ({"chip": "350", "inputs": {"position": "VECOUT"}}, "no VECOUT input"),
        ({"intra_block_part_sum": True}, "intra_block_part_sum"),
        ({"call": lambda mm, c: mm.iterate_batch(c, 2, 3, False)}, "one a multiple of the other"),
        ({"call": lambda mm, c: (mm.set_quant_scalar(1), mm.iterate_batch(c, 2, 2, False))}, "no quantised output"),
        ({"call": lambda mm, c: mm.iterate_batch(c, False, 0, False)}, "call set_batch_num"),
        ({"call": lambda mm, c: mm.iterate_all(c)}, "call iterate_batch"),
        (
            {"c_at": "VECIN", "call": lambda mm, c: mm.iterate_batch(in_ub(c.dtype, 512), 2, 2, True, sync=False)},
            "only to GM",
        ),
    ],
)
def test_refused_by_name(options, said):
    assert said in refusal(normal(small(2, 16, 16), small(2, 16, 16), **options)[0])


def test_counts_must_suit_the_axes():
    assert "4 must divide N x G = 6" in refusal(attention("BSNGD", "BSNGD", (3, 3, 3), (4, 4))[0])
    assert "ratio of the G axes" in refusal(attention("BSNGD", "BSNGD", (3, 1, 3), (2, 2))[0])


def test_each_batch_of_an_asynchronous_n_batch_is_fetched_in_turn():
    a, b, c = small(4, 16, 32), small(4, 32, 16), np.zeros((4, 16, 16), np.float32)

    def body(a, b, c, workspace):
        mm, out = batched(tiling(16, 16, 32), c_at="VECIN"), in_ub(asc.float32, 512)
        mm.set_tensor_a(a)
        mm.set_tensor_b(b)
        mm.set_workspace(workspace)
        mm.iterate_n_batch(2, 2, 2, False, sync=False)
        for index in range(2):
            mm.get_batch_tensor_c(out, 2, 2, sync=False)
            out_of_ub(c + index * 512, out, 512)

    clean(launch(body, a, b, c, np.zeros_like(c), mode="one"))
    np.testing.assert_array_equal(c, product(a, b))
