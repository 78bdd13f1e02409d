"""What each vector operation computes, before its result is rounded to the destination's type."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ascend_sim.numerics.formats import Array


def _sigmoid(x: Array) -> Any:
    return 1 / (1 + np.exp(-x))


def gelu(x: Array) -> Any:
    """The tanh form."""
    return x * _sigmoid(1.5957691216057308 * (x + 0.044715 * x**3))


OPERATIONS: dict[str, Callable[..., Any]] = {
    "copy": lambda x: x,
    "cast": lambda x: x,
    "duplicate": lambda value: value,
    "abs": np.abs,
    "exp": np.exp,
    "ln": np.log,
    "sqrt": np.sqrt,
    "relu": lambda x: np.maximum(x, 0),
    "gelu": gelu,
    "silu": lambda x: x * _sigmoid(x),
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "div": np.divide,
    "max": np.maximum,
    "min": np.minimum,
    "adds": np.add,
    "muls": np.multiply,
    "maxs": np.maximum,
    "mins": np.minimum,
    "leaky_relu": lambda x, slope: np.where(x < 0, x * slope, x),
}
"""Each takes the instruction's sources, then its scalar if it has one."""
