"""The studies on attention's schedule."""

import pytest
import yaml
from click.testing import CliRunner

import ascend_sim as sim
from ascend_sim.cli import command

SMALL = {"op": "attention", "q_len": 1, "kv_len": 900, "heads": 8, "kv_heads": 2, "head_dim": 64}


def test_tune_finds_the_split_that_the_library_leaves_out():
    tuning = sim.tune(SMALL | {"schedule": {"pipeline_depth": 1}}, allow={"block_kv": [128, 256]}, budget=24, jobs=1)
    assert tuning.schedule["split_kv"] and not tuning.library.schedule["split_kv"]
    assert tuning.time_us < tuning.library.time_us == sim.run(SMALL).time_us
    assert {(row["pipeline_depth"], row["block_kv"]) for row in tuning.rows} == {(1, 128), (1, 256)}
    assert tuning.counts.simulated == len(tuning.rows) <= 24
    assert tuning.result.time_us == tuning.time_us


def test_only_tries_each_legal_combination_and_nothing_else():
    tuning = sim.tune(SMALL, allow={"block_kv": [128, 192, 256], "drain": [True, False]}, only=True, jobs=1)
    assert (tuning.counts.simulated, tuning.rejections) == (4, {"block_kv": 2})
    with pytest.raises(sim.SimError, match="block_kv: 192"):
        sim.tune(SMALL, allow={"block_kv": [192]}, jobs=1)


def test_a_row_operator_is_searched_the_same_way():
    scenario = {"op": "rms_norm", "rows": 64, "columns": 4096}
    assert sim.tune(scenario, budget=8, jobs=1).time_us < sim.run(scenario).time_us


def test_the_saved_winner_runs_in_its_time_and_has_no_matmul_form(tmp_path):
    (file := tmp_path / "decode.yaml").write_text(yaml.safe_dump(SMALL))
    tune = ["tune", str(file), "--budget", "6", "-j", "1"]
    printed = CliRunner().invoke(command, [*tune, "--save", str(tmp_path / "best.yaml")]).output
    assert f": {sim.run(tmp_path / 'best.yaml').time_us:.2f} us" in printed.splitlines()[0]
    refused = CliRunner().invoke(command, [*tune, "--export", "tcube"])
    assert refused.exit_code == 2 and "matmul-api is for the matmuls" in refused.output


def test_each_piece_of_advice_gives_the_time_that_it_promises():
    scenario = SMALL | {"kv_len": 4096, "schedule": {"split_kv": False}}
    best = sim.explain(result := sim.run(scenario), jobs=1).rows[0]
    assert best["title"] == "split KV across cores"
    assert sim.run(scenario | {"schedule": {"split_kv": True}}).time_us == pytest.approx(best["time_us"])
    assert best["time_us"] < result.time_us


def test_a_sweep_takes_shapes_and_schedule_keys():
    rows = sim.sweep(SMALL, {"schedule.block_kv": [128, 512]}, kv_len=[256, 512], jobs=1).rows
    for row in rows:
        scenario = SMALL | {"kv_len": row["kv_len"], "schedule": {"block_kv": row["schedule.block_kv"]}}
        assert row["time_us"] == pytest.approx(sim.run(scenario).time_us)
    assert len(rows) == 4
