"""Positions, formats, IBShare, and what is refused."""

import numpy as np
import pytest

from ascend_sim import asc
from ascend_sim.asc import adv
from ascend_sim.isa.instructions import Mmad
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
    to_nz,
)


def multiply(plan, a, b, c, /, chip="A2", mode="cube", **declared):
    def body(a, b, c):
        mm = matmul(plan, **declared)
        mm.set_tensor_a(a)
        mm.set_tensor_b(b)
        mm.iterate_all(c)

    return launch(body, a, b, c, chip=chip, mode=mode)


@pytest.mark.parametrize("chip", ["A2", "350", "310P"])
def test_everything_in_ub_twice_over(chip):
    a, b, bias = small(2, 48, 80), small(80, 64), small(64, dtype=np.float32)
    c = np.zeros((2, 48, 64), np.float32)

    def body(a, b, bias, c):
        types = kind(position="VECOUT"), kind(position="VECOUT"), kind("float32", "VECIN"), kind("float32", "VECOUT")
        mm = matmul(tiling(48, 64, 80, is_bias=1), *types)
        mm.set_tensor_b(in_ub(asc.float16, 80 * 64, b))
        mm.set_bias(in_ub(asc.float32, 64, bias))
        tile = in_ub(asc.float32, 48 * 64)
        for index in range(2):
            mm.set_tensor_a(in_ub(asc.float16, 48 * 80, a + index * 48 * 80))
            mm.iterate_all(tile)
            out_of_ub(c + index * 48 * 64, tile, 48 * 64)

    result = clean(launch(body, a, b, bias, c, chip=chip, mode="one"))
    np.testing.assert_array_equal(c, product(a, b) + bias)
    assert moved(result, "ub", "l1") == (0 if chip == "A2" else a.nbytes + b.nbytes)


@pytest.mark.parametrize("seed", range(24))
def test_a_part_of_any_size_may_be_multiplied_out_of_nz_matrices(seed):
    rng = np.random.default_rng(seed)
    dtype, total, group = [("float16", "float32", 16), ("int8", "int32", 32), ("float32", "float32", 8)][seed % 3]
    (m, n, k), transposed = rng.integers(1, 129, 3).tolist(), rng.integers(0, 2, 2).astype(bool).tolist()
    a, b, c = small(128, 128, dtype=dtype), small(128, 128, dtype=dtype, seed=1), np.zeros((m, n), total)

    def body(a, b, c):
        inputs = [kind(dtype, form="NZ", is_trans=each) for each in transposed]
        config = adv.get_mdl_config() if seed % 2 else None
        mm = matmul(tiling(m, n, k), *inputs, kind(total), config=config)
        mm.set_org_shape(128, 128, 128, 128, n)
        mm.set_tensor_a(a, transposed[0])
        mm.set_tensor_b(b, transposed[1])
        mm.iterate_all(c)

    clean(launch(body, *(to_nz(each.T if turned else each, group) for each, turned in zip((a, b), transposed)), c))
    np.testing.assert_array_equal(c, product(a[:m, :k], b[:k, :n]))


def test_whole_fractals_may_go_to_ub_out_of_an_nz_matrix_that_ends_inside_one():
    a, b, c = small(32, 32), small(32, 48), np.zeros((32, 32), np.float32)

    def body(a, b, c):
        mm = matmul(tiling(32, 40, 32, single=(32, 32, 32)), b=kind(form="NZ"), c=kind("float32", "VECIN"))
        mm.set_tensor_a(a)
        mm.set_tensor_b(b)
        mm.iterate_all(tile := in_ub(asc.float32, 32 * 32))
        out_of_ub(c, tile, 32 * 32)

    clean(launch(body, a, to_nz(b, 16), c, mode="one"))
    np.testing.assert_array_equal(c, product(a, b[:, :32]))


def test_a_whole_nz_matrix_is_whole_fractals():
    result = multiply(tiling(32, 32, 40), small(32, 48), small(40, 32), np.zeros((32, 32), "f"), a=kind(form="NZ"))
    assert "a is NZ, and k = 40 is not a multiple of 16" in refusal(result)


@pytest.mark.parametrize(("step_kb", "severity"), [(4, "warning"), (5, "error")])
def test_counts_of_copies_that_do_not_divide_are_harmless_if_the_steps_do(step_kb, severity):
    a, b, c = small(32, 17 * 32), small(17 * 32, 32), np.zeros((32, 32), np.float32)
    plan = tiling(32, 32, 17 * 32, step_k_a=8, step_k_b=step_kb, depth_a1=16, depth_b1=2 * step_kb)
    (finding,) = multiply(plan, a, b, c, config=adv.get_mdl_config()).findings
    assert "MDL_KITER" in finding.message and finding.severity == severity
    np.testing.assert_array_equal(c, product(a, b) if severity == "warning" else 0)


