"""The host tilers. The vendor's cuts are what asc-devkit's tiler gives, and its verdicts what its tests assert."""

from math import prod

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ascend_sim import asc
from ascend_sim.asc import adv
from ascend_sim.asc.lib import host
from matmul_kernels import clean, kind, launch, matmul, product, small
from strategies import seeded, sizes


def ask(shape, chip="A2", dtype="FLOAT16", c="FLOAT", a_form="ND", c_at="GM", trans=(False, False), dim=1, **calls):
    with asc.simulate(chip):
        tiler = host.MultiCoreMatmulTiling(host.get_ascendc_platform())
    inputs, gm, nd = host.DataType[f"DT_{dtype}"], host.TPosition.GM, host.CubeFormat.ND
    tiler.set_a_type(gm, host.CubeFormat[a_form], inputs, trans[0])
    tiler.set_b_type(gm, nd, inputs, trans[1])
    tiler.set_c_type(host.TPosition[c_at], nd, host.DataType[f"DT_{c}"])
    tiler.set_org_shape(*shape)
    tiler.set_shape(*shape)
    tiler.set_dim(dim)
    for name, arguments in calls.items():
        assert getattr(tiler, name)(*arguments) in (0, None)
    plan = adv.TCubeTiling()
    return tiler.get_tiling(plan), plan, tiler


@seeded(25)
@given(
    st.tuples(sizes(300), sizes(40).map(lambda n: 8 * n), sizes(700)),
    st.sampled_from([("A2", "cube"), ("A2", "mix"), ("350", "mix"), ("310P", "mix")]),
    st.sampled_from([1, 2, 5, 12]),
    st.tuples(st.booleans(), st.booleans()),
    st.booleans(),
    st.booleans(),
)
def test_every_tiling_runs_on_norm_and_mdl_with_the_usual_offsets(shape, where, dim, trans, mdl, split_k):
    (m, n, k), (chip, mode) = shape, where
    status, plan, _ = ask(shape, chip, trans=trans, dim=dim, enable_multi_core_split_k=[split_k])
    assert status == 0
    assert plan.used_core_num <= dim
    a, b, c = small(m, k), small(k, n, seed=1), np.zeros((m, n), np.float32)
    shares = prod(map(asc.ceildiv, shape, (plan.single_core_m, plan.single_core_n, plan.single_core_k)))

    def body(a, b, c):
        mm = matmul(
            plan, kind(is_trans=trans[0]), kind(is_trans=trans[1]), config=adv.get_mdl_config() if mdl else None
        )
        if asc.get_block_idx() < min(plan.used_core_num, shares):
            rest, row = divmod(asc.get_block_idx(), asc.ceildiv(m, plan.single_core_m))
            depth, col = divmod(rest, asc.ceildiv(n, plan.single_core_n))
            row, col, depth = row * plan.single_core_m, col * plan.single_core_n, depth * plan.single_core_k
            mm.set_tensor_a(a + (depth * m + row if trans[0] else row * k + depth), trans[0])
            mm.set_tensor_b(b + (col * k + depth if trans[1] else depth * n + col), trans[1])
            mm.set_tail(
                min(plan.single_core_m, m - row), min(plan.single_core_n, n - col), min(plan.single_core_k, k - depth)
            )
            mm.iterate_all(c + row * n + col, en_atomic=int(split_k))
        mm.end()

    stored = [each.T.copy() if flipped else each for each, flipped in zip((a, b), trans)]
    clean(launch(body, *stored, c, chip=chip, mode=mode, blocks=dim))
    np.testing.assert_array_equal(c, product(a, b))


