"""A layer's work as the steps of `op: chain`, each reading the tensor that an earlier one wrote."""

from collections.abc import Iterable
from typing import Any

from ascend_sim.hardware.dtypes import INT8, dtype_named
from ascend_sim.studies.model.config import ModelConfig
from ascend_sim.studies.model.deployment import Deployment, matmul_keys
from ascend_sim.studies.model.layers import LayerMatmul, LayerOperator, LayerWork

StepKeys = dict[str, Any]
_QUANTISE_THEIR_OUTPUT = ("add_rms_norm", "rms_norm", "swiglu", "cast")
"""Servers use the vendor's forms of these that end by quantising. The copy is the one that sorts tokens by expert."""


def _operands(step: StepKeys) -> tuple[str, int, int]:
    """Its first input's name and bytes, and its output's bytes."""
    if "columns" in step:
        dtype, elements = dtype_named(step["dtype"]), step["rows"] * step["columns"]
        written = INT8 if step["op"].endswith("quant") else dtype_named(step.get("to_dtype", dtype.name))
        return "x", dtype.bytes_of(elements), written.bytes_of(elements // 2 if step["op"] == "swiglu" else elements)
    if step["op"] == "attention":
        queries = sum(step["q_len"]) if isinstance(step["q_len"], list) else step["batch"] * step["q_len"]
        size = dtype_named(step["dtype"]).bytes_of(queries * step["heads"])
        return "q", size * step["head_dim"], size * step["v_head_dim"]
    rows = sum(step["groups"]) if "groups" in step else step["m"] * step.get("batch", 1)
    return "a", dtype_named(step["a"]).bytes_of(rows * step["k"]), dtype_named(step["c"]).bytes_of(rows * step["n"])


def chain_steps(work: Iterable[LayerWork], config: ModelConfig, deployment: Deployment) -> list[StepKeys]:
    """An input that is larger than its source, being gathered or joined from several, starts in L2 instead."""
    steps: dict[str, StepKeys] = {}
    wide = deployment.wide(config).name

    def add(name: str, keys: StepKeys, source: str | None) -> None:
        first, size, _ = _operands(keys)
        linked = source in steps and size <= _operands(steps[source])[2]
        steps[name] = {"cache": "warm_a", **keys, "name": name, "reads": {first: source} if linked else {}}

    last = None
    for each in work:
        if isinstance(each, LayerOperator):
            # A copy is a cast to the same type. A prompt's keys and values have just been written.
            keys = {"dtype": wide} | ({"to_dtype": wide} if each.keys["op"] == "cast" else {}) | each.keys
            add(each.name, keys | ({"cache": "warm"} if keys.get("causal") else {}), each.source or last)
        elif isinstance(each, LayerMatmul) and each.m:
            source = each.source or last
            fused = source in steps and steps[source]["op"] in _QUANTISE_THEIR_OUTPUT
            if (scheme := deployment.scheme(each)) and scheme.quantiser and not fused:
                if (narrowed := f"{source}_quant") not in steps:
                    add(narrowed, {"op": scheme.quantiser, "dtype": wide, "rows": each.m, "columns": each.k}, source)
                source = narrowed
            add(each.name, matmul_keys(each, config, deployment), source)
        else:
            continue
        last = each.name
    return list(steps.values())
