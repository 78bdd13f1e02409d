"""From a `config.json` as hubs have it to a `ModelConfig`: other spellings, defaults, and what cannot be timed."""

import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from ascend_sim.errors import SimError
from ascend_sim.inputs.files import read_records
from ascend_sim.inputs.schema import convert, fold, lookup
from ascend_sim.studies.model.config import REACHES, ModelConfig

_SYNONYMS = {
    "torch_dtype": ("dtype",),
    "hidden_act": ("hidden_activation", "activation_function"),
    "attention_bias": ("qkv_bias",),
    "qk_norm": ("use_qk_norm",),
    "sliding_window_pattern": ("_sliding_window_pattern",),
    "num_experts": ("n_routed_experts", "num_local_experts", "moe_num_experts"),
    "num_experts_per_tok": ("experts_per_token", "moe_k", "moe_topk", "moe_top_k", "top_k_experts"),
    "n_shared_experts": ("num_shared_experts", "num_shared_expert", "moe_num_shared_experts"),
    "first_k_dense_replace": ("moe_layer_start_index", "num_dense_layers"),
    "decoder_sparse_step": ("interleave_moe_layer_step", "moe_layer_interval"),
}
_OLDER_NAMES = {
    "n_embd": "hidden_size", "n_head": "num_attention_heads", "n_layer": "num_hidden_layers",
    "num_layers": "num_hidden_layers", "n_inner": "intermediate_size", "ffn_hidden_size": "intermediate_size",
    "ffn_dim": "intermediate_size", "padded_vocab_size": "vocab_size", "kv_channels": "head_dim",
    "add_qkv_bias": "attention_bias",
}  # fmt: skip
"""Read only for a family that is not known, and only where the usual key is absent."""
_FIELDS = {fold(name): key for key in ModelConfig.__struct_fields__ for name in (key, *_SYNONYMS.get(key, ()))}
del _FIELDS["assumed"]
_NESTED = ("text_config", "llm_config", "language_config")
_INHERITED = ("model_type", "torch_dtype", "dtype", "quantization_config", "tie_word_embeddings")
_PER_LAYER = ("layer_types", "mlp_layer_types", "indexer_types", "no_rope_layers", "moe_layer_freq")
_SIZES = re.compile(r".*(_size|_dim|_rank|_heads|hidden_layers|experts|per_tok|dense_replace|topk)")
_UNTIMED = {
    r".*mamba.*|ssm_.*|state_size|hybrid_override_pattern": "state-space (Mamba) layers",
    r"linear_(attn|attention|conv|key|num).*|.*rwkv.*": "linear attention",
    r"conv_l_cache|lru_width": "convolutional or recurrent layers",
    r"is_encoder_decoder|(add_)?cross_attention(_layers)?": "cross-attention",
    r".*berta?": "an encoder's layers",
    r"compress_(ratios|rates)": "compressed attention",
    r"hidden_size_per_layer_input": "per-layer embeddings",
    r"num_kv_shared_layers": "layers that share another's KV",
    r"enable_moe_block": "experts beside a dense MLP",
    r"zero_expert_num": "zero-computation experts",
    r"block_configs": "layers of differing sizes",
}
"""A `model_type`, or a key that is set, and the layers that it stands for."""


@cache
def _families() -> dict[str, dict[str, Any]]:
    families: dict[str, dict[str, Any]] = {}
    for name, keys in read_records(Path(__file__).with_name("families.yaml"))[0].items():
        families[name] = families.get(keys.pop("like", None), {}) | keys
    return families


def _language_model(mapping: Any, where: str) -> dict[str, Any]:
    """Its keys, under the names of `ModelConfig` where they have one."""
    if not isinstance(mapping, Mapping):
        raise SimError(f"{where}: not a mapping; give the model's config.json")
    nested: Any = next(filter(None, (lookup(mapping, key) for key in _NESTED)), {})
    if not isinstance(nested, Mapping):
        raise SimError(f"{where}: text_config is not a mapping; give the model's config.json")
    outer = {key: lookup(mapping, key) for key in _INHERITED if lookup(mapping, key) is not None}
    stated: dict[str, Any] = {}
    for given, value in [*outer.items(), *nested.items()] if nested else mapping.items():
        key = _FIELDS.get(fold(given), str(given).lower())
        if value is not None or key not in stated:
            stated[key] = value
    return stated


