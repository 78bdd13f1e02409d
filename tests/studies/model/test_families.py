"""Configs of each family, against what their makers publish."""

import numpy as np
import pytest

from ascend_sim.errors import SimError
from ascend_sim.studies.model.layers import ModelStep, Parallelism, layers, matmuls
from ascend_sim.studies.model.memory import parameters
from ascend_sim.studies.model.reading import parse_config
from ascend_sim.studies.model.routing import expected_rows


def decoder(kind, count, hidden, inner, heads, kv_heads, words, **more):
    keys = {"model_type": kind, "num_hidden_layers": count, "hidden_size": hidden, "intermediate_size": inner}
    return keys | {"num_attention_heads": heads, "num_key_value_heads": kv_heads, "vocab_size": words} | more


def shapes(config):
    return {each.name: each for each in matmuls(parse_config(config), ModelStep("decode", 1), Parallelism())}


GLM_45 = {"head_dim": 128, "n_routed_experts": 160, "moe_intermediate_size": 1536, "first_k_dense_replace": 3}
V2_LITE = {"q_lora_rank": None, "num_experts_per_tok": 6, "moe_intermediate_size": 1408, "first_k_dense_replace": 1}
GEMMA_4 = {"hidden_size_per_layer_input": 0, "attention_k_eq_v": True, "num_global_key_value_heads": 4}
MAVERICK = {"model_type": "llama4_text", "num_local_experts": 128, "interleave_moe_layer_step": 2}
PUBLISHED = {
    "Llama-2-7B": (6.74, {"model_type": "llava", "text_config": {"model_type": "llama"}}),
    "Qwen-7B": (7.72, decoder("qwen", 32, 4096, 22016, 32, 32, 151936)),
    "ChatGLM3-6B": (
        6.24,
        {
            "model_type": "chatglm",
            "num_layers": 28,
            "hidden_size": 4096,
            "ffn_hidden_size": 13696,
            "kv_channels": 128,
            "num_attention_heads": 32,
            "multi_query_attention": True,
            "multi_query_group_num": 2,
            "padded_vocab_size": 65024,
            "add_qkv_bias": True,
        },
    ),
    "StarCoder": (
        15.5,
        {
            "model_type": "gpt_bigcode",
            "n_layer": 40,
            "n_embd": 6144,
            "n_inner": 24576,
            "n_head": 48,
            "multi_query": True,
            "vocab_size": 49152,
            "activation_function": "gelu",
            "tie_word_embeddings": True,
        },
    ),
    "Mistral-7B": (7.24, {"model_type": "mistral"}),
    "Mixtral-8x7B": (46.7, {"model_type": "mixtral"}),
    "Phi-3-mini": (3.82, {"model_type": "phi3"}),
    "Qwen1.5-MoE-A2.7B": (14.3, {"model_type": "qwen2_moe"}),
    "Qwen3-0.6B": (0.596, decoder("qwen3", 28, 1024, 3072, 16, 8, 151936, tie_word_embeddings=True)),
    "DeepSeek-V2-Lite": (15.7, decoder("deepseek_v2", 27, 2048, 10944, 16, 16, 102400, **V2_LITE)),
    "DeepSeek-V3": (671, {"model_type": "deepseek_v3"}),
    "DeepSeek-V3.2": (671, {"model_type": "deepseek_v32"}),
    "GLM-4-9B": (9.4, {"model_type": "glm4"}),
    "GLM-4.5": (355, decoder("glm4_moe", 92, 5120, 12288, 96, 8, 151552, **GLM_45)),
    "GLM-4.7-Flash": (30, {"model_type": "glm4_moe_lite"}),
    "GLM-5": (744, {"model_type": "glm_moe_dsa"}),
    "gpt-oss-120b": (116.8, {"model_type": "gpt_oss"}),
    "gpt-oss-20b": (20.9, {"model_type": "gpt_oss", "num_hidden_layers": 24, "num_local_experts": 32}),
    "Llama-4-Scout": (109, {"model_type": "llama4", "text_config": {"model_type": "llama4_text"}}),
    "Llama-4-Maverick": (400, {"model_type": "llama4", "text_config": MAVERICK}),
    "Gemma-7B": (8.54, {"model_type": "gemma"}),
    "Gemma-2-2B": (2.61, {"model_type": "gemma2"}),
    "Gemma-3-27B": (27.0, decoder("gemma3_text", 62, 5376, 21504, 32, 16, 262208, head_dim=128)),
    "Gemma-4-31B": (30.7, decoder("gemma4_text", 60, 5376, 21504, 32, 16, 262144, **GEMMA_4)),
    "MiniMax-M2": (229, {"model_type": "minimax_m2"}),
    "OLMo-2-7B": (7.30, decoder("olmo2", 32, 4096, 11008, 32, 32, 100352)),
    "Pythia-6.9B": (6.86, decoder("gpt_neox", 32, 4096, 16384, 32, None, 50432, hidden_act="gelu")),
    "OLMoE-1B-7B": (6.92, decoder("olmoe", 16, 2048, 1024, 16, 16, 50304, num_experts=64, num_experts_per_tok=8)),
}


