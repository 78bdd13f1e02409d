"""The matmuls that one device runs in one step of a model."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from ascend_sim.errors import SimError
from ascend_sim.hardware.units import ceil_div
from ascend_sim.studies.model.config import ModelConfig
from ascend_sim.studies.model.routing import busiest_device, even_rows


class ModelStep(NamedTuple):
    phase: Literal["prefill", "decode"]
    tokens: int
    """In one tensor-parallel group: a prompt's length, or the sequences that decode together."""


class Parallelism(NamedTuple):
    tp: int = 1
    ep: int = 1
    routing: list[int] | None = None


class LayerMatmul(NamedTuple):
    name: str
    times: int
    """In a step: the number of layers that have it."""
    m: int
    n: int
    k: int
    batch: int = 0
    groups: tuple[int, ...] = ()
    bias: bool = False
    quantised: bool = True
    """Routers, the head and attention's own products keep the model's 16-bit type."""


def _shard(size: int, ways: int, what: str, option: str = "tp") -> int:
    if size % ways:
        fitting = ", ".join(str(each) for each in range(1, min(size, 64) + 1) if size % each == 0)
        raise SimError(f"{option}: {ways} does not divide {what} = {size}; use one of {fitting}")
    return size // ways


def _attention(config: ModelConfig, tokens: int, tp: int) -> Iterator[LayerMatmul]:
    hidden, layers = config.hidden_size, config.num_hidden_layers
    heads = _shard(config.num_attention_heads, tp, "num_attention_heads")
    all_kv = config.num_key_value_heads or config.num_attention_heads
    # With more devices than key heads, each device holds a copy of one.
    kv = 1 if tp % all_kv == 0 else _shard(all_kv, tp, "num_key_value_heads")
    width = config.head_dim or _shard(hidden, config.num_attention_heads, "hidden_size", "num_attention_heads")
    yield LayerMatmul("qkv", layers, tokens, (heads + 2 * kv) * width, hidden, bias=config.attention_bias)
    yield LayerMatmul("o", layers, tokens, hidden, heads * width)


def _latent_attention(config: ModelConfig, step: ModelStep, tp: int) -> Iterator[LayerMatmul]:
    hidden, layers, tokens = config.hidden_size, config.num_hidden_layers, step.tokens
    heads = _shard(config.num_attention_heads, tp, "num_attention_heads")
    rank, plain, rope, value = map(config.size, ("kv_lora_rank", "qk_nope_head_dim", "qk_rope_head_dim", "v_head_dim"))
    if config.q_lora_rank:
        yield LayerMatmul("q_a", layers, tokens, config.q_lora_rank, hidden)
    yield LayerMatmul(
        "q_b" if config.q_lora_rank else "q", layers, tokens, heads * (plain + rope), config.q_lora_rank or hidden
    )
    yield LayerMatmul("kv_a", layers, tokens, rank + rope, hidden)
    if step.phase == "prefill":
        yield LayerMatmul("kv_b", layers, tokens, heads * (plain + value), rank)
    else:  # kv_b is absorbed into the query and the output, head by head
        yield LayerMatmul("absorb_q", layers, tokens, rank, plain, batch=heads, quantised=False)
        yield LayerMatmul("absorb_v", layers, tokens, value, rank, batch=heads, quantised=False)
    yield LayerMatmul("o", layers, tokens, hidden, heads * value)


def _mlp(
    prefix: str, layers: int, rows: int, hidden: int, inner: int, groups: tuple[int, ...] = ()
) -> Iterator[LayerMatmul]:
    yield LayerMatmul(f"{prefix}gate_up", layers, rows, 2 * inner, hidden, groups=groups)
    yield LayerMatmul(f"{prefix}down", layers, rows, hidden, inner, groups=groups)


def _experts(config: ModelConfig, tokens: int, parallelism: Parallelism) -> Iterator[LayerMatmul]:
    (tp, ep, routing), hidden, layers = parallelism, config.hidden_size, config.sparse_layers
    if max(tp, ep) % min(tp, ep):
        raise SimError(f"ep: {ep} and tp = {tp} do not nest; make one a multiple of the other")
    inner = config.size("moe_intermediate_size")
    yield LayerMatmul("router", layers, tokens, config.num_experts, hidden, quantised=False)
    if shared := config.shared_expert_intermediate_size or config.n_shared_experts * inner:
        yield from _mlp("shared_", layers, tokens, hidden, _shard(shared, tp, "the shared expert's size"))
    if config.shared_expert_intermediate_size:
        yield LayerMatmul("shared_gate", layers, tokens, 1, hidden, quantised=False)
    local = _shard(config.num_experts, ep, "the number of experts", "ep")
    if routing is None:
        # Each of the ep / tp tensor-parallel groups sends its own tokens.
        rows = even_rows(ceil_div(tokens * max(1, ep // tp) * config.num_experts_per_tok, ep), local)
    else:
        rows = busiest_device(routing, config.num_experts, ep)
    inner = _shard(inner, max(1, tp // ep), "moe_intermediate_size")
    yield from _mlp("experts_", layers, sum(rows), hidden, inner, tuple(rows))


def matmuls(config: ModelConfig, step: ModelStep, parallelism: Parallelism) -> list[LayerMatmul]:
    tokens, tp, hidden = step.tokens, parallelism.tp, config.hidden_size
    found = list(_latent_attention(config, step, tp) if config.latent_attention else _attention(config, tokens, tp))
    if dense := config.num_hidden_layers - config.sparse_layers:
        found += _mlp("", dense, tokens, hidden, _shard(config.size("intermediate_size"), tp, "intermediate_size"))
    if config.sparse_layers:
        found += _experts(config, tokens, parallelism)
    elif parallelism.ep > 1 or parallelism.routing is not None:
        raise SimError(
            f"{'ep' if parallelism.ep > 1 else 'routing'}: this {config.model_type} model has no experts; leave it out"
        )
    # A prompt needs only its last token's logits.
    rows = 1 if step.phase == "prefill" else tokens
    return [*found, LayerMatmul("lm_head", 1, rows, ceil_div(config.vocab_size, tp), hidden, quantised=False)]
