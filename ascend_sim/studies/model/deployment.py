"""A chip and the types to run a model in, and the scenario that they make of each matmul."""

from typing import Any, NamedTuple

from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.dtypes import BFLOAT16, FLOAT16, FLOAT32, DType, dtype_named
from ascend_sim.hardware.units import FRACTAL_ROWS, round_up
from ascend_sim.studies.model.config import ModelConfig
from ascend_sim.studies.model.layers import LayerMatmul
from ascend_sim.studies.model.quantisation import QuantScheme
from ascend_sim.views.text import printable


class Deployment(NamedTuple):
    """One column of the comparison."""

    chip: Chip
    dtype: DType
    nz_weights: bool = False
    quant: QuantScheme | None = None
    """With one, `dtype` is the 16-bit type of all that it leaves alone."""
    typed: str = ""
    """The chip's name as the user gave it, if it was a name."""

    @property
    def chip_name(self) -> str:
        return printable(self.typed or self.chip.soc).removeprefix("Ascend")

    @property
    def precision(self) -> str:
        return self.quant.name if self.quant else self.dtype.name

    def as_served(self) -> "Deployment":
        """Servers convert the weights of integer products to NZ as they load them."""
        return self._replace(nz_weights=bool(self.quant and self.quant.quantiser and self.quant.weights.integer))

    def wide(self, config: ModelConfig) -> DType:
        """The type of what is not quantised."""
        return self.dtype if self.dtype.bits >= 16 else native_dtype(config, self.chip)

    def scheme(self, matmul: LayerMatmul) -> QuantScheme | None:
        return self.quant if matmul.precision == "quantised" else None

    def weight_dtype(self, matmul: LayerMatmul, config: ModelConfig) -> DType:
        if matmul.precision == "quantised":
            return self.quant.weights_of(bool(matmul.groups)) if self.quant else self.dtype
        precise = matmul.precision == "float32" and FLOAT32.name in self.chip.macs_per_cycle
        return FLOAT32 if precise else self.wide(config)


def native_dtype(config: ModelConfig, chip: Chip) -> DType:
    """The model's 16-bit type, or float16 on a chip without bfloat16."""
    stated = dtype_named(config.torch_dtype, "config.torch_dtype") if config.torch_dtype != "auto" else BFLOAT16
    return FLOAT16 if stated is FLOAT16 or BFLOAT16.name not in chip.macs_per_cycle else BFLOAT16


def matmul_keys(matmul: LayerMatmul, config: ModelConfig, deployment: Deployment) -> dict[str, Any]:
    """Its scenario, less the chip. Activations come from the operator before, so they start in L2. Weights do not."""
    wide, weights, scheme = deployment.wide(config), deployment.weight_dtype(matmul, config), deployment.scheme(matmul)
    widened = scheme is not None and scheme.quantiser is None
    a = wide if widened else weights
    nz = deployment.nz_weights and matmul.precision == "quantised"
    # Linear layers store N x K; stacked weights, and those to be widened, K x N. NZ pads them to whole fractals.
    transposed = not (matmul.groups or matmul.batch or widened)
    unit = max(FRACTAL_ROWS, weights.c0) if nz else 1
    keys: dict[str, Any] = {"name": matmul.name, "n": round_up(matmul.n, unit), "k": round_up(matmul.k, unit)}
    keys |= {"a": a.name, "b": {"dtype": weights.name, "transposed": transposed, "format": "NZ" if nz else "ND"}}
    by_fixpipe = a.integer and not (scheme and scheme.epilogue)
    keys |= {"c": "float16" if by_fixpipe else "float32" if 32 in (wide.bits, a.bits) else wide.name, "cache": "warm_a"}
    if scheme:
        keys |= {"epilogue": list(scheme.epilogue), "antiquant": widened, "antiquant_group_size": scheme.group_size}
    if "unaligned_nd_output" not in deployment.chip.features:
        keys["n"] = round_up(keys["n"], FRACTAL_ROWS)
    if matmul.bias:
        keys["bias"] = a.accumulator.name
    if matmul.groups:
        # The cube has no int8 x int4, so each row goes through it twice, as its high and its low four bits.
        passes = scheme.weights.bits // weights.bits if scheme else 1
        return keys | {"op": "grouped_matmul", "groups": [passes * rows for rows in matmul.groups]}
    return (
        keys | {"m": matmul.m} | ({"op": "batch_matmul", "batch": matmul.batch} if matmul.batch else {"op": "matmul"})
    )
