"""What the tile loop copies, and that rolling it changes nothing."""

from math import gcd
from unittest.mock import patch

import pytest
from hypothesis import given
from msgspec.structs import replace

import ascend_sim as sim
from ascend_sim.hardware.dtypes import E8M0, FLOAT16
from ascend_sim.isa.instructions import Barrier
from ascend_sim.isa.program import straight_runs
from ascend_sim.isa.view import View
from ascend_sim.lang.tensors import GlobalTensor
from ascend_sim.matmul import loop
from ascend_sim.matmul.problem import dense
from ascend_sim.operators.matmul.slices import SliceRecorder
from matmul_kernels import mmads, moves
from strategies import scenarios, seeded

KIB = 1024
A_BLOCK, B_BLOCK = 16 * KIB, 32 * KIB


def one_core(m, n, k, chip="A2", dtype="fp16", check=False, **schedule):
    if "l1_tile" not in schedule:
        schedule = {"base_m": 128, "base_n": 256, "base_k": 64, "single_core_m": m, "single_core_n": n} | schedule
    scenario = {"chip": chip, "m": m, "n": n, "k": k, "a": dtype, "b": dtype}
    return sim.run(scenario | {"schedule": {"used_core_num": 1} | schedule}, check=check)


@pytest.mark.parametrize(
    ("template", "copies"), [("norm", {A_BLOCK: 32, B_BLOCK: 16}), ("mdl", {4 * A_BLOCK: 8, 4 * B_BLOCK: 8})]
)
def test_norm_copies_blocks_and_mdl_panels(template, copies):
    result = one_core(256, 512, 512, template=template, step_ka=4, step_kb=4, depth_a1=8, depth_b1=8)
    assert moves(result, "gm", "l1") == copies
    assert mmads(result) == {(128, 256, 64): 32}
    assert moves(result, "l0c", "gm") == {128 * KIB: 4}


@pytest.mark.parametrize(("depth", "copies"), [(8, 8), (6, 4 + 3 * 4), (3, 1 + 3 * 7), (2, 3 * 8)])
def test_norms_cache_is_a_pinned_prefix(depth, copies):
    assert moves(one_core(384, 256, 512, depth_a1=2, depth_b1=depth), "gm", "l1")[B_BLOCK] == copies


def test_mdl_keeps_a_panel_only_if_it_is_all_of_k():
    def copies(step_k, **more):
        return moves(one_core(256, 512, 128, template="mdl", step_ka=step_k, step_kb=step_k, **more), "gm", "l1")

    assert copies(1) == {A_BLOCK: 8, B_BLOCK: 8}
    assert copies(2) == {2 * A_BLOCK: 4, 2 * B_BLOCK: 2}
    assert copies(2, step_m=2) == {4 * A_BLOCK: 1 + 2}


def test_special_mdl_serves_two_tiles_from_one_panel_of_a():
    schedule = {"base_n": 128, "step_ka": 1, "step_kb": 1}
    assert moves(one_core(128, 256, 256, template="mdl", **schedule), "gm", "l1") == {A_BLOCK: 8 + 8}
    assert moves(one_core(128, 256, 256, template="special_mdl", **schedule), "gm", "l1") == {A_BLOCK: 4, B_BLOCK: 4}


@pytest.mark.parametrize(("n", "barriers"), [(144, 2), (160, 0)])
def test_an_mmad_of_under_ten_fractals_is_followed_by_a_barrier(n, barriers):
    census = one_core(16, n, 128).program.census()
    assert sum(times for each, times in census if isinstance(each, Barrier) and each.pipe.name == "CUBE") == barriers


@pytest.mark.parametrize(("dtype", "k", "base_k", "padded"), [("fp16", 200, 128, 208), ("int8", 80, 48, None)])
def test_an_unaligned_k_tail_is_right_and_pays_for_its_padding(dtype, k, base_k, padded):
    def run(k):
        return one_core(64, 128, k, dtype=dtype, check=True, base_m=64, base_n=128, base_k=base_k)

    result = run(k)
    assert result.check.passed
    assert mmads(result) == {(64, 128, base_k): 1, (64, 128, k - base_k): 1}
    if padded:
        assert run(padded - 16).cube_us < result.cube_us == run(padded).cube_us


def test_an_mx_stripe_of_448_is_three_steps_of_128_and_one_of_64():
    result = one_core(256, 256, 896, "950", "mxfp4", l1_tile=[256, 256, 448], l0_tile=[256, 256, 128], scale_k=16 * 448)
    assert mmads(result) == {(256, 256, 128): 6, (256, 256, 64): 2}
    assert moves(result, "gm", "l1") == {256 * 448 // 2: 4, 256 * 896 // 32: 2}


def test_mx_pays_for_k_rounded_up_to_64():
    short, whole = (one_core(64, 64, k, "950", "mxfp8", base_m=64, base_n=64, base_k=128) for k in (96, 128))
    assert short.cube_us == whole.cube_us


@pytest.mark.parametrize("k_rows", [False, True])
def test_scale_offsets(k_rows):
    layout = dense(FLOAT16, 5, 160, k_rows).of_scales(5, 160)
    view = layout.view(GlobalTensor(0, E8M0), 5, 160)
    for i, j in ((0, 0), (3, 1), (4, 4), (2, 5)):
        assert view.offset(i, j) == (j // 2 * 2 * 5 + 2 * i + j % 2 if k_rows else i * 2 * 3 + j)


def absolute(value, bases):
    if isinstance(value, View):
        return replace(value, address=value.address + bases[value.base], base=0)
    return value


def flattened(program):
    return [
        [
            (type(each), *(absolute(getattr(each, name), bases) for name in each.__struct_fields__ if name != "where"))
            for run, bases in straight_runs(stream.nodes)
            for each in run
        ]
        for stream in program.streams
    ]


def record_every_time(key, addresses, record, *arguments, bases):
    return record([GlobalTensor(address) for address in addresses], *arguments)


def sweep_every_chunk(self, at, end):
    panels = [loader.policy.panel_k for loader in self._loaders if loader.policy.panel_k < self._call.form.k]
    chunk = gcd(*panels) or self._call.form.k
    for start in range(at, end, chunk):
        self._chunk(start, min(chunk, end - start))


def write_every_slice(self, blocks, tiles_of, write):
    write([tile for block in blocks for tile in tiles_of(block)], None)


@seeded(60)
@given(scenarios())
def test_the_rolled_program_is_the_unrolled_one(scenario):
    rolled = sim.run(scenario).program
    with (
        patch.object(loop, "call_template", record_every_time),
        patch.object(loop.TileLoop, "_sweep", sweep_every_chunk),
        patch.object(SliceRecorder, "record", write_every_slice),
    ):
        unrolled = sim.run(scenario).program
    assert flattened(rolled) == flattened(unrolled)
