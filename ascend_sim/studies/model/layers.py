"""What one device runs in one step of a model: each layer's matmuls, other operators and collectives, in order."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from ascend_sim.errors import SimError
from ascend_sim.hardware.units import ceil_div
from ascend_sim.studies.model.collectives import Collective
from ascend_sim.studies.model.config import LayerKind, ModelConfig
from ascend_sim.studies.model.routing import busiest_device, even_rows, expected_rows

PAGE_TOKENS = 128
BAND_QUERIES = 128
"""A window slides by a block of queries at a time."""


class ModelStep(NamedTuple):
    phase: Literal["prefill", "decode"]
    tokens: int
    """In one tensor-parallel group: those of all the prompts, or the sequences that decode together."""
    context: int = 0
    """The tokens of one sequence. By default, a prefill is of one prompt."""

    @property
    def sequences(self) -> int:
        return self.tokens if self.phase == "decode" else self.tokens // (self.context or self.tokens)


class Parallelism(NamedTuple):
    tp: int = 1
    ep: int = 1
    routing: list[int] | Literal["even"] | None = None


class LayerMatmul(NamedTuple):
    name: str
    m: int
    n: int
    k: int
    batch: int = 0
    groups: tuple[int, ...] = ()
    bias: bool = False
    precision: Literal["quantised", "16-bit", "float32"] = "quantised"
    """Routers, the head and attention's own products are never quantised."""
    source: str | None = None
    """The operation whose output it reads, if not the one before it."""
    times: int = 1
    """In a step: the number of layers that have it."""

    @property
    def weights(self) -> int:
        return self.n * self.k * (self.batch or len(self.groups) or 1)


class LayerOperator(NamedTuple):
    """Attention or a row operator."""

    name: str
    keys: dict[str, Any]
    """Its scenario, in the model's 16-bit type."""
    source: str | None = None


LayerWork = LayerMatmul | LayerOperator | Collective


def _shard(size: int, ways: int, what: str, option: str = "tp") -> int:
    if size % ways:
        fitting = ", ".join(str(each) for each in range(1, min(size, 64) + 1) if size % each == 0)
        raise SimError(f"{option}: {ways} does not divide {what} = {size}; use one of {fitting}")
    return size // ways


def _rows(name: str, op: str, rows: int, columns: int, source: str | None = None, **keys: Any) -> LayerOperator:
    return LayerOperator(name, {"op": op, "rows": rows, "columns": columns, **keys}, source)


def _lengths(step: ModelStep, window: int | None, chunked: bool = False) -> dict[str, Any]:
    """Attention's keys for how many queries see how many keys. A window cuts a prompt into sequences of their own."""
    context = step.context or step.tokens
    if step.phase == "decode":
        seen = context if not window else (context - 1) % window + 1 if chunked else min(context, window)
        return {"batch": step.tokens, "q_len": 1, "kv_len": seen, "causal": False, "page_size": PAGE_TOKENS}
    if not window or context <= window:
        return {"batch": step.sequences, "q_len": context, "kv_len": context, "causal": True}
    starts = [0, *range(window, context, window if chunked else BAND_QUERIES)]
    queries = [end - start for start, end in zip(starts, [*starts[1:], context])]
    keys = [count + (window if start and not chunked else 0) for start, count in zip(starts, queries)]
    lists = {"q_len": queries * step.sequences, "kv_len": keys * step.sequences}
    return {"batch": len(starts) * step.sequences, **lists, "causal": True}


def _scores(name: str, lengths: dict[str, Any], heads: int, kv_heads: int, widths: tuple[int, int]) -> LayerOperator:
    keys = {"op": "attention", "heads": heads, "kv_heads": kv_heads, "head_dim": widths[0], "v_head_dim": widths[1]}
    return LayerOperator(name, keys | lengths)


def _key_heads(config: ModelConfig, kind: LayerKind, tp: int) -> tuple[int, int]:
    """How many one device has, and their width."""
    wide = kind.reach == "full"
    own_count = config.num_global_key_value_heads if wide and config.attention_k_eq_v else None
    count = own_count or config.num_key_value_heads or config.num_attention_heads
    width = (config.global_head_dim if wide else None) or config.head_dim
    # With more devices than key heads, each device holds a copy of one.
    return (
        1 if tp % count == 0 else _shard(count, tp, "num_key_value_heads"),
        width or _shard(config.hidden_size, config.num_attention_heads, "hidden_size", "num_attention_heads"),
    )


def cached_elements(config: ModelConfig, kind: LayerKind, tp: int) -> int:
    """What one token adds to one layer's KV cache on one device."""
    if config.latent_attention:
        index = config.size("index_head_dim") if kind.indexer else 0
        return config.size("kv_lora_rank") + config.size("qk_rope_head_dim") + index
    heads, width = _key_heads(config, kind, tp)
    return 2 * heads * width


