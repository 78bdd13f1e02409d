from importlib import import_module
from operator import attrgetter

import ml_dtypes
import numpy as np
import pytest

from ascend_sim import SimError, asc
from ascend_sim.asc import missing
from ascend_sim.asc.binding import bound_as_asc
from ascend_sim.asc.runtime import config
from lang.harness import POS, attempt, codes, noise, run


def increment(dst, src, count=64):
    at = asc.get_block_idx() * count
    for step in asc.range(0, count, 32):
        left, right = asc.LocalTensorAuto(src.dtype, 32), asc.LocalTensorAuto(src.dtype, [2, 16])
        asc.data_copy(left, src[at + step :], 32)
        asc.adds(right, left, 1, 32)
        asc.data_copy(dst[at + step :], right, 32)


def test_automatic_tensors_are_placed_once_and_synchronised():
    src, dst = noise(1024, np.float32), np.zeros(1024, np.float32)
    result = run(increment, dst, src, 512, blocks=2)
    assert np.array_equal(dst, src + 1)
    assert [size for *_, size in result.program.buffer_use["vector"]] == [128, 128]
    assert set(codes(increment, dst, src, 512, insert_sync=False)) == {"race"}


def test_insert_sync_serves_hand_placed_tensors_in_a_rolled_loop():
    def kernel(dst, src):
        local = asc.LocalMemAllocator().alloc(POS.VECIN, src.dtype, 32)
        for to, fro in asc.repeat(4, (dst, 32), (src, 32)):
            asc.data_copy(local, fro, 32)
            asc.abs(local, local, 32)
            asc.data_copy(to, local, 32)

    src, dst = noise(128, np.float32), np.zeros(128, np.float32)
    run(kernel, dst, src, insert_sync=True)
    assert np.array_equal(dst, abs(src))
    assert "race" in codes(kernel, dst, src)


def test_more_blocks_than_cores_run_in_waves():
    src, dst = noise(100 * 64, np.float32), np.zeros(100 * 64, np.float32)
    one, three = (run(increment, dst, src, blocks=blocks) for blocks in (48, 100))
    assert np.array_equal(dst, src + 1)
    assert len(three.program.cores) == 48
    assert three.core_time_us > one.core_time_us
    assert three.mte3_us > 1.5 * one.mte3_us
    assert codes(asc.sync_all, blocks=49, kernel_type="MIX_AIV_1_0") == ["deadlock"]
    run(asc.sync_all, blocks=48, kernel_type="MIX_AIV_1_0")


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [(False, 0, 0, 1), (False, 1, 0, 1)]),
        ({"matmul_cube_only": True}, [(True, 0, 0, 1), (True, 1, 0, 1)]),
        ({"kernel_type": config.KernelType.MIX_AIC_1_1}, [(aic, i, 0, 1) for aic in (False, True) for i in (0, 1)]),
        ({"kernel_type": "MIX_AIC_1_2"}, [*((False, i, i % 2, 2) for i in range(4)), (True, 0, 0, 1), (True, 1, 0, 1)]),
    ],
)
def test_kernel_types(options, expected):
    def kernel(seen):
        seen.append((asc.ascend_is_aic(), asc.get_block_idx(), asc.get_sub_block_idx(), asc.get_task_ratio()))

    run(kernel, seen := [], blocks=2, **options)
    assert sorted(seen) == expected


def test_a_cube_kernel_with_no_type_runs_with_a_warning():
    result = attempt(lambda src: asc.data_copy(asc.LocalTensor(src.dtype, POS.A1), src, 64), np.zeros(64, np.float32))
    assert [(each.code, each.severity) for each in result.findings] == [("kernel_type", "warning")]
    assert result.mte2_us > 0


def test_strided_and_shared_arrays_are_written_in_place():
    table = noise((64, 2), np.float32)
    expected = table[:, 0] + 1
    run(increment, table[:, 1], table[:, 0])
    assert np.array_equal(table[:, 1], expected)
    run(increment, table[:, 1], table[:, 1])
    assert np.array_equal(table[:, 1], expected + 1)

    def twice(first, second):
        increment(first, first)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        increment(second, second, 32)

    whole = np.zeros(64, np.float32)
    run(twice, whole, whole[32:])
    assert list(whole) == [1] * 32 + [2] * 32


