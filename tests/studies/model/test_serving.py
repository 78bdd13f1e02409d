"""Whole steps."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

import ascend_sim as sim
from ascend_sim.cli import command
from ascend_sim.hardware.catalog import load_chip
from ascend_sim.hardware.dtypes import BFLOAT16
from ascend_sim.studies.model.chains import chain_steps
from ascend_sim.studies.model.deployment import Deployment
from ascend_sim.studies.model.layers import ModelStep, Parallelism, layers
from ascend_sim.studies.model.quantisation import SCHEMES
from ascend_sim.studies.model.reading import parse_config
from ascend_sim.studies.model.serving import WORK_KINDS, Requests

LLAMA = Path(__file__).parents[3] / "examples" / "models" / "llama-3-8b.json"
SMALL = {"hidden_size": 256, "intermediate_size": 256, "num_hidden_layers": 2, "vocab_size": 512, "head_dim": 64}
SMALL |= {"model_type": "llama", "num_attention_heads": 4, "num_key_value_heads": 2}
EXPERTS = {"num_experts": 4, "num_experts_per_tok": 2, "moe_intermediate_size": 128, "first_k_dense_replace": 0}
FEW_CORES = {"extends": "A2", "cube_cores": 2}


def served(config, **options):
    return sim.model(config, **{"input": 32, "output": 8, "chip": FEW_CORES, "jobs": 1} | options).rows


def names(row, phase="decode"):
    return {each["name"] for each in row["operations"] if each["phase"] == phase}


def test_a_step_is_its_chains_and_collectives():
    (row,) = served(SMALL, tp=2, batch=3)
    config, deployment = parse_config(SMALL), Deployment(load_chip(FEW_CORES), BFLOAT16)
    computed_us = sum(
        count * sim.run({"op": "chain", "chip": FEW_CORES, "steps": chain_steps(work, config, deployment)}).time_us
        for count, work in layers(config, ModelStep("decode", 3, 36), Parallelism(tp=2))
    )
    others_ms = row["tpot_communication_ms"] + row["tpot_host_ms"]
    assert row["tpot_ms"] == pytest.approx(computed_us / 1000 + others_ms, rel=1e-4)
    for phase in ("ttft", "tpot"):
        parts = [row[f"{phase}_{kind}_ms"] for kind in WORK_KINDS]
        assert min(parts) > 0 and sum(parts) == pytest.approx(row[f"{phase}_ms"], rel=1e-4)
    assert row["tokens_per_s"] == pytest.approx(3000 / row["tpot_ms"], rel=1e-4)


def test_the_host_pays_for_each_launch_step_and_request():
    costs = {"launch_gap_us": 1, "step_us": 1000, "prefill_us": 5000, "request_us": 100}
    hosts = [dict.fromkeys(costs, 0), costs]
    bare, hosted = served(SMALL, tp=2, batch=3, input=4096, chip=[FEW_CORES | {"host": each} for each in hosts])
    # A layer has ten kernels and two all-reduces, and the model's ends three kernels and two collectives.
    launches = 2 * (10 + 2) + 3 + 2
    for phase, passes, step_us in (("ttft", 2, 6000), ("tpot", 1, 1000)):
        expected_ms = (passes * (launches + step_us) + 3 * 100) / 1000
        assert (bare[f"{phase}_host_ms"], hosted[f"{phase}_host_ms"]) == (0, pytest.approx(expected_ms))
        assert hosted[f"{phase}_ms"] - bare[f"{phase}_ms"] == pytest.approx(expected_ms, abs=0.01)


@pytest.mark.parametrize(("quant", "default"), [("w8a8", "NZ"), ("none", "ND")])
def test_integer_products_take_their_weights_in_nz_unless_told_otherwise(quant, default):
    asked = {"quant": quant, "chip": FEW_CORES, "input": 8}
    times = {each: served(SMALL, weights=each, **asked)[0]["tpot_matmul_ms"] for each in (None, "ND", "NZ")}
    assert times[None] == times[default] and times["ND"] != times["NZ"]


def test_decoding_cannot_beat_reading_the_weights_and_the_cache():
    (row,) = served(LLAMA, chip="A2", tp=8, batch=16, input=64, output=4096)
    layer_bytes = (8.03e9 - 128256 * 4096) * 2 / 8
    cached_bytes = 16 * (64 + 2048) * 32 * 2 * 128 * 2
    for kind, size in (("matmul", layer_bytes), ("attention", cached_bytes)):
        assert 1 < row[f"tpot_{kind}_ms"] / (size / 1600e6) < 5


def test_prompts_are_prefilled_in_passes():
    steps = Requests(5, 3000, 100).steps
    assert [(count, step.tokens, step.sequences) for count, step in steps] == [(2, 6000, 2), (1, 3000, 1), (1, 5, 5)]
    assert steps[-1][1].context == 3050 and Requests(2, 10_000, 1).steps[0] == (2, ("prefill", 10_000, 10_000))


@pytest.mark.parametrize("scheme", SCHEMES)
def test_every_scheme_runs_dense_and_expert_layers(scheme):
    chip = {"extends": "950", "cube_cores": 2} if scheme.startswith("mx") else FEW_CORES
    (row,) = served(SMALL | EXPERTS | {"model_type": "glm4_moe"}, quant=scheme, chip=chip, input=8)
    quantisers = {name for name in names(row) if name.endswith("_quant")}  # the others are fused
    assert quantisers == (set() if scheme.endswith("a16") else {"attention_quant"}) and row["tpot_ms"] > 0


@pytest.mark.parametrize(
    ("keys", "layout", "expected"),
    [
        ({"model_type": "deepseek_v32", **EXPERTS, "index_topk": 16, "index_n_heads": 4}, {}, {"indexer", "absorb_q"}),
        ({"model_type": "deepseek_v3", **EXPERTS}, {"tp": 2, "ep": 4}, {"dispatch", "combine", "shared_down"}),
        ({"model_type": "gpt_oss", **EXPERTS, "sliding_window": 16}, {}, {"experts_swiglu"}),
        ({"model_type": "llama4", **EXPERTS, "attention_chunk_size": 16}, {"tp": 2, "ep": 2}, {"qk_norm", "mlp_sum"}),
        ({"model_type": "gemma3_text"}, {}, {"gelu", "gate", "after_mlp_norm"}),
        ({"model_type": "new", "hidden_act": "gelu"}, {}, {"up", "gelu"}),
    ],
)
def test_each_family_runs_its_own_operations(keys, layout, expected):
    (row,) = served(SMALL | keys, **layout)
    assert expected <= names(row), row.get("error")


def test_fitting_follows_the_chips_memory():
    chips = [FEW_CORES | {"dram_bytes": size} for size in (3 * 2**20, 0)]
    few, many, unknown, _ = served(SMALL, chip=chips, batch=[1, 32])
    assert (few["fits"], many["fits"], unknown["fits"]) == (True, False, None)
    assert many["memory_gb"] - few["memory_gb"] == pytest.approx(31 * 40 * 2 * 2 * 2 * 64 * 2 / 1e9, rel=0.01)


def test_the_command_leads_with_the_answer_in_80_columns(tmp_path):
    (path := tmp_path / "config.json").write_text(json.dumps(SMALL))
    arguments = ["model", str(path), *("--input", "16", "--batch", "1,2", "--tp", "2", "-j", "1")]
    arguments += ["--quant", "w8a8-static,mxfp4"]
    text, as_json = (CliRunner().invoke(command, [*arguments, *more]) for more in ([], ["--json"]))
    lines, rows = text.stdout.splitlines(), [json.loads(line) for line in as_json.stdout.splitlines()]
    assert max(map(len, lines)) <= 80 and "TTFT" in lines[0] and f"{rows[0]['tpot_ms']:.2f}" in lines[1]
    assert "closed form" in text.stdout and text.exit_code == as_json.exit_code == 2
    assert [(row["batch"], "mxfp4" in row.get("error", "")) for row in rows] == [(1, 0), (2, 0), (1, 1), (2, 1)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"decode": 4}, "decode: it is for the table"),
        ({"tune": True}, "tune: it is for the table"),
        ({"dtype": "int8"}, "quant for weights"),
        ({"quant": "w8a9"}, "unknown scheme"),
        ({"batch": 0}, "model.batch"),
        ({"output": -1}, "model.output"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(sim.SimError, match=message):
        served(SMALL, **options)


def test_an_awq_checkpoint_is_served_in_its_own_weights_unless_told_otherwise():
    awq = SMALL | {"quantization_config": {"quant_method": "awq", "bits": 4}}
    assert served(awq) == served(SMALL, quant="w4a16") != served(SMALL) == served(awq, quant="none")
