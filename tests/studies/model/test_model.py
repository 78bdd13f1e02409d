import json
from pathlib import Path

import pytest

from ascend_sim.errors import SimError
from ascend_sim.hardware.catalog import load_chip
from ascend_sim.hardware.dtypes import dtype_named
from ascend_sim.studies.model.deployment import Deployment
from ascend_sim.studies.model.estimate import estimate_model
from ascend_sim.studies.model.layers import ModelStep, Parallelism, matmuls
from ascend_sim.studies.model.reading import parse_config, read_config
from ascend_sim.studies.model.routing import busiest_device, read_routing
from ascend_sim.studies.pool import workers

MODELS = Path(__file__).parents[3] / "examples" / "models"
DECODE = ModelStep("decode", 8)
TINY = {"model_type": "qwen2_moe", "hidden_size": 128, "num_hidden_layers": 4, "num_attention_heads": 4}
TINY |= {"vocab_size": 1000, "intermediate_size": 256, "num_experts": 4, "num_experts_per_tok": 2}
TINY |= {"moe_intermediate_size": 64, "shared_expert_intermediate_size": 128, "decoder_sparse_step": 2}


def shapes(name, step=DECODE, **layout):
    return {each.name: each for each in matmuls(read_config(MODELS / f"{name}.json"), step, Parallelism(**layout))}


@pytest.mark.parametrize("phase", ["prefill", "decode"])
@pytest.mark.parametrize(
    ("name", "published"),
    [("llama-3-8b", 8.03), ("llama-3-70b", 70.6), ("qwen3-32b", 32.8), ("qwen3-30b-a3b", 30.5), ("deepseek-v3", 671)],
)
def test_the_weights_add_up_to_the_published_parameter_count(name, published, phase):
    found = shapes(name, ModelStep(phase, 8))
    weights = sum(each.times * each.n * each.k * (each.batch or len(each.groups) or 1) for each in found.values())
    embedding = found["lm_head"].n * found["lm_head"].k
    assert (weights + embedding) / 1e9 == pytest.approx(published, rel=0.002)


def test_parallelism_shards_as_serving_engines_do():
    qwen = [(each.n, each.k) for each in shapes("qwen3-32b", tp=4).values()]
    assert qwen[:4] == [(2560, 5120), (5120, 2048), (12800, 5120), (5120, 6400)]
    assert shapes("llama-3-70b", tp=16)["qkv"].n == (4 + 2) * 128
    experts = shapes("deepseek-v3", tp=4, ep=16)["experts_gate_up"]
    assert (len(experts.groups), experts.n, experts.k, experts.times, experts.m) == (
        16,
        4096,
        7168,
        58,
        8 * 4 * 8 // 16,
    )
    assert shapes("qwen3-30b-a3b", routing="even")["experts_gate_up"].groups.count(0) == 64
    assert shapes("qwen3-30b-a3b", tp=4)["experts_down"].k == 768 // 4


def test_a_config_as_hubs_have_it():
    plain = json.loads((MODELS / "qwen3-30b-a3b.json").read_text())
    ragged = plain | {"model_type": "qwen3_vl_moe_text", "rope_scaling": {"factor": 4}, "q_lora_rank": None}
    ragged |= {
        "num_local_experts": ragged.pop("num_experts"),
        "dtype": ragged.pop("torch_dtype"),
        "mlp_only_layers": [],
    }
    wrapped = {"model_type": "qwen3_vl_moe", "hidden_size": 1, "text_config": ragged, "vision_config": {"depth": 27}}
    assert matmuls(parse_config(wrapped), DECODE, Parallelism()) == matmuls(parse_config(plain), DECODE, Parallelism())


