import pytest

import ascend_sim as sim
from ascend_sim.matmul.orders import deal
from ascend_sim.operators.matmul.plan import make_plan
from ascend_sim.operators.matmul.scenario import parse_scenario


def test_cores_share_whole_k_steps_even_if_some_get_fewer():
    schedule = {"l1_tile": [128, 256, 512], "l0_tile": [128, 256, 128], "split_k": 20}
    plan = make_plan(parse_scenario({"m": 128, "n": 256, "k": 16384, "a": "int8", "schedule": schedule}))
    lengths = [block.k for (block,) in deal([(128, 256, 16384)], plan.tiling)]
    assert sorted(lengths) == [512] * 8 + [1024] * 12


@pytest.mark.parametrize("split", [{"split_k": 7}, {"split_k": 7, "reduce": "workspace"}, {"single_core_k": 640}])
@pytest.mark.parametrize("chip", ["310P", "A2"])
def test_a_preloaded_tile_of_another_k_starts_at_its_own_shuffled_panel(chip, split):
    schedule = {"l1_tile": [64, 64, 128], "preload": True, "shuffle_k": True, "used_core_num": 7 + ("split_k" in split)}
    result = sim.run(
        {"chip": chip, "m": 200, "n": 64, "k": 2207, "a": "int8", "schedule": schedule | split}, check=True
    )
    assert result.check.max_abs_error == 0
