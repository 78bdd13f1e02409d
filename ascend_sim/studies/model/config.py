"""The dimensions in a Hugging Face `config.json` that decide its matmuls."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, Struct
from msgspec.structs import replace

from ascend_sim.errors import SimError
from ascend_sim.inputs.files import read_records
from ascend_sim.inputs.schema import convert

ModelSize = Annotated[int, Meta(ge=1, le=2**24)]
ModelCount = Annotated[int, Meta(ge=0, le=2**16)]
_DENSE = ("llama", "mistral", "qwen2", "qwen3", "qwen2_vl", "qwen2_5_vl", "qwen3_vl")
_SPARSE = ("mixtral", "qwen2_moe", "qwen3_moe", "qwen3_vl_moe")
_LATENT = ("deepseek_v2", "deepseek_v3", "kimi_k2")
KNOWN_TYPES = _DENSE + _SPARSE + _LATENT
_SYNONYMS = {
    "n_routed_experts": "num_experts",
    "num_local_experts": "num_experts",
    "moe_layer_freq": "decoder_sparse_step",
    "dtype": "torch_dtype",
}


class ModelConfig(Struct, frozen=True, kw_only=True):
    """The fields keep their Hugging Face names."""

    model_type: str
    hidden_size: ModelSize
    intermediate_size: ModelSize | None = None
    num_hidden_layers: Annotated[int, Meta(ge=1, le=2**16)]
    num_attention_heads: ModelSize
    num_key_value_heads: ModelSize | None = None
    head_dim: ModelSize | None = None
    vocab_size: ModelSize
    torch_dtype: str = "bfloat16"
    attention_bias: bool = False
    quantization_config: Any = None

    num_experts: ModelCount = 0
    num_experts_per_tok: ModelCount = 0
    moe_intermediate_size: ModelSize | None = None
    shared_expert_intermediate_size: Annotated[int, Meta(ge=0, le=2**24)] = 0
    n_shared_experts: ModelCount = 0
    first_k_dense_replace: ModelCount = 0
    decoder_sparse_step: ModelSize = 1
    mlp_only_layers: frozenset[int] = frozenset()

    q_lora_rank: ModelSize | None = None
    kv_lora_rank: ModelSize | None = None
    qk_nope_head_dim: ModelSize | None = None
    qk_rope_head_dim: ModelSize | None = None
    v_head_dim: ModelSize | None = None

    @property
    def latent_attention(self) -> bool:
        return self.model_type in _LATENT

    @property
    def sparse_layers(self) -> int:
        """DeepSeek counts its period from layer 0, and Qwen from layer 1."""
        first = 0 if self.latent_attention else 1
        layers = range(self.first_k_dense_replace, self.num_hidden_layers if self.num_experts else 0)
        return sum(
            (each + first) % self.decoder_sparse_step == 0 and each not in self.mlp_only_layers for each in layers
        )

    def size(self, key: str) -> int:
        """A dimension that this architecture cannot do without."""
        if not (value := getattr(self, key)):
            raise SimError(f"config: {key} is missing, and a {self.model_type} model needs it; add it")
        return int(value)


def parse_config(mapping: Any, where: str = "config") -> ModelConfig:
    """Keys that do not bear on matmuls are ignored. Of a multimodal model only the language model is read."""
    if not isinstance(mapping, Mapping):
        raise SimError(f"{where}: not a mapping; give the model's config.json")
    nested: Any = next(
        (mapping[key] for key in ("text_config", "llm_config", "language_config") if mapping.get(key)), {}
    )
    if not isinstance(nested, Mapping):
        raise SimError(f"{where}: text_config is not a mapping; give the model's config.json")
    outer = {key: mapping.get(key) for key in ("model_type", "torch_dtype", "dtype", "quantization_config")}
    stated = [(key, value) for each in ((outer, nested) if nested else (mapping,)) for key, value in each.items()]
    fields = {_SYNONYMS.get(key, key): value for key, value in stated if value is not None}
    kind = str(fields.get("model_type", "")).lower().removesuffix("_text")
    if kind not in KNOWN_TYPES:
        what = f"model_type {kind[:60]!r} is not known" if kind else "model_type is missing"
        raise SimError(f"{where}: {what}; the known ones are {', '.join(KNOWN_TYPES)}. Write others as scenarios")
    known = {key: value for key, value in fields.items() if key in ModelConfig.__struct_fields__}
    config = convert(known | {"model_type": kind}, ModelConfig, where)
    if kind in _DENSE:
        config = replace(config, num_experts=0)
    elif config.size("num_experts_per_tok") > config.size("num_experts"):
        raise SimError(f"{where}: num_experts_per_tok is above the {config.num_experts} experts; lower it")
    if kind == "mixtral":
        config = replace(config, moe_intermediate_size=config.intermediate_size)
    if kind.startswith("qwen2"):
        config = replace(config, attention_bias=True)
    return config


def read_config(path: Path) -> ModelConfig:
    path = path / "config.json" if path.is_dir() else path
    records = read_records(path)
    return parse_config(records[0] if len(records) == 1 else None, str(path))
