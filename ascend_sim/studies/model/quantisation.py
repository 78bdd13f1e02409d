"""The quantisation schemes that models are served in."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from ascend_sim.hardware.dtypes import INT4, INT8, MX_GROUP, MXFP4_E2M1, MXFP8_E4M3, DType
from ascend_sim.operators.matmul.workload import Stage

_PER_TOKEN: tuple[Stage, ...] = ("dequant", "per_token_scale")


class QuantScheme(NamedTuple):
    name: str
    weights: DType
    quantiser: Literal["quant", "dynamic_quant"] | None = None
    """The row operator that narrows the activations. With none, the weights are widened to meet them."""
    epilogue: tuple[Stage, ...] = ()
    group_size: int | None = None
    """So many weights along K share their scale, if not all do."""
    expert_weights: DType | None = None

    def weights_of(self, experts: bool) -> DType:
        return self.expert_weights if experts and self.expert_weights else self.weights

    def scale_bytes(self, k: int) -> float:
        """For one column of weights: an E8M0 exponent for each MX group, else four bytes of scale and offset."""
        return k / MX_GROUP if self.weights.block_scaled else 4 * k / (self.group_size or k)


SCHEMES = {
    scheme.name: scheme
    for scheme in (
        QuantScheme("w8a8", INT8, "dynamic_quant", _PER_TOKEN),
        QuantScheme("w8a8-static", INT8, "quant"),
        QuantScheme("w4a8", INT8, "dynamic_quant", _PER_TOKEN, expert_weights=INT4),
        QuantScheme("w8a16", INT8),
        QuantScheme("w4a16", INT4, group_size=128),
        QuantScheme("mxfp8", MXFP8_E4M3, "dynamic_quant"),
        QuantScheme("mxfp4", MXFP4_E2M1, "dynamic_quant"),
    )
}


def scheme_of_checkpoint(settings: object) -> str | None:
    """The scheme that a `quantization_config` states, if every chip can run it."""
    if not isinstance(settings, Mapping) or str(settings.get("quant_method")).lower() not in ("awq", "gptq"):
        return None
    return {"4": "w4a16", "8": "w8a16"}.get(str(settings.get("bits", settings.get("w_bit"))))