@pytest.mark.parametrize(("chip", "form"), [("A2", "NZ"), ("A2", "ND"), ("350", "NZ")])
def test_a_at_tscm_is_not_fetched_again(chip, form):
    a, b, c = small(48, 96), small(96, 64), np.zeros((48, 64), np.float32)

    def body(a, b, c):
        queue = asc.TQue(P.TSCM)
        asc.TPipe().init_buffer(queue, 1, 48 * 96 * 2)
        held = queue.alloc_tensor(asc.float16)
        asc.data_copy(held, a, 48 * 96)
        queue.enque(held)
        mm = matmul(tiling(48, 64, 96, depth_b1=3), a=kind(position="TSCM", form=form))
        mm.set_tensor_a(queue.deque(asc.float16))
        mm.set_tensor_b(b)
        mm.iterate_all(c)
        queue.free_tensor(held)

    result = clean(launch(body, to_nz(a, 16), b, c, chip=chip))
    np.testing.assert_array_equal(c, product(a, b))
    assert moved(result, "gm", "l1") == a.nbytes + b.nbytes


def test_tscm_filled_from_ub_by_both_vector_cores_on_350():
    a, b, c = small(2, 32, 64), small(64, 32), np.zeros((2, 32, 32), np.float32)

    def body(a, b, c):
        queue = asc.TQueBind(P.VECOUT, P.TSCM)
        asc.TPipe().init_buffer(queue, 1, 32 * 64 * 2)
        source = in_ub(asc.float16, 2048, a + asc.get_block_idx() * 2048)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        held = queue.alloc_tensor(asc.float16)
        asc.data_copy(held, source, 2048)
        mm = matmul(tiling(32, 32, 64), a=kind(position="TSCM", form="NZ", src_pos=P.VECOUT))
        mm.set_tensor_a(held)
        mm.set_tensor_b(b)
        mm.iterate_all(c + asc.get_block_idx() * 1024)

    clean(launch(body, np.stack([to_nz(each, 16) for each in a]), b, c, chip="350", mode="mix"))
    np.testing.assert_array_equal(c, product(a, b))


def test_the_callers_co1_sums_two_products_for_its_own_fixpipe():
    a, b, c = small(2, 40, 64), small(2, 64, 48), np.zeros((40, 48), np.float32)

    def body(a, b, c):
        queue = asc.TQue(P.CO1)
        asc.TPipe().init_buffer(queue, 1, 128 * 1024)
        mm = matmul(tiling(40, 48, 64, (48, 48, 32)), c=kind("float32", "CO1", "NZ"))
        total = queue.alloc_tensor(asc.float32)
        for term in range(2):
            mm.set_tensor_a(a + term * 40 * 64)
            mm.set_tensor_b(b + term * 64 * 48)
            mm.iterate(term > 0, local_c_matrix=total)
        queue.enque(total)
        asc.fixpipe(c, queue.deque(asc.float32), asc.FixpipeParamsV220(48, 40, 48, 48))
        queue.free_tensor(total)

    clean(launch(body, a, b, c))
    np.testing.assert_array_equal(c, product(a, b).sum(0))


@pytest.mark.parametrize(
    ("dtype", "split", "group"), [("float32", False, 16), ("float32", True, 8), ("float16", False, 16)]
)
def test_nz_in_and_out(dtype, split, group):
    a, b, c = small(48, 64), small(64, 80), np.zeros(48 * 80, dtype)
    config = adv.MatmulConfig(is_enable_channel_split=split)
    types = {"a": kind(form="NZ"), "b": kind(form="NZ"), "c": kind(dtype, form="NZ")}
    clean(multiply(tiling(48, 80, 64), to_nz(a, 16), to_nz(b, 16), c, config=config, **types))
    np.testing.assert_array_equal(c, to_nz(product(a, b), group).ravel())


@pytest.mark.parametrize("mode", ["cube", "one"])
def test_a_c_declared_at_vecin_has_the_whole_matrix_pitch_in_gm(mode):
    a, b, c = small(32, 32), small(32, 60), np.zeros((32, 60), np.float32)
    clean(multiply(tiling(32, 60, 32, single=(32, 20, 32)), a, b, c, "350", mode, c=kind("float32", "VECIN")))
    np.testing.assert_array_equal(c, product(a, b) * (np.arange(60) < 20))