def _attention(config: ModelConfig, kind: LayerKind, step: ModelStep, tp: int) -> Iterator[LayerWork]:
    hidden, tokens, bias = config.hidden_size, step.tokens, config.attention_bias
    heads = _shard(config.num_attention_heads, tp, "num_attention_heads")
    kv, width = _key_heads(config, kind, tp)
    values = 0 if config.attention_k_eq_v and kind.reach == "full" else kv
    yield LayerMatmul("qkv", tokens, (heads + kv + values) * width, hidden, bias=bias)
    yield _rows("cache_write", "cast", tokens, cached_elements(config, kind, tp))
    if config.qk_norm:
        yield _rows("qk_norm", "rms_norm", tokens * (heads + kv), width, "qkv")
    yield _rows("rope", "rope", tokens, (heads + kv) * width, "qk_norm" if config.qk_norm else "qkv", head_dim=width)
    lengths = _lengths(step, config.window(kind.reach), kind.reach == "chunked")
    yield _scores("attention", lengths, heads, kv, (width, width))
    yield LayerMatmul("o", tokens, hidden, heads * width, bias=bias and config.output_bias)


def _indexer(config: ModelConfig, step: ModelStep) -> Iterator[LayerWork]:
    """Every device scores all keys with all its heads. Attention with one key head stands for scoring and choosing."""
    hidden, tokens = config.hidden_size, step.tokens
    heads, width = config.size("index_n_heads"), config.size("index_head_dim")
    yield LayerMatmul("index_k", tokens, width + heads, hidden, precision="16-bit", source="input_norm")
    yield LayerMatmul("index_q", tokens, heads * width, config.size("q_lora_rank"), source="q_norm")
    yield _scores("indexer", _lengths(step, None), heads, 1, (width, width))


def _latent_attention(config: ModelConfig, kind: LayerKind, step: ModelStep, tp: int) -> Iterator[LayerWork]:
    hidden, tokens = config.hidden_size, step.tokens
    heads = _shard(config.num_attention_heads, tp, "num_attention_heads")
    rank, plain, rope, value = map(config.size, ("kv_lora_rank", "qk_nope_head_dim", "qk_rope_head_dim", "v_head_dim"))
    query = "q_b" if config.q_lora_rank else "q"
    if config.q_lora_rank:
        yield LayerMatmul("q_a", tokens, config.q_lora_rank, hidden)
        yield _rows("q_norm", "rms_norm", tokens, config.q_lora_rank)
    yield LayerMatmul(query, tokens, heads * (plain + rope), config.q_lora_rank or hidden)
    yield _rows("rope", "rope", tokens, (heads + 1) * rope, head_dim=rope)
    yield LayerMatmul("kv_a", tokens, rank + rope, hidden, source="input_norm")
    yield _rows("kv_norm", "rms_norm", tokens, rank)  # which also writes the cache
    if kind.indexer:
        yield from _indexer(config, step)
    lengths = _lengths(step, config.index_topk or config.window(kind.reach), kind.reach == "chunked")
    if step.phase == "prefill" and not config.index_topk:
        yield LayerMatmul("kv_b", tokens, heads * (plain + value), rank)
        yield _scores("attention", lengths, heads, heads, (plain + rope, value))._replace(source=query)
    else:  # kv_b is absorbed into the query and the output, head by head
        yield LayerMatmul("absorb_q", tokens, rank, plain, batch=heads, precision="16-bit", source=query)
        yield _scores("attention", lengths, heads, 1, (rank + rope, rank))
        yield LayerMatmul("absorb_v", tokens, value, rank, batch=heads, precision="16-bit")
    yield LayerMatmul("o", tokens, hidden, heads * value)


def _mlp(
    config: ModelConfig, prefix: str, source: str, rows: int, inner: int, groups: tuple[int, ...] = ()
) -> Iterator[LayerWork]:
    name, wide = ("gate_up", 2 * inner) if config.gated else ("up", inner)
    yield LayerMatmul(prefix + name, rows, wide, config.hidden_size, groups=groups, source=source)
    if rows and config.gated and config.swish:
        yield _rows(f"{prefix}swiglu", "swiglu", rows, wide)
    elif rows:
        yield _rows(f"{prefix}gelu", "gelu", rows, inner)
        if config.gated:
            yield _rows(f"{prefix}gate", "mul", rows, inner)
    yield LayerMatmul(f"{prefix}down", rows, config.hidden_size, inner, groups=groups)


