"""Leaving rows out of a run of attention, against booking every transfer."""

from random import Random

import pytest

import ascend_sim as sim
from ascend_sim.isa.instructions import Mmad
from ascend_sim.operators.registry import operator_named, parse_scenario
from ascend_sim.runner.device import Device
from ascend_sim.timing.records import FOREVER
from ascend_sim.timing.replay import thinning
from ascend_sim.timing.replay.run import replay
from ascend_sim.timing.workload import Workload

FEW_CORES = [
    {"extends": "A2", "cube_cores": 3, "l2_bytes": 12 << 20, "dram_gbps": 200},
    {"extends": "950", "cube_cores": 2, "l2_bytes": 8 << 20, "dram_gbps": 100},
]
PREFILL = {"op": "attention", "chip": FEW_CORES[0], "q_len": 2048, "causal": True}
PREFILL |= {"heads": 8, "kv_heads": 4, "head_dim": 128}


def long_attention(random):
    decode = {"q_len": 1, "kv_len": random.choice([700, 2048]), "batch": 40, "kv_heads": 4, "page_size": 128}
    shape = random.choice([{}, {"causal": False, "q_len": 1024, "batch": 2}, {"q_len": [1500, 200, 1100]}, decode])
    schedule = {"pipeline_depth": random.choice([1, 2]), "drain": random.random() < 0.5, "split_kv": False}
    schedule["dealing"] = random.choice(["round_robin", "ranges", "snake"])
    return PREFILL | shape | {"chip": random.choice(FEW_CORES), "schedule": schedule}


def both(scenario):
    parsed, operator = parse_scenario(scenario), operator_named("attention")
    workload = Workload(operator.record(operator.resolve(parsed, stepped=False), Device(parsed.chip)), parsed.chip)
    return replay(workload, FOREVER, may_skip=True), replay(workload, FOREVER)


def test_a_thinned_run_is_close_to_the_whole_on_generated_runs():
    thinned = 0
    for seed in range(8):
        short, whole = both(long_attention(Random(seed)))
        thinned += short.skipped > 0.4
        assert short.cycles == pytest.approx(whole.cycles, rel=0.025)
        assert sum(short.critical_path.values()) == pytest.approx(short.cycles)
        assert (short.traffic.read, short.traffic.written) == (whole.traffic.read, whole.traffic.written)
        assert short.traffic.dram_bytes == pytest.approx(whole.traffic.dram_bytes, rel=0.1)
        for core, run in whole.runs.items():
            assert short.runs[core].end == pytest.approx(run.end, abs=0.03 * whole.end)
            assert short.runs[core].busy == pytest.approx(run.busy, rel=0.1)
    assert thinned >= 4  # the others are too short, or fail its checks


def test_the_timeline_has_every_instruction_and_spans_the_run():
    short, whole = both(PREFILL)
    assert short.skipped > 0.4
    core = next(iter(whole.runs))
    ours, all_of_them = (
        [each for each in run.intervals(core) if type(each.instruction) is Mmad] for run in (short, whole)
    )
    assert len(ours) == len(all_of_them)
    assert ours[-1].end == pytest.approx(all_of_them[-1].end, rel=0.025)


def test_doubt_makes_it_book_every_transfer(monkeypatch):
    monkeypatch.setattr(thinning, "MAX_DOUBT", 0.0)
    short, whole = both(PREFILL)
    assert (short.skipped, short.cycles) == (0, whole.cycles)


@pytest.mark.parametrize("chip", FEW_CORES)
def test_the_replay_of_attention_equals_stepping(chip):
    scenario = PREFILL | {"chip": chip, "q_len": 1024, "heads": 4}
    stepped = sim.run(scenario, exact=True)
    assert replay(Workload(stepped.program, stepped.hardware), FOREVER).cycles == stepped.timeline.cycles
