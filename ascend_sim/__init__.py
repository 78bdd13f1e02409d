"""A cycle-approximate simulator of Huawei Ascend AI Cores. docs/python.md is a tour of these calls."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ascend_sim.api import (
        MxComparison,
        batch_matmul,
        compare_mx,
        dequantize_mx,
        grouped_matmul,
        matmul,
        quant_words,
        quantize_mx,
        run,
    )
    from ascend_sim.api.explaining import explain
    from ascend_sim.api.files import draw_timeline, write_trace
    from ascend_sim.api.tuning import tune
    from ascend_sim.errors import SimError
    from ascend_sim.runner.result import Result
    from ascend_sim.studies.chips.outcome import chips
    from ascend_sim.studies.claims.verdicts import check_claims
    from ascend_sim.studies.compare.outcome import compare
    from ascend_sim.studies.model.outcome import model
    from ascend_sim.studies.sweep.outcome import sweep
    from ascend_sim.studies.tune import Tuning
    from ascend_sim.version import __version__

__all__ = [
    "MxComparison",
    "Result",
    "SimError",
    "Tuning",
    "__version__",
    "batch_matmul",
    "check_claims",
    "chips",
    "compare",
    "compare_mx",
    "dequantize_mx",
    "draw_timeline",
    "explain",
    "grouped_matmul",
    "matmul",
    "model",
    "quant_words",
    "quantize_mx",
    "run",
    "sweep",
    "tune",
    "write_trace",
]
_NAMES_BY_MODULE = {
    "api": "MxComparison batch_matmul compare_mx dequantize_mx grouped_matmul matmul quant_words quantize_mx run",
    "api.files": "draw_timeline write_trace",
    "api.explaining": "explain",
    "api.tuning": "tune",
    "errors": "SimError",
    "runner.result": "Result",
    "studies.chips.outcome": "chips",
    "studies.claims.verdicts": "check_claims",
    "studies.compare.outcome": "compare",
    "studies.model.outcome": "model",
    "studies.sweep.outcome": "sweep",
    "studies.tune": "Tuning",
    "version": "__version__",
}
"""Each is imported on first use, so that a command or a worker loads only what it needs."""
_MODULES = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names.split()}

# Python binds a subpackage to its name here when it is first imported, which would hide the function `matmul`.
import_module(f"{__name__}.matmul")
del globals()["matmul"]

if not TYPE_CHECKING:  # or a type checker would accept any name

    def __getattr__(name: str) -> Any:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
        return globals()[name]


def __dir__() -> list[str]:
    return __all__