def _expert_rows(config: ModelConfig, tokens: int, parallelism: Parallelism) -> list[int]:
    tp, ep, routing = parallelism
    local = _shard(config.num_experts, ep, "the number of experts", "ep")
    if isinstance(routing, list):
        return busiest_device(routing, config.num_experts, ep)
    senders = tokens * max(1, ep // tp)  # each of the ep / tp tensor-parallel groups sends its own tokens
    total = ceil_div(senders * config.num_experts_per_tok, ep)
    if routing == "even":
        return even_rows(total, local)
    return expected_rows(total, local, senders, config.num_experts_per_tok / config.num_experts)


def _experts(config: ModelConfig, tokens: int, parallelism: Parallelism) -> Iterator[LayerWork]:
    (tp, ep, _), hidden = parallelism, config.hidden_size
    if max(tp, ep) % min(tp, ep):
        raise SimError(f"ep: {ep} and tp = {tp} do not nest; make one a multiple of the other")
    inner = config.moe_intermediate_size or config.size("intermediate_size")
    if config.float32_router:
        yield _rows("router_cast", "cast", tokens, hidden, to_dtype="float32")
    yield LayerMatmul(
        "router", tokens, config.num_experts, hidden, precision="float32" if config.float32_router else "16-bit"
    )
    yield _rows("top_k", "softmax", tokens, config.num_experts)
    stated = config.shared_expert_intermediate_size or config.shared_intermediate_size
    if shared := stated or config.n_shared_experts * inner:
        yield from _mlp(config, "shared_", "mlp_norm", tokens, _shard(shared, tp, "the shared expert's size"))
    if config.shared_expert_intermediate_size:
        yield LayerMatmul("shared_gate", tokens, 1, hidden, precision="16-bit", source="mlp_norm")
    groups = tuple(_expert_rows(config, tokens, parallelism))
    rows = sum(groups)
    yield _rows("permute", "cast", max(rows, 1), hidden, "mlp_norm")
    # Inside one tensor-parallel group every device has all the tokens already.
    if ep > tp:
        yield Collective("dispatch", "all_to_all", ep, rows * hidden, quantised=True)
    yield from _mlp(
        config, "experts_", "permute", rows, _shard(inner, max(1, tp // ep), "moe_intermediate_size"), groups
    )
    if ep > tp:
        yield Collective("combine", "all_to_all", ep, rows * hidden)
    yield _rows("unpermute", "add", max(1, ceil_div(rows, 2)), hidden)  # it reads each row once
    yield Collective("mlp_sum", "all_gather" if ep > tp and not shared else "all_reduce", tp, tokens * hidden)


def _attention_half(config: ModelConfig, kind: LayerKind, step: ModelStep, tp: int) -> Iterator[LayerWork]:
    tokens, hidden = step.tokens, config.hidden_size
    yield _rows("input_norm", "add_rms_norm", tokens, hidden)
    yield from (_latent_attention if config.latent_attention else _attention)(config, kind, step, tp)
    yield Collective("attention_sum", "all_reduce", tp, tokens * hidden)
    if config.extra_norms:
        yield _rows("after_attention_norm", "rms_norm", tokens, hidden)


def _mlp_half(config: ModelConfig, kind: LayerKind, tokens: int, parallelism: Parallelism) -> Iterator[LayerWork]:
    hidden, tp = config.hidden_size, parallelism.tp
    yield _rows("mlp_norm", "add_rms_norm", tokens, hidden)
    if kind.sparse:
        yield from _experts(config, tokens, parallelism)
    else:
        inner = _shard(config.intermediate_size_mlp or config.size("intermediate_size"), tp, "intermediate_size")
        yield from _mlp(config, "", "mlp_norm", tokens, inner)
        yield Collective("mlp_sum", "all_reduce", tp, tokens * hidden)
    if config.extra_norms:
        yield _rows("after_mlp_norm", "rms_norm", tokens, hidden)


def _ends(config: ModelConfig, step: ModelStep, tp: int) -> Iterator[LayerWork]:
    """What is outside the layers. A prompt needs only its last token's logits."""
    hidden, words = config.hidden_size, ceil_div(config.vocab_size, tp)
    yield _rows("embedding", "cast", step.tokens, hidden)
    yield Collective("embedding_sum", "all_reduce", tp, step.tokens * hidden)
    yield _rows("final_norm", "add_rms_norm", step.tokens, hidden)
    yield LayerMatmul("lm_head", step.sequences, words, hidden, precision="16-bit")
    yield Collective("logits", "all_gather", tp, step.sequences * words * tp)


def layers(config: ModelConfig, step: ModelStep, parallelism: Parallelism) -> list[tuple[int, list[LayerWork]]]:
    """The two halves of each kind of layer, and then the model's ends: how many there are, and the work of one.

    A layer is cut where its devices meet, so that kinds which differ in one half share the timing of the other.
    """
    if not config.sparse_layers and (parallelism.ep > 1 or parallelism.routing is not None):
        option = "ep" if parallelism.ep > 1 else "routing"
        raise SimError(f"{option}: this {config.model_type} model has no experts; leave it out")
    kinds = config.layer_kinds.items()
    halves = [(count, list(_attention_half(config, kind, step, parallelism.tp))) for kind, count in kinds]
    halves += [(count, list(_mlp_half(config, kind, step.tokens, parallelism))) for kind, count in kinds]
    return [*halves, (1, list(_ends(config, step, parallelism.tp)))]


def matmuls(config: ModelConfig, step: ModelStep, parallelism: Parallelism) -> list[LayerMatmul]:
    """Each distinct matmul with weights, with the number of layers that have it."""
    times: Counter[LayerMatmul] = Counter()
    for count, work in layers(config, step, parallelism):
        times.update({each: count for each in work if isinstance(each, LayerMatmul)})
    return [each._replace(times=count) for each, count in times.items()]
