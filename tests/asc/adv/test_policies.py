"""Matmul's policies and special modes: triangles, split tiles, partial output, callbacks, sparse B, dual master."""

import ml_dtypes
import numpy as np
import pytest

from ascend_sim import asc
from ascend_sim.asc import adv
from ascend_sim.asc.adv import CubeFormat, MatmulPolicy
from matmul_kernels import P, clean, in_ub, kind, launch, matmul, mmads, moved, out_of_ub, product, small, tiling, to_nz


def started(plan, a, b, /, **declared):
    mm = matmul(plan, **declared)
    mm.set_tensor_a(a)
    mm.set_tensor_b(b)
    return mm


@pytest.mark.parametrize("tile_by_tile", [False, True])
@pytest.mark.parametrize(("policy", "triangle"), [("Upper", np.triu), ("Lower", np.tril)])
def test_a_triangular_policy_computes_only_its_tiles(policy, triangle, tile_by_tile):
    a, b, c = small(96, 64), small(64, 96), np.zeros((96, 96), np.float32)

    def body(a, b, c):
        mm = started(tiling(96, 96, 64), a, b, policy=MatmulPolicy[f"Trian{policy}MatmulPolicy"])
        while tile_by_tile and mm.iterate():
            mm.get_tensor_c(c)
        if not tile_by_tile:
            mm.iterate_all(c)

    assert mmads(clean(launch(body, a, b, c))) == {(32, 32, 32): 6 * 2}
    np.testing.assert_array_equal(c, product(a, b) * np.kron(triangle(np.ones((3, 3))), np.ones((32, 32))))


@pytest.mark.parametrize(("policy", "axis"), [("M", 0), ("N", 1)])
def test_a_split_policy_gives_each_vector_core_half_of_the_tile(policy, axis):
    a, b, c = small(64, 32), small(32, 64), np.zeros((2, 2048), np.float32)

    def body(a, b, c):
        types = {"a": kind(ib_share=True), "b": kind(ib_share=True), "c": kind("float32", "VECIN")}
        mm = started(tiling(64, 64, 32, (64, 64, 32)), a, b, policy=MatmulPolicy[f"Split{policy}MatmulPolicy"], **types)
        mm.iterate()
        mm.get_tensor_c(half := in_ub(asc.float32, 2048), en_sequential_write=True)
        out_of_ub(c + asc.get_block_idx() * 2048, half, 2048)

    assert mmads(clean(launch(body, a, b, c, chip="950", mode="mix"))) == {(64, 64, 32): 1}
    np.testing.assert_array_equal(c, [each.ravel() for each in np.split(product(a, b), 2, axis)])


def test_partial_output_gives_each_base_block_unsummed():
    a, b, c = small(32, 80), small(80, 32), np.zeros((3, 32, 32), np.float32)

    def body(a, b, c):
        config = adv.get_mm_config(adv.MatmulConfigMode.CONFIG_MDL, adv.MatmulFuncParams(is_partial_output=True))
        mm = started(tiling(32, 32, 80), a, b, config=config)
        for count in mm.iterate():
            mm.get_tensor_c(c + count * 1024, en_sequential_write=True)

    clean(launch(body, a, b, c, mode="one"))
    np.testing.assert_array_equal(c, [product(a[:, k : k + 32], b[k : k + 32]) for k in (0, 32, 64)])