def test_rows_of_c_in_ub_are_whole_blocks_on_350():
    def body(a):
        mm = matmul(tiling(32, 20, 32), c=kind("float32", "VECIN"))
        mm.set_tensor_a(a)
        mm.set_tensor_b(a)
        mm.iterate_all(in_ub(asc.float32, 1024))

    assert "N = 20 to be a multiple of 8" in refusal(launch(body, small(32, 32), chip="350", mode="mix"))


def test_column_major_on_350():
    a, b, c = small(40, 70), small(70, 50), np.zeros((50, 40), np.float32)
    types = {"a": kind(form="COLUMN_MAJOR"), "b": kind(form="COLUMN_MAJOR"), "c": kind("float32", form="COLUMN_MAJOR")}
    clean(multiply(tiling(40, 50, 70), a.T.copy(), b.T.copy(), c, chip="350", **types))
    np.testing.assert_array_equal(c.T, product(a, b))


def test_nd_align_pads_each_row_in_ub():
    a, b, c = small(20, 32), small(32, 13), np.ones((20, 16), np.float32)

    def body(a, b, c):
        mm, tile = matmul(tiling(20, 13, 32), c=kind("float32", "VECIN", "ND_ALIGN")), in_ub(asc.float32, 320)
        mm.set_tensor_a(a)
        mm.set_tensor_b(b)
        mm.iterate_all(tile)
        out_of_ub(c, tile, 320)

    clean(launch(body, a, b, c, mode="one"))
    np.testing.assert_array_equal(c, np.pad(product(a, b), ((0, 0), (0, 3))))


@pytest.mark.parametrize("chip", ["A2", "350"])
def test_gemv_keeps_a_flat_and_takes_a_sixteenth_of_the_l1(chip):
    a, b, held = small(1, 600), small(600, 64), {}
    for form in ("ND", "VECTOR"):
        c = np.zeros((1, 64), np.float32)
        result = clean(multiply(tiling(1, 64, 600, (16, 32, 256)), a, b, c, chip=chip, a=kind(form=form)))
        np.testing.assert_array_equal(c, product(a, b))
        held[form] = next(size for _, name, size in result.program.buffer_use["cube"] if name == "A")
    assert held == {"ND": 16 * 512, "VECTOR": 512}
    assert {each.a.group for each, _ in result.program.census() if isinstance(each, Mmad)} == {0}


def halves(shared, chip="A2", calls=(1, 1), tile_by_tile=False):
    """Each vector core takes 32 rows of A, against all of B."""
    a, b, c = small(64, 384), small(384, 256), np.zeros((64, 256), np.float32)

    def body(a, b, c):
        index = asc.get_block_idx()
        plan = tiling(64, 256, 384, (32, 128, 64), (32, 256, 384), step_n=2, depth_a1=6, depth_b1=12)
        mm = matmul(plan, b=kind(ib_share=shared), config=adv.get_ib_share_norm_config() if shared else None)
        mm.set_tensor_a(a + index * 32 * 384)
        mm.set_tensor_b(b)
        for _ in mm.iterate() if tile_by_tile else ():
            mm.get_tensor_c(c + index * 32 * 256)
        for call in range(0 if tile_by_tile else calls[index]):
            mm.iterate_all(c + index * 32 * 256, fake_msg=call > 0 and index == 1)
        mm.end()

    return launch(body, a, b, c, chip=chip, mode="mix"), c, product(a, b)


@pytest.mark.parametrize("chip", ["A2", "350"])
@pytest.mark.parametrize("tile_by_tile", [False, True])
def test_ib_share_loads_b_once_for_both_vector_cores(chip, tile_by_tile):
    (apart, _, _), (shared, c, expected) = (halves(each, chip, tile_by_tile=tile_by_tile) for each in (False, True))
    np.testing.assert_array_equal(c, expected)
    assert [moves(clean(each), "gm", "l1")[64 * 128 * 2] for each in (apart, shared)] == [24, 12]
    assert shared.mte2_us < apart.mte2_us


def test_ib_share_hangs_unless_both_call_equally_often():
    assert refusal(halves(True, calls=(2, 1))[0]).startswith("deadlock")
    clean(halves(True, calls=(2, 2))[0])


@pytest.mark.parametrize(("chip", "position"), [("A2", "GM"), ("350", "GM"), ("350", "VECIN")])
def test_ib_share_on_both_computes_once_and_splits_m_into_ub(chip, position):
    a, b, c = small(64, 64), small(64, 32), np.zeros((64, 32), np.float32)

    def body(a, b, c):
        mm = matmul(
            tiling(64, 32, 64, (64, 32, 64)), kind(ib_share=True), kind(ib_share=True), kind("float32", position)
        )
        mm.set_tensor_a(a)
        mm.set_tensor_b(b)
        half = in_ub(asc.float32, 1024)
        mm.iterate_all(c if position == "GM" else half)
        if position == "VECIN":
            out_of_ub(c + asc.get_block_idx() * 1024, half, 1024)

    assert mmads(clean(launch(body, a, b, c, chip=chip, mode="mix"))) == {(64, 32, 64): 1}
    np.testing.assert_array_equal(c, product(a, b))


