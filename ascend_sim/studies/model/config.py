"""What a Hugging Face `config.json` says of a decoder's layers."""

from collections import Counter
from typing import Annotated, Any, Literal, NamedTuple

from msgspec import Meta, Struct

from ascend_sim.errors import SimError

ModelSize = Annotated[int, Meta(ge=1, le=2**24)]
OptionalSize = Annotated[int, Meta(ge=0, le=2**24)]
ModelCount = Annotated[int, Meta(ge=0, le=2**16)]
Reach = Literal["full", "sliding", "chunked"]
"""Which keys a query sees: all before it, the last few, or those of its own chunk."""
REACHES: dict[str, Reach] = {
    "full_attention": "full",
    "attention": "full",
    "indexed_attention": "full",
    "deepseek_sparse_attention": "full",
    "sliding_attention": "sliding",
    "chunked_attention": "chunked",
}


class LayerKind(NamedTuple):
    """All in which one layer of a model differs from another."""

    sparse: bool
    reach: Reach
    indexer: bool
    """It scores the keys itself to choose `index_topk` of them, and does not reuse an earlier layer's choice."""


class ModelConfig(Struct, frozen=True, kw_only=True):
    """The fields keep their Hugging Face names. families.yaml has each `model_type`'s defaults."""

    model_type: str
    hidden_size: ModelSize
    intermediate_size: ModelSize | None = None
    num_hidden_layers: Annotated[int, Meta(ge=1, le=2**16)]
    num_attention_heads: ModelSize
    num_key_value_heads: ModelSize | None = None
    head_dim: ModelSize | None = None
    vocab_size: ModelSize
    tie_word_embeddings: bool = False
    torch_dtype: str = "bfloat16"
    quantization_config: Any = None

    attention_bias: bool = False
    output_bias: bool = True
    """Whether `attention_bias` holds for the output projection too."""
    qk_norm: bool = False
    extra_norms: bool = False
    """Attention and the MLP each have a norm after them as well."""
    hidden_act: str = "silu"
    gated_mlp: bool | None = None

    layer_types: tuple[str, ...] | None = None
    use_sliding_window: bool = True
    sliding_window: OptionalSize = 0
    sliding_window_pattern: ModelSize | None = None
    max_window_layers: ModelCount | None = None
    attention_chunk_size: OptionalSize = 0
    no_rope_layers: tuple[int, ...] = ()
    no_rope_layer_interval: ModelSize = 4
    global_head_dim: ModelSize | None = None
    num_global_key_value_heads: ModelSize | None = None
    attention_k_eq_v: bool = False

    num_experts: ModelCount = 0
    num_experts_per_tok: ModelCount = 0
    moe_intermediate_size: OptionalSize = 0
    intermediate_size_mlp: ModelSize | None = None
    shared_expert_intermediate_size: OptionalSize = 0
    shared_intermediate_size: OptionalSize = 0
    n_shared_experts: ModelCount = 0
    float32_router: bool = False
    first_k_dense_replace: ModelCount = 0
    decoder_sparse_step: ModelSize = 1
    moe_layer_freq: ModelSize | tuple[int, ...] = 1
    mlp_only_layers: frozenset[int] = frozenset()
    moe_layers: frozenset[int] | None = None
    mlp_layer_types: tuple[Literal["dense", "sparse"], ...] | None = None

    q_lora_rank: ModelSize | None = None
    kv_lora_rank: ModelSize | None = None
    qk_nope_head_dim: ModelSize | None = None
    qk_rope_head_dim: ModelSize | None = None
    v_head_dim: ModelSize | None = None
    index_topk: OptionalSize = 0
    index_n_heads: ModelSize | None = None
    index_head_dim: ModelSize | None = None
    indexer_types: tuple[Literal["full", "shared"], ...] | None = None

    assumed: tuple[str, ...] = ()
    """What the file did not say, in sentences."""

    @property
    def latent_attention(self) -> bool:
        return self.kv_lora_rank is not None

    @property
    def swish(self) -> bool:
        return self.hidden_act.lower() in ("silu", "swish", "swiglu")

    @property
    def gated(self) -> bool:
        """Decoders with SiLU have a gate. Of those with another activation, only a few families do."""
        return self.swish if self.gated_mlp is None else self.gated_mlp

    @property
    def layer_kinds(self) -> Counter[LayerKind]:
        """How many layers there are of each kind, the dense ones first."""
        return Counter(sorted(map(self._kind, range(self.num_hidden_layers))))

    @property
    def sparse_layers(self) -> int:
        return sum(map(self._sparse, range(self.num_hidden_layers)))

    def _kind(self, layer: int) -> LayerKind:
        indexer = bool(self.index_topk) and (not self.indexer_types or self.indexer_types[layer] == "full")
        return LayerKind(self._sparse(layer), self._reach(layer), indexer)

    def _sparse(self, layer: int) -> bool:
        if not self.num_experts:
            return False
        if self.mlp_layer_types:
            return self.mlp_layer_types[layer] == "sparse"
        if self.moe_layers is not None:
            return layer in self.moe_layers
        if isinstance(self.moe_layer_freq, tuple):
            return bool(self.moe_layer_freq[layer])
        # DeepSeek counts its period from layer 0, and Qwen and Llama from layer 1.
        due = layer % self.moe_layer_freq == (layer + 1) % self.decoder_sparse_step == 0
        return due and layer >= self.first_k_dense_replace and layer not in self.mlp_only_layers

    def _reach(self, layer: int) -> Reach:
        if self.layer_types:
            return REACHES[self.layer_types[layer]]
        if self.attention_chunk_size:
            rotated = self.no_rope_layers[layer] if self.no_rope_layers else (layer + 1) % self.no_rope_layer_interval
            return "chunked" if rotated else "full"
        if not (self.use_sliding_window and self.sliding_window):
            return "full"
        if not (period := self.sliding_window_pattern):
            return "sliding" if layer >= (self.max_window_layers or 0) else "full"
        early = self.max_window_layers is None or layer < self.max_window_layers
        return "sliding" if (layer + 1) % period and early else "full"

    def window(self, reach: Reach) -> int | None:
        """The most keys that a query sees."""
        return (
            None if reach == "full" else self.size("sliding_window" if reach == "sliding" else "attention_chunk_size")
        )

    def size(self, key: str) -> int:
        """A dimension that this architecture cannot do without."""
        if not (value := getattr(self, key)):
            raise SimError(f"config: {key} is missing, and a {self.model_type} model needs it; add it")
        return int(value)
