"""What both of `model`'s views say under their tables."""

from collections.abc import Iterator, Sequence

from ascend_sim.studies.model.config import ModelConfig
from ascend_sim.studies.model.deployment import Deployment
from ascend_sim.studies.model.layers import Parallelism
from ascend_sim.studies.model.memory import GB, usable_bytes, weight_bytes


def assumptions(config: ModelConfig, parallelism: Parallelism, deployments: Sequence[Deployment]) -> Iterator[str]:
    for each in deployments:
        weights, usable = weight_bytes(config, each, parallelism), usable_bytes(each.chip)
        if usable and weights > usable:
            yield (
                f"The {each.precision} weights alone take {weights / GB:,.1f} GB of a device, and {each.chip_name} has"
                f" {usable / GB:.1f} GB for them; raise --tp{' or --ep' if config.sparse_layers else ''}, or quantise."
            )
    if parallelism.routing == "even":
        yield "Tokens are spread evenly over the experts."
    elif parallelism.routing is None and config.sparse_layers:
        yield "As many experts wake as random routing wakes on average."
    elif parallelism.routing and parallelism.ep > 1 and len(parallelism.routing) == config.num_experts:
        yield "The experts are those of the device that the routing loads most."
    if config.quantization_config and all(each.dtype.bits >= 16 and not each.quant for each in deployments):
        yield "The config's quantization_config is not applied; choose a scheme with --quant."
    yield from config.assumed