def _from_older_keys(kind: str, stated: dict[str, Any]) -> dict[str, Any]:
    """For configs from before Llama's keys became the custom: GPT-2, Falcon, ChatGLM and the first Qwen."""
    usual = {new: stated[old] for old, new in _OLDER_NAMES.items() if stated.get(old) is not None}
    if stated.get("multi_query_attention"):
        usual["num_key_value_heads"] = stated.get("multi_query_group_num", 1)
    elif stated.get("new_decoder_architecture"):
        usual["num_key_value_heads"] = stated.get("num_kv_heads")
    elif stated.get("multi_query"):
        usual["num_key_value_heads"] = 1
    if kind in ("falcon", "bloom"):  # their code fixes the activation
        usual["hidden_act"] = "gelu"
    if kind == "qwen" and isinstance(both := stated.get("intermediate_size"), int):  # it counts gate and up together
        return usual | stated | {"intermediate_size": both // 2}
    return usual | stated


def _refuse_untimed(kind: str, fields: dict[str, Any], where: str) -> None:
    kinds = fields.get("layer_types")
    listed = kinds if isinstance(kinds, list | tuple) else ()
    found = [f"{str(each)[:60]} layers (layer_types)" for each in listed if str(each) not in REACHES]
    if isinstance(codes := fields.get("attn_type_list"), list) and 0 in codes:
        found.append("linear attention (attn_type_list)")
    names = [kind, *(key for key, value in fields.items() if value)]
    found += [f"{what} ({name[:60]})" for name in names for sign, what in _UNTIMED.items() if re.fullmatch(sign, name)]
    if found:
        raise SimError(f"{where}: {kind[:60]} has {found[0]}, which cannot be timed; write its matmuls as scenarios")


def _check(config: ModelConfig, fields: dict[str, Any], where: str) -> None:
    for key in _PER_LAYER:
        if isinstance(listed := getattr(config, key), tuple) and 0 < len(listed) < config.num_hidden_layers:
            raise SimError(f"{where}: {key} lists {len(listed)} of {config.num_hidden_layers} layers; list them all")
    if config.num_experts and config.size("num_experts_per_tok") > config.num_experts:
        raise SimError(f"{where}: num_experts_per_tok is above the {config.num_experts} experts; lower it")
    if config.num_attention_heads % (config.num_key_value_heads or 1):
        heads = f"{config.num_key_value_heads} does not divide num_attention_heads = {config.num_attention_heads}"
        raise SimError(f"{where}: num_key_value_heads = {heads}; state a number that does")
    hints = [key for key, value in fields.items() if value and re.search("expert|moe", key)]
    if hints and "num_experts" not in fields:
        raise SimError(f"{where}: {hints[0][:60]} speaks of experts, and num_experts is missing; add it")


def parse_config(mapping: Any, where: str = "config") -> ModelConfig:
    """Keys that bear on neither time nor memory are ignored. Of a multimodal model only the language model is read.

    As in transformers, a key that is left out takes its family's default, and a key that is null does not.
    """
    stated = _language_model(mapping, where)
    if not (kind := str(stated.get("model_type") or "").strip().lower().removesuffix("_text")):
        raise SimError(f"{where}: model_type is missing; give the model's config.json, or add it with any name")
    if not (defaults := _families().get(kind, {})):
        stated = _from_older_keys(kind, stated)
    fields = {key: value for key, value in (defaults | stated).items() if value is not None} | {"model_type": kind}
    _refuse_untimed(kind, fields, where)
    if isinstance(pattern := fields.get("sliding_window_pattern"), str) and pattern.isalpha():
        fields["sliding_window_pattern"] = len(pattern)  # spelled out, as in LLLG
    if defaults and "num_experts" not in defaults:
        fields["num_experts"] = 0
    config = convert({key: value for key, value in fields.items() if key in _FIELDS.values()}, ModelConfig, where)
    if "num_key_value_heads" not in stated and config.num_attention_heads % (config.num_key_value_heads or 1):
        config = replace(config, num_key_value_heads=None)  # the default is of a larger model
        del fields["num_key_value_heads"]
    _check(config, fields, where)
    if not defaults:
        mlp = "a gated MLP" if config.gated else "an MLP with no gate"
        return replace(
            config, assumed=(f"{kind[:60]} is not a known family. It is read as a plain decoder with {mlp}.",)
        )
    filled = [f"{key} {fields[key]}" for key in defaults if key in fields.keys() - stated and _SIZES.fullmatch(key)]
    return replace(config, assumed=(f"From transformers' defaults: {', '.join(filled)}.",) if filled else ())


def read_config(path: Path) -> ModelConfig:
    path = path / "config.json" if path.is_dir() else path
    records = read_records(path)
    return parse_config(records[0] if len(records) == 1 else None, str(path))