@pytest.mark.parametrize("mode", ["cube", "one"])
def test_callbacks_make_the_copies_in_and_out(mode):
    """A is stored as its two blocks of K, and C is written with its tiles in reverse."""
    a, b, c = small(64, 64), small(64, 32), np.zeros((64, 32), np.float32)

    def copy_a(l1, gm, row, col, use_m, use_k, pitch, _):
        params = asc.Nd2NzParams(1, use_m, use_k, 0, pitch, use_m, 1, 0)
        asc.data_copy(l1.reinterpret_cast(asc.float16), gm[(col * 64 + row * 32) * pitch :], params)

    def body(a, b, c):
        def copy_out(gm, co1, params, *_):
            place = c + (1 - params.cur_m) * 1024
            out = asc.FixpipeParamsV220(params.ori_n_size, params.burst_len // 2, 32, params.dst_stride)
            asc.fixpipe(place, co1.reinterpret_cast(asc.float32), out)

        mm = adv.Matmul(kind(), kind(), kind("float32"), callbacks=adv.MatmulCallBackFunc(copy_out, copy_a))
        mm.init(tiling(64, 32, 64))
        mm.set_user_def_info(32)
        mm.set_tensor_a(a)
        mm.set_tensor_b(b)
        mm.iterate_all(c)

    clean(launch(body, np.stack(np.split(a, 2, 1)), b, c, mode=mode))
    np.testing.assert_array_equal(c, np.roll(product(a, b), 32, 0))


def test_a_sparse_b_moves_half_its_values_and_an_index():
    a, values, c = small(32, 256, dtype=np.int8), small(48, 128, dtype=np.int8), np.zeros((32, 48), np.int32)
    first = np.random.default_rng(0).integers(0, 3, (48, 64))
    second = np.random.default_rng(1).integers(first, 3)  # it counts from the second of each four
    dense = np.zeros((48, 64, 4), np.int8)
    np.put_along_axis(dense, np.stack([first, second + 1], -1), values.reshape(48, 64, 2), -1)
    index = (np.stack([first, second], -1).reshape(48, 32, 4) << [0, 2, 4, 6]).sum(-1).astype(np.uint8)

    def body(a, b, index, c):
        types = kind("int8"), kind("int8", is_trans=True, sparse=True), kind("int32")
        mm = matmul(tiling(32, 48, 256, (32, 32, 64)), *types, config=adv.get_mdl_config())
        mm.set_tensor_a(a)
        mm.set_tensor_b(b, True)
        mm.set_sparse_index(index)
        mm.iterate_all(c)

    result = clean(launch(body, a, values, to_nz(index, 8), c))
    assert moved(result, "gm", "l1") == 2 * a.nbytes + values.nbytes + index.nbytes
    np.testing.assert_array_equal(c, product(a, dense.reshape(48, 256).T))


def test_under_dual_master_both_kinds_of_core_run_the_kernel():
    a, b, c, copy = small(32, 32), small(32, 32), np.zeros((32, 32), np.float32), np.zeros((32, 32), np.float32)

    def kernel(a, b, c, copy):
        started(tiling(32, 32, 32), a, b, config=adv.MatmulConfig(enable_mix_dual_master=True)).iterate_all(c)
        if not asc.ascend_is_aic():
            start = asc.get_block_idx() * 512
            out_of_ub(copy + start, in_ub(asc.float32, 512, c + start), 512)

    with asc.simulate("A2"):
        result = asc.jit(kernel_type=asc.runtime.config.KernelType.MIX_AIC_1_2)(kernel)[1](a, b, c, copy)
    assert mmads(clean(result)) == {(32, 32, 32): 1}
    np.testing.assert_array_equal(copy, product(a, b))


def test_a_scalar_a_of_one_sums_the_rows_of_b():
    b, c = small(80, 48), np.zeros((1, 48), np.float32)
    result = launch(lambda b, c: started(tiling(1, 48, 80), 1.0, b, a=kind(form="SCALAR")).iterate_all(c), b, c)
    assert moved(clean(result), "gm", "l1") == b.nbytes
    np.testing.assert_array_equal(c[0], b.sum(0, dtype=np.float32))


@pytest.mark.parametrize(("chip", "mode"), [("A2", "one"), ("310P", "one")])
def test_a_tile_goes_to_gm_and_to_ub_in_one_call(chip, mode):
    a, b, c = small(32, 32), small(32, 32), np.zeros((2, 32 * 32), np.float32)

    def body(a, b, c):
        mm = started(tiling(32, 32, 32), a, b, c=kind("float32", "VECIN", "NZ"))
        mm.iterate()
        mm.get_tensor_c(c, optional_tensor=(twin := in_ub(asc.float32, 1024)))
        out_of_ub(c + 1024, twin, 1024)

    clean(launch(body, a, b, c, chip=chip, mode=mode))
    np.testing.assert_array_equal(c, [to_nz(product(a, b), 16).ravel()] * 2)


@pytest.mark.parametrize("position", ["GM", "VECOUT"])
def test_mx_scales_in_nz(position):
    a, b = (small(*shape).astype(ml_dtypes.float8_e4m3fn) for shape in ((64, 128), (128, 32)))
    exponents, c = [small(rows, 4, dtype=np.int64) for rows in (64, 32)], np.zeros((64, 32), np.float32)
    stored = [(each + 127).astype(np.uint8).reshape(-1, 16, 2, 2).transpose(0, 2, 1, 3).copy() for each in exponents]

    def body(a, b, c, *scales):
        scaled = kind("e4m3", scale_position=P[position], scale_format=CubeFormat.NZ)
        mm = started(tiling(64, 32, 128, (32, 32, 64)), a, b, a=scaled, b=scaled)
        for give, tensor, size in zip((mm.set_tensor_scale_a, mm.set_tensor_scale_b), scales, (256, 128)):
            give(tensor if position == "GM" else in_ub(asc.uint8, size, tensor))
        mm.iterate_all(c)

    clean(launch(body, a.view(np.uint8), b.view(np.uint8), c, *stored, chip="950", mode="one"))
    left, right = (np.repeat(2.0**each, 32, axis=1) for each in exponents)
    np.testing.assert_array_equal(c, (a.astype(float) * left) @ (b.astype(float) * right.T))


def test_a_static_tiling_that_fixes_only_the_base_block_takes_the_rest_from_init():
    a, b, c = small(64, 64), small(64, 64), np.zeros((64, 64), np.float32)
    static = adv.get_matmul_api_tiling(adv.get_mm_config(adv.MatmulShapeParams(0, 0, 0, 64, 16, 64)), kind(), kind())
    result = launch(lambda a, b, c: started(tiling(64, 64, 64), a, b, config=static).iterate_all(c), a, b, c)
    assert mmads(clean(result)) == {(64, 16, 64): 4}
    np.testing.assert_array_equal(c, product(a, b))
