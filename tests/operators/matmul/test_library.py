import pytest

import ascend_sim as sim
from ascend_sim.operators.matmul.plan import make_plan
from ascend_sim.operators.matmul.scenario import parse_scenario

TRANSPOSED = {"b": {"transposed": True}}


def plan(m, n, k, **keys):
    return make_plan(parse_scenario({"m": m, "n": n, "k": k, "c": "float16"} | keys))


def test_a_large_matmul_gets_the_vendors_published_tiling():
    tiling = plan(4096, 4096, 4096, **TRANSPOSED).tiling
    assert (tiling.base_m, tiling.base_n, tiling.base_k, tiling.step_k, tiling.depth) == (128, 256, 64, (8, 4), (16, 8))
    assert (tiling.template, tiling.order, tiling.unit_flag) == ("mdl", "diagonal", True)
    tiling = plan(4096, 4096, 4096, chip="950").tiling
    assert (tiling.base_m, tiling.base_n, tiling.order, tiling.tail_split) == (256, 256, "aswt", "auto")


@pytest.mark.parametrize(
    ("shape", "keys", "variant"),
    [
        ((16, 2560, 5120), TRANSPOSED, "small shape"),
        ((8192, 8192, 8192), {}, "L2 windows"),
        ((8, 256, 4096), {"a": "float32", "c": "float32", **TRANSPOSED}, "A resident"),
        ((8192, 128, 128), {}, "B resident"),
        ((128, 128, 16384), {}, "multi-core split-K"),
        ((2304, 2048, 28672), {}, "single-core split-K"),
        ((1024, 1024, 8192), {"chip": "950"}, "stream-K"),
        ((2048, 4095, 1024), {}, "basic, inputs repacked"),
    ],
)
def test_the_result_names_the_variant(shape, keys, variant):
    assert plan(*shape, **keys).variant == variant


@pytest.mark.parametrize("shape", [(64, 64, 9216), (4224, 64, 64), (300, 1025, 64)])
def test_variants_compute_the_right_numbers(shape):
    result = sim.run(dict(zip("mnk", shape, strict=True)), check=True)
    assert result.variant != "basic" and result.check.passed


@pytest.mark.parametrize(
    ("shape", "keys", "base"),
    [  # On 20 cores. The profiles of these show MTE1's time, which tells the two bases apart.
        ((4096, 1024, 2048), TRANSPOSED, (256, 128)),
        ((6144, 1024, 4096), {"a": {"transposed": True}}, (256, 128)),
        ((4096, 151936, 1024), TRANSPOSED, (256, 128)),
        ((4096, 4096, 1024), TRANSPOSED, (128, 256)),
        ((4096, 1024, 6144), {}, (128, 256)),
    ],
)
def test_the_base_block_lies_as_in_the_vendors_profiles(shape, keys, base):
    tiling = plan(*shape, chip="910B4", **keys).tiling
    assert (tiling.base_m, tiling.base_n) == base


def test_only_m_shrinks_to_fill_the_rounds_when_nothing_is_transposed():
    tiling = plan(1024, 1024, 1024).tiling
    assert (tiling.base_m, tiling.base_n) == (96, 256)


@pytest.mark.parametrize(("m", "order"), [(512, "m_first"), (513, "diagonal")])
def test_few_rows_of_tiles_share_each_strip_of_weights(m, order):
    assert plan(m, 16384, 8192, **TRANSPOSED).tiling.order == order


@pytest.mark.parametrize(
    ("shape", "b", "repack"),
    [
        ((512, 1152, 4304), {}, None),
        ((512, 1152, 4304), {"format": "NZ"}, "a"),
        ((8192, 4096, 4304), {}, "both"),
        ((8192, 4096, 4352), {}, None),
        ((16384, 8192, 192), {}, None),
    ],
)
def test_only_matmul_v3_repacks_rows_of_whole_blocks(shape, b, repack):
    assert plan(*shape, b={"transposed": True} | b).tiling.repack == repack


@pytest.mark.parametrize(
    ("keys", "kind"),
    [
        ({}, "library"),
        ({"m": 16}, "library_v2"),
        ({"k": 256}, "library_v2"),
        ({"n": 538}, "library_v2"),
        ({"m": 16, "chip": "950"}, "library"),
        ({"m": 16, "a": "int8", "c": "int32"}, "library"),
        ({"m": 16, "b": "int8", "antiquant": True}, "weight_only"),
        ({"m": 16, "schedule": {"base_n": 128}}, "known_tilings"),
    ],
)
def test_a_result_is_of_the_kind_whose_error_it_shares(keys, kind):
    assert sim.run({"m": 1024, "n": 512, "k": 512} | keys).kind == kind