def test_each_core_gets_its_own_struct():
    class Tiling(asc.Struct):
        rows = asc.Field(asc.int32, default=1)

    def kernel(tiling, seen):
        tiling.rows += 1
        seen.append(tiling.rows)

    tiling = Tiling(rows=5)
    run(kernel, tiling, seen := [], blocks=3)
    assert (seen, tiling.rows) == ([6, 6, 6], 5)


@pytest.mark.parametrize(("pinned", "soc"), [(None, "Ascend910B4-1"), ("910B3", "Ascend910B3")])
def test_a_chosen_chip_wins_over_set_platform(pinned, soc):
    with asc.simulate(pinned):
        config.set_platform("Model", config.Platform.Ascend910B4_1)
        assert asc.jit(lambda: None)[1, None]().chip == soc


def test_timing_alone_gives_the_same_cycles_and_leaves_the_arrays():
    dst, src = np.zeros((2, 64), np.float32)
    with asc.simulate(numerics=False):
        cycles = asc.jit(increment)[1](dst, src=src, always_compile=True).cycles
    assert not dst.any()
    assert cycles == run(increment, dst, src).cycles


def test_a_call_that_is_not_simulated_stops_at_its_line():
    def kernel():
        asc.load_image_to_local(None)

    (finding,) = attempt(kernel).findings
    assert (finding.code, finding.line) == ("unsupported", kernel.__code__.co_firstlineno + 1)
    assert "asc.load_image_to_local" in finding.message
    assert not missing.NAMES & set(vars(asc))
    with pytest.raises(AttributeError, match="did you mean data_copy"):
        attempt(lambda: asc.data_cpy())


def test_a_failure_outside_simulate_warns():
    with pytest.warns(RuntimeWarning, match="called trap"):
        asc.jit(asc.trap)[1]()


def test_printf_prints_once_for_each_core(capsys):
    run(lambda: asc.printf("block %ld of %u\n", asc.get_block_idx(), asc.get_block_num()), blocks=2)
    assert capsys.readouterr().out == "block 0 of 2\nblock 1 of 2\n"


@pytest.mark.parametrize(
    ("launch", "words"),
    [
        (lambda data: asc.jit(increment)[0], "from 1 to 65,535"),
        (lambda data: asc.jit(insert_synk=True)(increment), "did you mean insert_sync"),
        (lambda data: run(increment, data, data, kernel_type="MIX"), "kernel_type"),
        (lambda data: run(increment, data[:96], data[32:]), "partly overlaps"),
        (lambda data: run(increment, np.broadcast_to(data, data.shape), data), "read-only"),
        (lambda data: run(increment, data, data.astype(complex)), "src: a kernel cannot take"),
        (lambda data: run(increment, data, data.astype(ml_dtypes.int4)), "pack two to a byte"),
        (lambda data: asc.get_block_idx(), "outside a kernel"),
    ],
)
def test_refusals(launch, words):
    with pytest.raises(SimError, match=words):
        launch(np.zeros(128, np.float32))


@pytest.mark.parametrize(
    ("path", "name"),
    [
        ("", "Matmul"), (".math", "tanh"), (".matmul", "register_matmul"), (".tiling", "TCubeTiling"),
        (".types", "MatmulConfig"), (".utils", "get_normal_config"),
    ],
)  # fmt: skip
def test_pyascs_inner_paths_give_the_same_names(path, name):
    with bound_as_asc():
        assert getattr(import_module(f"asc.language.adv{path}"), name) is getattr(asc.adv, name)
        assert attrgetter(f"language.adv{path}.{name}")(asc) is getattr(asc.adv, name)


def test_a_block_inside_an_exact_one_is_exact():
    with asc.simulate(exact=True), asc.simulate("950") as inner:
        assert inner.exact


def test_an_array_that_did_not_come_through_a_launch_is_refused():
    def kernel(data):
        asc.GlobalTensor().set_global_buffer(data)

    with pytest.raises(SimError, match=r"launch it as kernel\[blocks\]"):
        asc.jit(kernel)(np.zeros(8))
    (finding,) = attempt(lambda: kernel(np.zeros(8))).findings
    assert "pass the array to the launch" in finding.message
