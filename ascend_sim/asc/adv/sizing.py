"""The vector library's host helpers, for the current simulation's chip."""

from collections.abc import Callable
from functools import wraps
from inspect import signature
from typing import Concatenate, ParamSpec, TypeVar

from ascend_sim.adv import tilers
from ascend_sim.adv import tmp_sizes as sizes
from ascend_sim.asc.simulation import current_simulation
from ascend_sim.hardware.chip import Chip

__all__ = [
    "batchnorm_tiling", "groupnorm_tiling", "layernorm_tiling", "rmsnorm_tiling", "softmax_tiling", "tmp_factors",
    "tmp_sizes",
]  # fmt: skip

_Rest = ParamSpec("_Rest")
_Answer = TypeVar("_Answer")


def _for_this_chip(helper: Callable[Concatenate[Chip, _Rest], _Answer]) -> Callable[_Rest, _Answer]:
    @wraps(helper)
    def call(*arguments: _Rest.args, **keywords: _Rest.kwargs) -> _Answer:
        return helper(current_simulation().chip, *arguments, **keywords)

    call.__signature__ = (whole := signature(helper)).replace(parameters=[*whole.parameters.values()][1:])  # type: ignore[attr-defined]
    return call


tmp_sizes = _for_this_chip(sizes.tmp_sizes)
tmp_factors = _for_this_chip(sizes.tmp_factors)
softmax_tiling = _for_this_chip(tilers.softmax_tiling)
rmsnorm_tiling = _for_this_chip(tilers.rmsnorm_tiling)
layernorm_tiling = _for_this_chip(tilers.layernorm_tiling)
groupnorm_tiling = _for_this_chip(tilers.groupnorm_tiling)
batchnorm_tiling = _for_this_chip(tilers.batchnorm_tiling)
