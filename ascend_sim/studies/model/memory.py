"""What a model holds in one device's memory: its weights and its KV cache."""

from ascend_sim.hardware.chip import Chip
from ascend_sim.studies.model.config import ModelConfig
from ascend_sim.studies.model.deployment import Deployment
from ascend_sim.studies.model.layers import LayerMatmul, ModelStep, Parallelism, cached_elements, matmuls

USABLE_SHARE = 0.9
"""Of a device's memory. The rest is left to the runtime and to activations, as vLLM leaves it by default."""
GB = 1e9


def _matrices(config: ModelConfig, parallelism: Parallelism) -> list[LayerMatmul]:
    """The embedding is as large as the head. Norms and biases, under a thousandth of a model, are left out."""
    *others, head = matmuls(config, ModelStep("decode", 1), parallelism)
    return [*others, head._replace(times=1 if config.tie_word_embeddings else 2)]


def parameters(config: ModelConfig) -> int:
    return sum(each.times * each.weights for each in _matrices(config, Parallelism()))


def weight_bytes(config: ModelConfig, deployment: Deployment, parallelism: Parallelism) -> float:
    total = 0.0
    for each in _matrices(config, parallelism):
        scheme = deployment.scheme(each)
        scales = each.weights / each.k * scheme.scale_bytes(each.k) if scheme else 0
        total += each.times * (deployment.weight_dtype(each, config).bytes_of(each.weights) + scales)
    return total


def cache_bytes(config: ModelConfig, deployment: Deployment, tp: int, tokens: int) -> int:
    """For one sequence. A layer with a window keeps only that."""
    elements = sum(
        count * cached_elements(config, kind, tp) * min(tokens, config.window(kind.reach) or tokens)
        for kind, count in config.layer_kinds.items()
    )
    return deployment.wide(config).bytes_of(elements)


def usable_bytes(chip: Chip) -> float | None:
    """None if the chip's file does not say."""
    return USABLE_SHARE * chip.dram_bytes or None
