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