BOTH = {"a": kind(ib_share=True), "b": kind(ib_share=True)}
NZ_IN_L1 = {"position": "TSCM", "form": "NZ"}


@pytest.mark.parametrize(
    ("chip", "mode", "declared", "said"),
    [
        ("310B", "mix", {"a": kind(position="VECOUT")}, "A at VECOUT; it works on"),
        ("310P", "mix", {"a": kind(**NZ_IN_L1)}, "A at TSCM; it works on"),
        ("A2", "cube", {"a": kind(position="TSCM", layout=adv.LayoutMode.NORMAL)}, "declare it NZ"),
        ("A2", "cube", {"a": kind(**NZ_IN_L1, src_pos=P.VECOUT)}, "source position for TSCM; it works on 350"),
        ("A2", "cube", {"bias": kind("float32", "TSCM")}, "bias at TSCM; it works on 350"),
        ("350", "cube", {"c": kind("float32", "CO1", "NZ")}, "C at CO1; it works on A2, A3"),
        ("A2", "cube", {"c": kind("float16", "CO1", "NZ")}, "must be NZ float32"),
        ("A2", "cube", {"a": kind(position="VECOUT")}, "needs a vector core"),
        ("A2", "cube", {"b": kind(form="COLUMN_MAJOR")}, "COLUMN_MAJOR is not on Ascend910B1; use ND (it works on 350"),
        ("350", "mix", {"b": kind(position="VECOUT", form="COLUMN_MAJOR")}, "cannot be COLUMN_MAJOR"),
        ("A2", "cube", {"b": kind(form="VECTOR")}, "B in format VECTOR is not allowed; use ND, NZ"),
        ("310P", "mix", {"a": kind(form="VECTOR")}, "A in format VECTOR is not on Ascend310P3; use ND (it works on"),
        ("A2", "cube", {"a": kind(form="VECTOR")}, "one row, and M = 40"),
        ("310B", "mix", {"c": kind("float32", form="ND_ALIGN")}, "ND_ALIGN is not on Ascend310B1; use ND (it works on"),
        ("A2", "cube", {"a": kind(form="NZ")}, "m = 40 is not a multiple of 16; use 48"),
        ("310P", "mix", {}, "ND_310P"),
        (
            "A2",
            "cube",
            {"config": adv.MatmulConfig(is_enable_channel_split=True)},
            "channel split is for C in format NZ",
        ),
        ("310P", "mix", {"b": kind(ib_share=True)}, "no IBShare; it works on"),
        ("A2", "mix", {"b": kind(ib_share=True)}, "get_ib_share_norm_config"),
        ("A2", "mix", BOTH | {"c": kind("float32", "VECIN"), "policy": 5}, "a path from L0C to UB"),
        ("A2", "mix", {"c": kind("float32", "CO1", "NZ")}, "in cube-only mode"),
        ("A2", "cube", {"a": kind(form="SCALAR")}, "give a number"),
        ("A2", "cube", {"b": kind(sparse=True)}, "only B may be sparse: int8"),
        ("A2", "cube", {"config": adv.get_basic_config(32, 32, 32)}, "has no tails"),
        ("310B", "cube", {"config": adv.get_basic_config(32, 32, 32)}, "basic_block is not on Ascend310B"),
        ("A2", "mix", {"config": adv.get_mdl_config(), "policy": 3}, "NBuffer33 needs cube-only"),
        ("A2", "cube", {"config": adv.get_special_mdl_config(do_mte2_pre_load=1)}, "needs get_mdl_config"),
        ("A2", "cube", {"config": adv.MatmulConfig(is_partial_output=True)}, "is_partial_output needs get_mdl_config"),
        ("A2", "cube", {"c": kind("int32")}, "C in dtype int32 with A float16"),
        ("A2", "cube", {"c": kind("int8")}, "needs set_quant_scalar or set_quant_vector"),
        ("A2", "cube", {"a": kind("bfloat16")}, "dtype_mismatch: A is declared bfloat16"),
    ],
)
def test_refused_by_name(chip, mode, declared, said):
    arrays = small(40, 32), small(32, 20), np.zeros((40, 20), np.float32)
    assert said in refusal(multiply(tiling(40, 20, 32), *arrays, chip=chip, mode=mode, **declared))


