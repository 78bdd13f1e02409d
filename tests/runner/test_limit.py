"""The headline's limit, against what doubling each resource buys and what leaving out the waits does."""

import runpy
from collections import Counter
from pathlib import Path
from random import Random

import ascend_sim as sim
from ascend_sim import asc
from ascend_sim.asc.binding import bound_as_asc
from ascend_sim.runner.run import launch
from ascend_sim.studies.explain import _doubled_chips
from ascend_sim.studies.explain.kernels.edits import RecordedKernel
from ascend_sim.studies.explain.kernels.ordering import without_waits
from ascend_sim.views.terminal import result_lines

SCHEDULES = [
    "library",
    {"used_core_num": 4},
    {"template": "norm", "depth_a1": 1, "depth_b1": 1, "used_core_num": 8},
    {"base_m": 64, "base_n": 128, "base_k": 64, "db_l0a": 1, "db_l0b": 1, "used_core_num": 8},
]
SLACK = 0.05
"""Of the run's time."""


def generated(rng):
    chip = {"extends": rng.choice(["910B3", "910B4", "350", "310P3"])}
    chip |= rng.choice([{}, {}, {"dram_gbps": 100}, {"l2_bytes_per_cycle": 4}])
    scenario = {"chip": chip, "cache": rng.choice(["cold", "warm"])}
    if rng.random() < 0.6:
        sizes = {"m": [16, 128, 512], "n": [256, 1024], "k": [128, 1024], "schedule": SCHEDULES}
    else:
        sizes = {"op": ["softmax", "add", "gelu", "rms_norm"], "rows": [64, 512], "columns": [256, 4096]}
        sizes["schedule"] = ["library", "library", {"tile_rows": 1, "buffers": 1}]
    return scenario | {key: rng.choice(values) for key, values in sizes.items()}


def saved(result, program, chip):
    return 1 - launch(program, chip, "").cycles / result.cycles


def disagreement(result):
    limit, savings = result.limit, Counter()
    for name, chip in _doubled_chips(result):
        resource = name.split()[0].lower()
        savings[resource] = max(savings[resource], saved(result, result.program, chip))
    best, named = max(savings.values()), max(savings[each] for each in limit.resources)
    if limit.kind == "start_up" or limit.resources[0] == "launch":
        return None if best < 0.25 else savings
    if limit.kind == "latency":
        return None if named < 0.25 else savings
    if limit.kind == "resource" and named < SLACK:
        return savings
    if limit.kind.endswith("turns"):
        *_, (_, unordered) = without_waits(RecordedKernel(result))
        if saved(result, unordered, result.hardware) < SLACK:
            return "leaving out the waits buys nothing"
    return None if named >= best - SLACK else savings


def test_doubling_what_the_headline_names_buys_most():
    results = [sim.run(generated(Random(seed))) for seed in range(30)]
    misses = [(each, found) for each in results if (found := disagreement(each))]
    assert len(misses) <= 2, misses  # one path cannot show what would take its place
    assert len({each.bound for each in results}) >= 3 and len({each.limit.kind for each in results}) >= 3
    assert all(each.limit.resources[0] == each.bound for each in results)


def test_waiting_for_another_cores_fetch_is_not_charged_to_a_dram_that_is_idle():
    chip = {"extends": "A2", "dram_gbps": 1e6}
    result = sim.run({"m": 2048, "n": 256, "k": 1024, "chip": chip, "schedule": {"single_core_m": 128}})
    assert result.breakdown.critical_path_us.get("dram", 0) < 0.01 * result.time_us


def test_cube_and_vector_that_wait_for_each_other_are_said_to_take_turns():
    with asc.simulate() as simulation, bound_as_asc():
        runpy.run_path(str(Path(__file__).parents[2] / "examples" / "flash_attention.py"), run_name="__main__")
    (result,) = simulation.results
    lines = list(result_lines(result))
    assert lines[0].endswith("cube and vector take turns") and "TFLOPS" in lines[1]
    assert any(line.startswith("  Vector   reductions") for line in lines)
    assert result.as_dict()["limit"]["kind"] == "cores_take_turns"
    (_, apart), _ = without_waits(RecordedKernel(result))
    doubled = max(saved(result, result.program, chip) for _, chip in _doubled_chips(result))
    assert saved(result, apart, result.hardware) > doubled


def test_cube_and_vector_that_overlap_are_not():
    result = sim.run({"op": "attention", "batch": 1, "q_len": 1024, "kv_len": 2048, "heads": 6, "head_dim": 128})
    assert result.limit.kind != "cores_take_turns"


def test_a_pipe_that_only_ends_early_takes_no_turns():
    """MTE2 works without a break, and the epilogue of the last tile follows it."""
    shape = {"m": 128, "n": 768, "k": 1024, "a": "int8", "c": "float16", "epilogue": ["dequant", "gelu"]}
    assert sim.run(shape | {"schedule": {"template": "mdl", "used_core_num": 1}}).limit.text == "MTE2"