@pytest.mark.parametrize(
    ("shape", "options", "cut", "base", "order"),
    [
        ((512, 128, 128), {"dim": 2}, (2, 512, 64, 128), (256, 64, 64), (0, 2, 1)),
        ((512, 512, 128), {"dim": 2}, (2, 256, 512, 128), (128, 256, 64), (0, 2, 2)),
        ((1024, 512, 256), {"dim": 16, "dtype": "FLOAT"}, (16, 128, 256, 256), (128, 256, 32), (1, 1, 1)),
        ((64, 64, 64), {"dim": 16}, (1, 64, 64, 64), (64, 64, 64), (0, 1, 1)),
        ((1000, 700, 500), {"dim": 24}, (16, 126, 352, 500), (128, 256, 64), (1, 1, 1)),
        ((4096,) * 3, {"dim": 32, "chip": "950", "trans": (0, 1)}, (32, 128, 4096, 4096), (128, 256, 64), (0, 1, 1)),
        ((16, 16, 1024), {"dim": 24, "enable_multi_core_split_k": [True]}, (2, 16, 16, 512), (16, 16, 512), (0, 1, 1)),
        ((128, 2048, 1024), {"dim": 8, "chip": "310P"}, (8, 128, 256, 1024), (128, 256, 64), (0, 1, 1)),
        ((4096, 4096, 1024), {"dim": 24, "set_shape": (-1, -1, -1)}, (24, 1024, 768, 1024), (128, 256, 64), (0, 1, 1)),
        ((128, 2048, 512), {"dim": 24, "set_shape": (-1, -1, 512)}, (16, 128, 128, 512), (128, 128, 128), (0, 1, 1)),
    ],
)  # fmt: skip
def test_the_vendors_cut_base_block_and_order(shape, options, cut, base, order):
    _, plan, tiler = ask(shape, **options)
    assert (plan.used_core_num, *tiler.get_single_shape()) == cut
    assert (plan.base_m, plan.base_n, plan.base_k) == base
    assert (plan.iterate_order, plan.step_m, plan.step_n) == order


@pytest.mark.parametrize("traverse", ["FIRSTM", "FIRSTN"])
def test_a_fused_kernel_gets_the_tiles_and_the_order_it_asked_for(traverse):
    options = {"set_traverse": [host.MatrixTraverse[traverse]], "set_fix_split": (256, 128, -1), "enable_bias": [True]}
    _, plan, _ = ask((1024, 640, 256), dim=2, c_at="VECCALC", **options)
    assert (plan.single_core_m, plan.single_core_n, plan.base_m, plan.base_n) == (512, 640, 256, 128)
    assert (plan.iterate_order, plan.is_bias) == (traverse == "FIRSTN", 1)


def test_a_kernel_may_reserve_two_of_the_tilers_tiles_in_ub_and_use_one():
    _, plan, _ = ask((1024, 512, 256), dtype="FLOAT", c_at="VECCALC", dim=16)
    a, b, c = small(1024, 256, dtype=np.float32), small(256, 512, dtype=np.float32), np.zeros((1024, 512), np.float32)

    def body(a, b, c):
        col, row = divmod(asc.get_block_idx(), 8)
        queue = asc.TQue(asc.TPosition.VECOUT, 1)
        asc.TPipe().init_buffer(queue, 2, 4 * plan.base_m * plan.base_n)
        mm = matmul(plan, kind("float32"), kind("float32"), kind("float32", "VECCALC"))
        mm.set_tensor_a(a + row * 128 * 256)
        mm.set_tensor_b(b + col * 256)
        while mm.iterate():
            mm.get_tensor_c(tile := queue.alloc_tensor(asc.float32), en_sequential_write=True)
            queue.enque(tile)
            asc.data_copy(c + row * 128 * 512 + col * 256, queue.deque(asc.float32), asc.DataCopyParams(128, 32, 0, 32))
            queue.free_tensor(tile)

    result = launch(body, a, b, c, mode="mix", blocks=8)
    assert [(each.code, each.severity) for each in result.findings] == [("over_reserved", "warning")]
    np.testing.assert_array_equal(c, product(a, b))


def test_a_launch_that_counts_on_another_cut_is_told_the_tilers():
    _, plan, _ = ask((512, 128, 128), dim=2)

    def body(a, b, c):
        mm = matmul(plan)
        mm.set_tensor_a(a + asc.get_block_idx() * 256 * 128)
        mm.set_tensor_b(b)
        mm.iterate_all(c + asc.get_block_idx() * 256 * 128)

    findings = launch(body, small(512, 128), small(128, 128), np.zeros((512, 128), np.float32), blocks=2).findings
    assert (findings[0].severity, findings[-1].code) == ("error", "tiling_in_use")
    assert "over 2 cores into 512 x 64 x 128" in findings[-1].message


def test_the_setters_that_return_nothing_in_pyasc():
    tiler = ask((32, 16, 8))[2]
    assert tiler.set_matmul_config_params(0) is tiler.enable_multi_core_split_k(True) is None


def test_buffer_space_binds():
    assert 0 < ask((1024, 1024, 1024), set_buffer_space=(65536,))[1].share_l1_size <= 65536


@pytest.mark.parametrize(
    ("call", "arguments"),
    [
        ("set_split_range", (64, 64, 32)),
        ("set_single_range", (64, -1, -1)),
        ("set_align_split", (96, 96, -1)),
        ("set_fix_split", (-1, -1, 16)),
    ],
)
def test_what_the_vendors_tiler_ignores_is_ignored_aloud(call, arguments, caplog):
    assert ask((1024, 1024, 1024), dim=4, **{call: arguments})[1] == ask((1024, 1024, 1024), dim=4)[1]
    assert call in caplog.text