def with_and_without_broadcast(m, n, check):
    scenario = {"m": m, "n": n, "k": 64, "a": "int8", "c": "float16", "epilogue": ["dequant", "per_token_scale"]}
    library = sim.run(scenario, check=check)
    assert library.schedule["broadcast_scale"] and not library.failed
    return library, sim.run(scenario | {"schedule": library.schedule | {"broadcast_scale": False}}, check=check)


@pytest.mark.parametrize(("m", "n"), [(300, 256), (1500, 24), (37, 1000)])
def test_broadcasting_the_scale_gives_the_same_numbers(m, n):
    library, direct = with_and_without_broadcast(m, n, check=True)
    assert (library.output == direct.output).all()


def test_broadcasting_the_scale_slows_a_short_k():
    library, direct = with_and_without_broadcast(2048, 2048, check=False)
    assert library.cycles > 1.05 * direct.cycles


@pytest.mark.parametrize("chip", ["A2", "950"])
def test_a_grouped_matmul_starts_every_core_and_pays_for_empty_groups(chip):
    short, long = (
        sim.run({"chip": chip, "op": "grouped_matmul", "groups": [0] * empty + [16], "n": 64, "k": 64})
        for empty in (0, 100)
    )
    assert short.program.block_dim == short.hardware.cube_cores
    assert long.cycles - short.cycles == pytest.approx(100 * short.hardware.scalar_cycles["group"], abs=2)


def test_msd_launches_only_the_cores_that_have_work():
    narrow, wide = (plan(4, n, 4096, b="int8", antiquant=True).tiling for n in (2048, 8192))
    assert (narrow.base_n, narrow.used_core_num, wide.base_n, wide.used_core_num) == (256, 8, 512, 16)


def test_a_310b4_streams_weights_as_its_boards_do():
    result = sim.run({"chip": "310B4", "m": 1, "n": 8960, "k": 1536, "a": "int8", "b": {"format": "NZ"}})
    assert 9.5 < 8960 * 1536 / result.time_us / 1000 < 13.5


def test_a_small_shape_is_spread_over_most_cores():
    result = sim.run({"chip": "910B3", "m": 16, "n": 2560, "k": 5120, **TRANSPOSED})
    assert len(result.timeline.runs) == 20


@pytest.mark.parametrize("chip", ["910B2", "910B4", "A3", "350", "950", "310P", "310B"])
def test_no_down_projection_of_a_language_model_is_refused(chip):
    layers = [(4096, 14336), (5120, 27648), (8192, 28672), (8192, 29568), (8192, 49152), (16384, 53248), (18432, 73728)]
    for n, k in layers:
        for m in (1, 200, 4096, 32768):
            assert plan(m, n, k, chip=chip, **TRANSPOSED).problem.k == k


@pytest.mark.parametrize(("chip", "keys"), [("910B2", {}), ("910B3", {"bias": "float32"})])
def test_splitting_k_on_one_core_makes_no_cliff(chip, keys):
    below, above = (
        sim.run({"chip": chip, "m": 1280, "n": 3072, "k": k, "c": "float16", **TRANSPOSED, **keys}, exact=True)
        for k in (27136, 27648)
    )
    assert (below.variant, above.variant) == ("L2 windows", "single-core split-K")
    assert 0.8 < above.utilization / below.utilization < 1.3


def test_single_core_split_k_is_near_its_time_on_silicon():
    result = sim.run({"chip": "910B2", "m": 2048, "n": 7168, "k": 16384, "a": "bf16", "c": "bf16", **TRANSPOSED})
    assert result.variant == "single-core split-K"
    assert result.time_us == pytest.approx(1484.19, rel=0.1)


def test_single_core_split_k_computes_the_right_numbers():
    chip = {"extends": "910B2", "cube_cores": 1, "vector_cores": 2}
    result = sim.run({"chip": chip, "m": 200, "n": 600, "k": 27408, "c": "float16", "bias": "float32"}, check=True)
    assert result.variant == "single-core split-K" and result.check.passed