@pytest.mark.parametrize(
    ("chip", "plan", "call", "said"),
    [
        ("A2", tiling(64, 32, 32), lambda mm, c: mm.iterate(True), "must be one tile of 32 x 32"),
        ("310B", tiling(32, 32, 32), lambda mm, c: mm.iterate(True), "no partial sum"),
        ("310P", tiling(32, 32, 32), lambda mm, c: mm.iterate_all(c, 2), "no atomic max or min"),
        ("310P", tiling(32, 32, 32), lambda mm, c: mm.set_hf32(True), "has no hf32"),
        ("A2", tiling(32, 32, 32), lambda mm, c: mm.iterate_all(c, sync=False), "only in MIX mode"),
        ("A2", tiling(32, 32, 32), lambda mm, c: mm.wait_iterate_all(), "deadlock"),
        ("A2", tiling(32, 32, 32), lambda mm, c: mm.get_tensor_c(c), "call iterate first"),
        ("A2", tiling(32, 32, 32), lambda mm, c: mm.iterate_all(c, 7), "en_atomic = 7"),
        ("A2", tiling(32, 32, 32), lambda mm, c: (mm.set_bias(c), mm.iterate_all(c)), "enable_bias(True)"),
        ("A2", None, lambda mm, c: mm.iterate_all(c), "has no tiling"),
        ("A2", tiling(32, 32, 32, (256, 256, 64)), lambda mm, c: mm.iterate_all(c), "needs 262,144 B of 131,072"),
    ],
)
def test_calls_refused_by_name(chip, plan, call, said):
    def body(a, c):
        mm = matmul(plan)
        mm.set_tensor_a(a)
        mm.set_tensor_b(a)
        call(mm, c)

    assert said in refusal(launch(body, small(64, 32), np.zeros((64, 32), np.float32), chip=chip))


def in_l1(dtype, elements, source):
    queue = asc.TQue(P.TSCM)
    asc.TPipe().init_buffer(queue, 1, dtype.bytes_of(elements))
    held = queue.alloc_tensor(dtype)
    asc.data_copy(held, source, elements)
    queue.enque(held)
    return queue.deque(dtype)


def test_a_batch_of_b_and_its_bias_at_tscm_on_350():
    a, b, bias = small(2, 32, 48), small(2, 48, 64), small(2, 1, 64, dtype=np.float32)
    c, normal = np.zeros((2, 32, 64), np.float32), {"layout": adv.LayoutMode.NORMAL}

    def body(a, b, bias, c):
        types = kind(**normal), kind(**NZ_IN_L1, **normal), kind("float32", **normal), kind("float32", "TSCM")
        mm = matmul(tiling(32, 64, 48, is_bias=1), *types)
        mm.set_tensor_a(a)
        mm.set_tensor_b(in_l1(asc.float16, 2 * 48 * 64, b))
        mm.set_bias(in_l1(asc.float32, 128, bias))
        mm.iterate_batch(c, 2, 2, False)

    arrays = a, np.stack([to_nz(each, 16) for each in b]), bias, c
    assert moved(clean(launch(body, *arrays, chip="350")), "gm", "l1") == a.nbytes + b.nbytes + bias.nbytes
    np.testing.assert_array_equal(c, product(a, b) + bias)


@pytest.mark.parametrize("chip", ["A2", "350"])
def test_a_vector_core_has_its_cube_core_fill_tscm_from_gm(chip):
    a, b, c = small(32, 48), small(48, 32), np.zeros((32, 32), np.float32)

    def body(a, b, c):
        mm = matmul(tiling(32, 32, 48), a=kind(**NZ_IN_L1))
        mm.set_tensor_a(in_l1(asc.float16, 32 * 48, a))
        mm.set_tensor_b(b)
        mm.iterate_all(c)

    clean(launch(body, to_nz(a, 16), b, c, chip=chip, mode="one"))
    np.testing.assert_array_equal(c, product(a, b))


@pytest.mark.parametrize(("chip", "dtype", "said"), [("A2", "float32", "only to GM"), ("350", "float16", "ND float32")])
def test_what_a_product_of_two_vector_cores_cannot_write_to_ub(chip, dtype, said):
    def body(a):
        mm = matmul(tiling(32, 32, 32), c=kind(dtype, "VECIN"), **BOTH)
        mm.set_tensor_a(a)
        mm.set_tensor_b(a)
        mm.iterate_all(in_ub(getattr(asc, dtype), 1024))

    assert said in refusal(launch(body, small(32, 32), chip=chip, mode="mix"))
