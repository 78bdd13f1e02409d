import linecache

import numpy as np
import pytest

from ascend_sim import asc
from ascend_sim.asc import adv
from ascend_sim.hardware.units import CoreKind, Pipe
from ascend_sim.isa.instructions import CrossSet, Mmad
from matmul_kernels import (
    P,
    clean,
    in_ub,
    kind,
    launch,
    matmul,
    mmads,
    moved,
    moves,
    out_of_ub,
    product,
    refusal,
    small,
    tiling,
)

EVERYWHERE = [("A2", "cube"), ("A2", "one"), ("350", "cube"), ("350", "one"), ("310P", "one"), ("310B", "one")]


def fused(chip, sync=True, tiles_down=2):
    """Two vector cores each take half of N, and apply ReLU to their tiles."""
    m, n, k = 32 * tiles_down, 192, 80
    a, b, bias, c = small(m, k), small(k, n), small(n, dtype=np.float32), np.zeros((m, n), np.float32)

    def body(a, b, bias, c, workspace):
        col = asc.get_block_idx() * 96
        queue = asc.TQue(P.VECOUT)
        asc.TPipe().init_buffer(queue, 2, 32 * 32 * 4)
        mm = matmul(tiling(m, n, k, single=(m, 96, k), is_bias=1), c=kind("float32", "VECIN"))
        mm.set_tensor_a(a)
        mm.set_tensor_b(b + col)
        mm.set_bias(bias + col)
        mm.set_workspace(workspace + col * m)
        for count in mm.iterate(sync=sync):
            tile = queue.alloc_tensor(asc.float32)
            mm.get_tensor_c(tile, en_sequential_write=True, sync=sync)
            asc.relu(tile, tile, 32 * 32)
            queue.enque(tile)
            corner = count % tiles_down * 32 * n + col + count // tiles_down * 32
            asc.data_copy(c + corner, queue.deque(asc.float32), asc.DataCopyParams(32, 4, 0, (n - 32) // 8))
            queue.free_tensor(tile)
        mm.end()

    blocks = 2 if chip == "310P" else 1
    result = clean(launch(body, a, b, bias, c, np.zeros_like(c), chip=chip, mode="mix", blocks=blocks))
    np.testing.assert_array_equal(c, np.maximum(product(a, b) + bias, 0))
    return result


@pytest.mark.parametrize("chip", ["A2", "A3", "350"])
def test_two_vector_cores_each_iterate_and_finish_their_tiles(chip):
    result = fused(chip)
    runs = result.timeline.runs
    assert sorted(core.kind for core in runs) == [CoreKind.CUBE, CoreKind.VECTOR, CoreKind.VECTOR]
    for core, run in runs.items():
        assert (run.busy[Pipe.CUBE] > 0, run.busy[Pipe.VECTOR] > 0) == (core.kind == "cube", core.kind == "vector")
    through_gm = moved(result, "gm", "ub")
    assert (through_gm, moved(result, "l0c", "ub")) == ((0, 64 * 192 * 4) if chip == "350" else (64 * 192 * 4, 0))


def test_a_coupled_core_runs_the_same_kernel_in_place():
    assert not any(isinstance(each, CrossSet) for each, _ in fused("310P").program.census())


def test_asynchronous_iterate_sends_one_message_and_is_faster():
    def flags(result, kind):
        streams = [each for each in result.program.streams if each.core.kind is kind]
        return sum(isinstance(node, CrossSet) for each in streams for node in each.nodes) // 2

    sync, overlapped = fused("A2", True, 6), fused("A2", False, 6)
    assert (flags(sync, CoreKind.VECTOR), flags(sync, CoreKind.CUBE)) == (2 * 18 + 1, 18)
    assert (flags(overlapped, CoreKind.VECTOR), flags(overlapped, CoreKind.CUBE)) == (1 + 1, 13 + 1)
    assert overlapped.cycles < sync.cycles


CONFIGS = {
    "norm": (adv.get_normal_config(), {"depth_a1": 3, "depth_b1": 8, "step_n": 2}),
    "mdl": (adv.get_mdl_config(), {"depth_a1": 4, "depth_b1": 2, "step_k_a": 2, "db_l0a": 2, "db_l0b": 2, "db_l0c": 2}),
    "preload": (adv.get_mdl_config(do_mte2_preload=2), {"depth_a1": 4, "depth_b1": 8, "step_k_a": 4, "step_k_b": 4}),
    "special_mdl": (adv.get_special_mdl_config(), {"depth_a1": 2, "depth_b1": 4, "step_n": 2}),
}


@pytest.mark.parametrize(("chip", "mode"), EVERYWHERE)
@pytest.mark.parametrize("template", CONFIGS)
def test_while_iterate_and_iterate_all_agree_with_tails_and_pitches(chip, mode, template):
    a, b, bias = small(70, 120), small(100, 110), small(72, dtype=np.float32)
    first, second = np.zeros((2, 70, 96), np.float32)
    config, fields = CONFIGS[template]

    def body(a, b, bias, first, second):
        mm = matmul(tiling(128, 128, 128, is_bias=1, **fields), b=kind(is_trans=True), config=config)
        mm.set_org_shape(70, 100, 120, 110, 96)
        mm.set_tail(50, 72, 101)
        mm.set_tensor_a(a)
        mm.set_tensor_b(b, True)
        mm.set_bias(bias)
        while mm.iterate():
            mm.get_tensor_c(first)
        mm.disable_bias()
        mm.iterate_all(second)
        mm.end()

    clean(launch(body, a, b, bias, first, second, chip=chip, mode=mode))
    expected = np.zeros((70, 96))
    expected[:50, :72] = product(a[:50, :101], b[:72, :101].T)
    np.testing.assert_array_equal(second, expected)
    expected[:50, :72] += bias
    np.testing.assert_array_equal(first, expected)


@pytest.mark.parametrize(("chip", "mode"), EVERYWHERE[:5])
def test_partial_sums_stay_in_l0c_and_take_the_bias_once(chip, mode):
    a, b, bias, c = small(3, 32, 64), small(3, 64, 32), small(32, dtype=np.float32), np.zeros((32, 32), np.float32)

    def body(a, b, bias, c):
        mm = matmul(tiling(32, 32, 64, is_bias=1))
        mm.set_bias(bias)
        for term in range(3):
            mm.set_tensor_a(a + term * 2048)
            mm.set_tensor_b(b + term * 2048)
            mm.iterate(en_partial_sum=term > 0)
        mm.get_tensor_c(c)

    result = clean(launch(body, a, b, bias, c, chip=chip, mode=mode))
    np.testing.assert_array_equal(c, product(a, b).sum(0) + bias)
    assert moved(result, "l0c", "gm") + moved(result, "l0c", "ub") == c.nbytes


def whole(plan, *arrays, before=lambda mm, *more: None, call=None, chip="A2", mode="cube", **declared):
    """IterateAll on (a, b, c, anything that `before` takes)."""

    def body(a, b, c, *more):
        mm = matmul(plan, **declared)
        mm.set_tensor_a(a)
        mm.set_tensor_b(b)
        before(mm, *more)
        mm.iterate_all(c, **call or {})

    return launch(body, *arrays, chip=chip, mode=mode)


@pytest.mark.parametrize(("code", "combine"), [(1, np.add), (2, np.maximum), (3, np.minimum)])
def test_atomics(code, combine):
    a, b, c = small(40, 32), small(32, 48), small(40, 48, dtype=np.float32)
    expected = combine(c, product(a, b))
    clean(whole(tiling(40, 48, 32), a, b, c, call={"en_atomic": code}))
    np.testing.assert_array_equal(c, expected)


def test_sequential_write_packs_tiles_in_their_order():
    a, b, c = small(64, 32), small(32, 64), np.zeros((4, 32, 32), np.float32)
    clean(whole(tiling(64, 64, 32), a, b, c, call={"en_sequential_write": True}))
    np.testing.assert_array_equal(c, product(a, b).reshape(2, 32, 2, 32).transpose(2, 0, 1, 3).reshape(4, 32, 32))


@pytest.mark.parametrize("chip", ["A2", "350", "310P"])
@pytest.mark.parametrize("per_column", [False, True])
def test_quantised_output(chip, per_column):
    a, b, c = small(32, 64, dtype=np.int8), small(64, 64, dtype=np.int8), np.zeros((32, 64), np.float16)
    scales = np.float32(2.0) ** -(np.arange(64) % 3 if per_column else np.ones(64)).astype(np.float32)
    words = scales.view(np.uint32).astype(np.uint64)

    def before(mm, table):
        mm.set_quant_vector(table) if per_column else mm.set_quant_scalar(int(words[0]))

    types = {"a": kind("int8"), "b": kind("int8"), "c": kind("float16")}
    clean(whole(tiling(32, 64, 64), *(a, b, c, words), before=before, chip=chip, **types))
    np.testing.assert_array_equal(c, product(a, b) * scales)


def test_hf32_drops_low_bits_and_halves_the_cube_work():
    a, b = np.full((64, 64), 1 + 2.0**-16, np.float32), np.eye(64, dtype=np.float32)
    types, found = {"a": kind("float32"), "b": kind("float32")}, {}
    for on in (False, True):
        c = np.zeros((64, 64), np.float32)
        result = clean(
            whole(tiling(64, 64, 64, (64, 64, 64)), a, b, c, before=lambda mm, on=on: mm.set_hf32(on), **types)
        )
        found[on] = c[0, 0], result.cube_us
    assert (found[False][0], found[True][0]) == (a[0, 0], 1)
    assert found[True][1] < found[False][1]


@pytest.mark.parametrize("k_major", [False, True])
def test_mx_scales_in_both_layouts_with_k_padded_to_128(k_major):
    import ml_dtypes

    a, b = (small(*shape).astype(ml_dtypes.float8_e4m3fn) for shape in ((48, 96), (96, 32)))
    exponents = [small(rows, 4, dtype=np.int64) for rows in (48, 32)]
    stored = [(each + 127).astype(np.uint8).reshape(-1, 2, 2) for each in exponents]
    stored = [np.ascontiguousarray(each.transpose(1, 0, 2)) if k_major else each for each in stored]
    c = np.zeros((48, 32), np.float32)

    def before(mm, a_scale, b_scale):
        mm.set_tensor_scale_a(a_scale, k_major)
        mm.set_tensor_scale_b(b_scale, not k_major)

    types = {"a": kind("e4m3"), "b": kind("e4m3")}
    arrays = a.view(np.uint8), b.view(np.uint8), c, *stored
    clean(whole(tiling(48, 32, 96, (32, 32, 64)), *arrays, before=before, chip="350", **types))
    left, right = (np.repeat(2.0**each, 32, axis=1)[:, :96] for each in exponents)
    np.testing.assert_array_equal(c, (a.astype(float) * left) @ (b.astype(float) * right.T))


def test_asynchronous_iterate_all_is_ordered_only_by_its_wait():
    def run(waits):
        a, b, c, copy = small(32, 32), small(32, 32), *np.zeros((2, 32, 32), np.float32)

        def body(a, b, c, copy):
            mm = matmul(tiling(32, 32, 32))
            mm.set_tensor_a(a)
            mm.set_tensor_b(b)
            mm.iterate_all(c, sync=False, wait_iterate_all=waits)
            if waits:
                mm.wait_iterate_all()
            out_of_ub(copy, in_ub(asc.float32, 1024, c), 1024)

        return launch(body, a, b, c, copy, mode="one"), copy, product(a, b)

    result, copy, expected = run(True)
    clean(result)
    np.testing.assert_array_equal(copy, expected)
    assert refusal(run(False)[0]).startswith("race")


@pytest.mark.parametrize(("chip", "mode"), EVERYWHERE[:5])
def test_two_objects_share_buffers_that_cannot_hold_both(chip, mode):
    a, b, bias = small(256, 256), small(256, 256), small(256, dtype=np.float32)
    first, second = np.zeros((2, 256, 256), np.float32)

    def body(a, b, bias, first, second):
        plan = tiling(256, 256, 256, (128, 256, 64), depth_a1=8, depth_b1=8, db_l0a=2, db_l0b=2, is_bias=1)
        one, other = matmul(plan), matmul(plan)
        for mm, left, right in ((one, a, b), (other, b, a)):
            mm.set_tensor_a(left)
            mm.set_tensor_b(right)
            mm.set_bias(bias)
        while one.iterate():
            one.get_tensor_c(first)
            other.iterate()
            other.get_tensor_c(second)

    clean(launch(body, a, b, bias, first, second, chip=chip, mode=mode))
    np.testing.assert_array_equal(first, product(a, b) + bias)
    np.testing.assert_array_equal(second, product(b, a) + bias)


def test_room_for_a_bias_need_not_fit_until_one_is_set():
    plan = tiling(256, 256, 1024, (128, 256, 64), depth_a1=16, depth_b1=8, step_k_a=8, step_k_b=4, is_bias=1)
    arrays = small(256, 1024), small(1024, 256), np.zeros((256, 256), np.float32), small(256, dtype=np.float32)
    clean(whole(plan, *arrays, before=lambda mm, bias: None, config=adv.get_mdl_config()))
    biased = whole(plan, *arrays, before=lambda mm, bias: mm.set_bias(bias), config=adv.get_mdl_config())
    assert "bias 1,024) of 524,288" in refusal(biased)


def test_local_workspace_on_310p():
    def run(size):
        def before(mm):
            if size:
                mm.set_local_workspace(in_ub(asc.int8, size))

        return whole(
            tiling(32, 32, 32), small(32, 32), small(32, 32), np.zeros(1024, np.float32), before=before, chip="310P"
        )

    assert run(32768).findings == []
    assert [(each.code, each.severity) for each in run(0).findings] == [("missing_workspace", "warning")]
    assert "overflow: Matmul needs 32,768 B of UB" in refusal(run(4096))


def test_basic_block_and_static_tiling_save_scalar_work():
    a, b = small(64, 128), small(128, 64)
    shape = adv.MatmulShapeParams(64, 64, 128, 32, 32, 32)
    static = adv.get_matmul_api_tiling(adv.get_mm_config(shape), kind(), kind(), kind("float32"), None)
    times = []
    for plan, config in (
        (tiling(64, 64, 128), None),
        (tiling(64, 64, 128), adv.get_basic_config(32, 32, 32)),
        (None, static),
    ):
        c = np.zeros((64, 64), np.float32)
        result = clean(whole(plan, a, b, c, config=config))
        np.testing.assert_array_equal(c, product(a, b))
        assert mmads(result) == {(32, 32, 32): 16}
        times.append(result.scalar_us)
    assert times[0] > max(times[1:])


def test_nbuffer33_loads_a_once_in_three_strips():
    a, b, c = small(96, 96), small(96, 128), np.zeros((96, 128), np.float32)
    plan = tiling(96, 128, 96, (32, 64, 32), step_m=3, step_k_a=3, step_k_b=3, depth_a1=9, depth_b1=6)
    result = clean(whole(plan, a, b, c, config=adv.get_mdl_config(), policy=adv.MatmulPolicy.NBuffer33MatmulPolicy))
    np.testing.assert_array_equal(c, product(a, b))
    assert moves(result, "gm", "l1") == {32 * 96 * 2: 3, 96 * 64 * 2: 2}


def test_a_transpose_that_was_not_declared_is_found_at_its_line():
    def body(a, b, c, declared):
        mm = matmul(tiling(32, 48, 64), b=kind(is_trans=declared))
        mm.set_tensor_b(b, True)
        mm.set_tensor_a(a)
        mm.iterate_all(c)

    a, b, c = small(32, 64), small(48, 64), np.zeros((32, 48), np.float32)
    (finding,) = launch(body, a, b, c, False).findings
    assert (finding.code, finding.severity) == ("undeclared_transpose", "warning")
    np.testing.assert_array_equal(c, product(a, b.T))
    assert (finding.file, finding.line) == (__file__, body.__code__.co_firstlineno + 2)
    assert refusal(launch(body, a, b, c, False, mode="one")).startswith("undeclared_transpose")
    clean(launch(body, a, b, c, True))
    np.testing.assert_array_equal(c, product(a, b.T))


def test_an_undeclared_transpose_of_a_type_that_is_padded_by_it_is_an_error():
    def body(b):
        matmul(tiling(32, 32, 32), kind("int8"), kind("int8"), kind("int32")).set_tensor_b(b, True)

    assert refusal(launch(body, small(32, 32, dtype=np.int8))).startswith("undeclared_transpose")


def test_a_read_past_the_end_is_found_at_the_kernels_line():
    result = whole(tiling(64, 32, 32), small(40, 32), small(32, 32), np.zeros((64, 32), np.float32))
    assert {(each.code, each.file) for each in result.findings} == {("out_of_bounds", __file__)}


@pytest.mark.parametrize("mode", ["cube", "mix"])
def test_more_blocks_than_cores_run_in_waves(mode):
    count = 5 * (2 if mode == "mix" else 1)
    a, b, c = small(count, 16, 64), small(64, 32), np.zeros((count, 16, 32), np.float32)

    def body(a, b, c):
        mm = matmul(tiling(16, 32, 64))
        mm.set_tensor_a(a + asc.get_block_idx() * 16 * 64)
        mm.set_tensor_b(b)
        mm.iterate_all(c + asc.get_block_idx() * 16 * 32)

    clean(launch(body, a, b, c, chip={"extends": "A2", "cube_cores": 2}, mode=mode, blocks=5))
    np.testing.assert_array_equal(c, product(a, b))


@pytest.mark.parametrize("chip", ["A2", "350"])
@pytest.mark.parametrize("how", ["async_get", "in_the_workspace"])
def test_the_other_ways_to_get_a_tile(chip, how):
    a, b, c = small(64, 32), small(32, 32), np.zeros((64, 32), np.float32)

    def body(a, b, c, workspace):
        mm, tile = matmul(tiling(64, 32, 32), c=kind("float32", "VECIN")), in_ub(asc.float32, 1024)
        mm.set_tensor_a(a)
        mm.set_tensor_b(b)
        mm.set_workspace(workspace)
        for count in mm.iterate(sync=how == "async_get"):
            if how == "async_get":
                mm.async_get_tensor_c(tile)
                mm.wait_get_tensor_c()
            else:
                tile = in_ub(asc.float32, 1024, mm.get_tensor_c(sync=False))
            out_of_ub(c + count * 1024, tile, 1024)

    clean(launch(body, a, b, c, np.zeros_like(c), chip=chip, mode="one"))
    np.testing.assert_array_equal(c, product(a, b))


@pytest.mark.parametrize("mode", ["cube", "one"])
def test_the_instructions_of_a_matmul_object_belong_to_the_users_line_alone(mode):
    def body(a, b, c):
        mm = matmul(tiling(32, 32, 32))
        mm.set_tensor_a(a)
        mm.set_tensor_b(b)
        mm.iterate_all(c)

    result = clean(launch(body, small(32, 32), small(32, 32), np.zeros((32, 32), np.float32), mode=mode))
    (chain,) = {each.where for each, _ in result.program.census() if isinstance(each, Mmad)}
    assert "mm.iterate_all(c)" in linecache.getline(*chain) and chain.inside == ()