def test_types_are_float32_and_cores_one_until_they_are_set(caplog):
    with asc.simulate("A2"):
        tiler, plan = host.MultiCoreMatmulTiling(), adv.TCubeTiling()
    tiler.set_shape(32, 16, 8)
    assert (tiler.set_fix_split(24), tiler.set_fix_split(32, 16, 8), tiler.get_tiling(plan)) == (-1, 0, 0)
    assert (plan.used_core_num, plan.base_m, plan.base_n, plan.base_k) == (1, 32, 16, 8)
    assert "base_m = 24 is not a multiple of 16" in caplog.text


def test_float32_runs_with_the_base_k_of_8_that_the_tiler_gives_it():
    _, plan, _ = ask((48, 32, 40), dtype="FLOAT")
    plan.base_k = 8
    a, b, c = small(48, 40, dtype=np.float32), small(40, 32, dtype=np.float32), np.zeros((48, 32), np.float32)

    def body(a, b, c):
        mm = matmul(plan, kind("float32"), kind("float32"))
        mm.set_tensor_a(a)
        mm.set_tensor_b(b)
        mm.iterate_all(c)

    clean(launch(body, a, b, c))
    np.testing.assert_array_equal(c, product(a, b))


THREE = {"set_matmul_config_params": (1, False, host.ScheduleType.N_BUFFER_33)}
FP32_THREE = THREE | {"dtype": "FLOAT"}
LAYOUTS = {"set_a_layout": (1, 32, 2, 3, 80), "set_b_layout": (1, 4096, 2, 3, 80), "set_c_layout": (1, 32, 2, 3, 4096)}


@pytest.mark.parametrize(
    ("shape", "options", "rule"),
    [
        ((1948, 27648, 24), {"dtype": "FLOAT", "trans": (False, True), "dim": 24}, None),
        ((2048, 64, 64), {}, None),
        ((160, 160, 320), FP32_THREE, None),
        ((800, 2048, 64), FP32_THREE, None),
        ((384, 512, 192), FP32_THREE | {"dim": 24, "enable_multi_core_split_k": [True]}, None),
        ((1, 26, 5056), {"chip": "950", "dtype": "FLOAT4_E1M2", "a_form": "VECTOR"}, None),
        ((64, 2048, 0), {}, "POS"),
        ((64, 2048, 64), {"set_fix_split": [128]}, "SHARE"),
        ((384, 512, 192), FP32_THREE | {"set_fix_split": [96], "set_single_shape": (384, 512, 192)}, "NBUFFER33"),
        ((1024, 512, 512), FP32_THREE, "L0A"),
        ((480, 512, 384), THREE | {"c": "FLOAT16", "set_fix_split": (-1, 256)}, "L0C"),
        ((384, 512, 192), FP32_THREE | {"dim": 24}, "NBUFFER33"),
        ((16, 16, 2048), {"set_fix_split": (16, 16), "set_matmul_config_params": (1, False, 1)}, "OUTER_PRODUCT"),
        ((1, 494, 128), {"chip": "310P", "c": "FLOAT16", "set_fix_split": (16, 256, 16)}, "ND_310P"),
        ((32, 4096, 80), LAYOUTS | {"set_batch_num": [2], "set_buffer_space": [262144]}, "BATCH_L1"),
    ],
)
def test_the_vendors_verdicts(shape, options, rule, caplog):
    status, plan, tiler = ask(shape, **options)
    assert status == (-1 if rule else 0)
    if rule:
        assert rule in [each.rule for each in tiler.refusal.violations]
        assert rule in caplog.text
        assert plan == adv.TCubeTiling()


def test_a_batch_is_tiled_by_one_matrix_of_its_layout():
    layouts = {
        "set_a_layout": (2, 32, 1, 3, 64),
        "set_b_layout": (2, 256, 1, 3, 64),
        "set_c_layout": (2, 32, 1, 3, 256),
    }
    _, plan, _ = ask((192, 1536, 64), trans=(False, True), dim=2, set_batch_num=[3], **layouts)
    assert (plan.single_core_m, plan.single_core_n, plan.single_core_k, plan.used_core_num) == (32, 256, 64, 1)
    assert (plan.batch_num, plan.b_layout_info_s, plan.c_layout_info_s2) == (3, 256, 256)
    _, plan, _ = ask((32, 256, 64), trans=(True, False), set_batch_num=[3], **layouts)
    assert plan.single_core_k == 64  # a kernel need not transpose what its tiling allows it to