@pytest.mark.parametrize(
    ("change", "layout", "message"),
    [
        ({"model_type": "mamba"}, {}, "state-space"),
        ({"model_type": None}, {}, "model_type is missing"),
        ({"hidden_size": None}, {}, "hidden_size is missing"),
        ({"hidden_size": -1}, {}, "hidden_size: -1"),
        ({"num_experts_per_tok": None}, {}, "num_experts_per_tok is missing"),
        ({}, {"tp": 3}, "use one of 1, 2, 4"),
        ({}, {"ep": 8}, "ep: 8 does not divide"),
        ({}, {"routing": [1, 2, 3]}, "3 counts"),
        ({"model_type": "llama"}, {"ep": 2}, "no experts"),
    ],
)
def test_refusals(change, layout, message):
    with pytest.raises(SimError, match=message):
        matmuls(parse_config(TINY | change), DECODE, Parallelism(**layout))


@pytest.mark.parametrize(
    "text",
    ["5,0,9", "5\r\n0\r\n\r\n9\r\n", "\ufeffLayer 3\n\nexpert;rows\n2;9\n0;5\n1;0\n", "e0,e1,e2\n5,0,9", "[5, 0, 9]"],
)
def test_routing_files(text, tmp_path):
    (path := tmp_path / "counts.csv").write_text(text)
    assert read_routing(path) == [5, 0, 9]


@pytest.mark.parametrize(
    "text", ["5,-1,9", "5\n2.5\n", "1,2,3\n4,5,6", "0,5\n0,6", "rows\n5\nmany\n", "rows\n7\n1,200\n", "5\n#N/A\n9"]
)
def test_unclear_routing_files_are_refused(text, tmp_path):
    (path := tmp_path / "counts.csv").write_text(text)
    with pytest.raises(SimError, match="counts"):
        read_routing(path)


@pytest.mark.parametrize(
    "text",
    [
        'rows\n"1,200"\n"2,500"\n"3,310"\n', '"1,200","2,500","3,310"', "0;1,200\n1;2,500\n2;3,310", "1200 2500 3310",
        "0，1200\n1，2500\n2，3310", ",expert,rows\n0,0,1200\n1,1,2500\n2,2,3310", "0: 1200\n1: 2500\n2: 3310",
        "专家,行数\nexpert_2,3310\nexpert_0,1200\nexpert_1,2500",
        "| e | rows |\n|---|---|\n| 0 | 1200 |\n| 1 | 2500 |\n| 2 | 3310 |",
    ],
)  # fmt: skip
def test_routing_files_with_separators_names_and_an_index(text, tmp_path):
    (path := tmp_path / "counts.csv").write_text(text, encoding="gbk" if "专家" in text else "utf-8")
    assert read_routing(path) == [1200, 2500, 3310]


@pytest.mark.parametrize("text", ["rows\n1,200\n2,500\n3,310", "1,200\n2,500", "5,1,024", "1.200\n2.000"])
def test_routing_counts_that_may_have_thousands_separators_are_refused(text, tmp_path):
    (path := tmp_path / "counts.csv").write_text(text)
    with pytest.raises(SimError, match=r"thousands separator|whole numbers"):
        read_routing(path)


def test_the_busiest_device_is_timed():
    assert busiest_device([100, 0, 1, 1, 0, 0], 6, 3) == [1, 1]
    assert busiest_device([1000, 0, 1, 1, 0, 0], 6, 3) == [1000, 0]


def test_totals_tuning_and_a_type_that_one_chip_lacks():
    targets = [Deployment(load_chip(chip), dtype_named("bfloat16")) for chip in ("A2", "310P")]
    with workers(1) as pool:
        good, refused = estimate_model(parse_config(TINY), [DECODE], targets, Parallelism(), pool, budget=8)
    layers = {"qkv": 4, "o": 4, "lm_head": 1}
    assert good.total_us() == pytest.approx(sum(layers.get(each.name, 2) * got.time_us for each, got in good.rows))
    assert good.total_us(tuned=True) < good.total_us()
    assert refused.total_us() is None
    assert "bfloat16 is not supported" in refused.rows[0][1]