@pytest.mark.parametrize("name", PUBLISHED)
def test_parameter_counts_are_the_published_ones(name):
    billions, config = PUBLISHED[name]
    # Scout's figure counts its vision encoder, and GLM-4.5's is a round one.
    tolerance = 0.012 if name in ("Llama-4-Scout", "GLM-4.5") else 0.003
    assert parameters(parse_config(config)) / 1e9 == pytest.approx(billions, rel=tolerance)


def test_a_key_left_out_takes_its_default_and_says_so_but_a_null_does_not():
    small = {"model_type": "qwen3", "hidden_size": 1024, "num_attention_heads": 16, "num_key_value_heads": 8}
    assert shapes(small)["qkv"].n == 4096 and "head_dim 128" in parse_config(small).assumed[0]
    assert shapes(small | {"head_dim": None})["qkv"].n == 2048
    assert {"q_a", "gate_up", "shared_down"} <= shapes({"model_type": "deepseek_v3"}).keys()
    assert "q_a" not in shapes({"model_type": "deepseek_v3", "q_lora_rank": None})


def test_biases_and_routers_are_those_of_transformers():
    llama, qwen = shapes({"model_type": "llama", "attention_bias": True}), shapes({"model_type": "qwen2"})
    assert [each[name].bias for each in (llama, qwen) for name in ("qkv", "o")] == [True, True, True, False]
    assert shapes({"model_type": "deepseek_v3"})["router"].precision == "float32"


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ({"model_type": "gpt_oss"}, {"full": 18, "sliding": 18}),
        ({"model_type": "gemma3_text"}, {"full": 4, "sliding": 22}),
        ({"model_type": "llama4_text"}, {"full": 12, "chunked": 36}),
        ({"model_type": "mistral"}, {"sliding": 32}),
        ({"model_type": "mistral", "sliding_window": None}, {"full": 32}),
        ({"model_type": "qwen2", "sliding_window": 131072}, {"full": 32}),
        ({"model_type": "qwen2", "use_sliding_window": True}, {"full": 28, "sliding": 4}),
        ({"model_type": "gpt_oss", "layer_types": ["full_attention"] * 36}, {"full": 36}),
    ],
)
def test_which_layers_have_a_window(config, expected):
    assert {kind.reach: count for kind, count in parse_config(config).layer_kinds.items()} == expected


@pytest.mark.parametrize(("kind", "key"), [("mistral", "sliding_window"), ("llama4", "attention_chunk_size")])
def test_a_windowed_prompt_has_about_the_scores_of_its_mask(kind, key):
    window, tokens = 1024, 5000
    config = parse_config({"model_type": kind, "num_hidden_layers": 1, key: window})
    work = layers(config, ModelStep("prefill", 2 * tokens, tokens), Parallelism())[0][1]
    keys = next(each.keys for each in work if each.name == "attention")
    scores = sum(q * (kv - q) + q * (q + 1) // 2 for q, kv in zip(keys["q_len"], keys["kv_len"]))
    position = np.arange(tokens)
    masked = 2 * (np.minimum(position + 1, window) if kind == "mistral" else position % window + 1).sum()
    assert sum(keys["q_len"]) == 2 * tokens and masked <= scores <= masked * (1.07 if kind == "mistral" else 1)


@pytest.mark.parametrize(
    ("config", "named"),
    [
        ({"model_type": "qwen3_next", "layer_types": ["linear_attention"]}, "linear_attention layers"),
        ({"model_type": "qwen3_next", "linear_conv_kernel_dim": 4}, "linear attention"),
        ({"model_type": "minimax"}, "linear attention"),
        ({"model_type": "minimax_text_01", "attn_type_list": [0, 1]}, "linear attention"),
        ({"model_type": "jamba", "mamba_d_state": 16}, "state-space"),
        ({"model_type": "t5", "is_encoder_decoder": True}, "cross-attention"),
        ({"model_type": "roberta"}, "encoder"),
        ({"model_type": "gemma4_text"}, "per-layer embeddings"),
        (decoder("new", 2, 64, 64, 2, 2, 99, expert_count=8), "expert_count speaks of experts"),
        ({"model_type": "new", "hidden_size": 64}, "num_hidden_layers is missing"),
        ({"model_type": "gpt_oss", "layer_types": ["full_attention"]}, "1 of 36 layers"),
    ],
)
def test_what_cannot_be_timed_is_named(config, named):
    with pytest.raises(SimError, match=named):
        parse_config(config)


@pytest.mark.parametrize(("tokens", "experts", "chosen", "local"), [(32, 256, 8, 32), (1, 128, 8, 128), (9, 16, 1, 16)])
def test_as_many_experts_wake_as_under_random_routing(tokens, experts, chosen, local):
    picks = np.random.default_rng(0).random((400, tokens, experts)).argsort(axis=2)[..., :chosen]
    awake = np.mean([np.count_nonzero(np.unique(each) < local) for each in picks])
    rows = expected_rows(total := tokens * chosen * local // experts, local, tokens, chosen / experts)
    assert (len(rows), sum(rows)) == (local, total) and np.count_nonzero(rows) == pytest.approx(awake, abs=0.7)
