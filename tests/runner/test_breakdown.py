import pytest
from hypothesis import given

import ascend_sim as sim
from ascend_sim.hardware.units import Pipe
from strategies import scenarios, seeded

LONG = {"m": 2048, "n": 3000, "k": 8192, "schedule": {"template": "mdl"}}
LONG_MIX = LONG | {"a": "int8", "c": "float16", "epilogue": ["dequant", "gelu"]}


def union(spans):
    total = reached = 0.0
    for start, end in sorted(spans):
        total += max(0.0, end - max(start, reached))
        reached = max(reached, end)
    return total


def assert_accounts_for_the_time(result):
    parts, slack = result.breakdown, 0.002 * result.time_us
    assert sum(parts.critical_path_us.values()) == pytest.approx(result.time_us, rel=0.01)
    assert next(iter(parts.critical_path_us)) == result.bound
    for each in parts.pipes:
        cores = [core for core in result.timeline.runs if core.kind == each.core]
        if each.pipe != "scalar":  # whose busy time includes issuing, which has no intervals
            pipe = Pipe[each.pipe.upper()]
            covered = sum(
                union((one.start, one.end) for one in result.timeline.intervals(core) if one.pipe is pipe)
                for core in cores
            )
            uncovered = result.time_us - result.hardware.microseconds(covered / len(cores))
            assert each.idle_us == pytest.approx(uncovered, abs=10 * slack)
        assert each.idle_us >= -slack
        assert each.busy_us + sum(stall.us for stall in each.stalls) + each.idle_us == pytest.approx(result.time_us)


@seeded(15)
@given(scenarios())
def test_idle_is_what_no_interval_covers(scenario):
    assert_accounts_for_the_time(sim.run(scenario))


@pytest.mark.parametrize("scenario", [LONG, LONG_MIX])
def test_a_replayed_run_adds_up_too(scenario):
    result = sim.run(scenario)
    assert not result.timeline.exact
    assert_accounts_for_the_time(result)


def test_waves_padding_traffic_and_buffers_by_hand():
    schedule = {"l1_tile": [128, 256, 64], "l0_tile": [128, 256, 64], "l1a_stages": 2, "l1b_stages": 1}
    parts = sim.run({"m": 769, "n": 5120, "k": 64, "schedule": schedule}).breakdown
    assert (parts.load.blocks, parts.load.waves, parts.load.last_wave_blocks) == (140, 6, 20)
    assert parts.load.imbalance > 0
    assert parts.padding_waste == pytest.approx(1 - 769 / 784)
    assert parts.dram_read_bytes == pytest.approx(2 * 64 * (769 + 5120), rel=0.01)
    l1 = next(each for each in parts.buffers if each.buffer == "l1")
    assert (l1.used_bytes, l1.capacity_bytes) == (2 * 64 * (2 * 128 + 256), 512 * 1024)


def test_a_built_in_operator_names_no_line_of_ours():
    result = sim.run({"m": 64, "n": 64, "k": 64}).as_dict()
    assert {stall["file"] for pipe in result["breakdown"]["pipes"] for stall in pipe["stalls"]} == {None}
    assert "hotspots" not in result
