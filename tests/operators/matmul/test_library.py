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
