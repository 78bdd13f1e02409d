"""A cycle-approximate simulator of Huawei Ascend AI Cores. docs/reference.md is a tour of these calls."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ascend_sim.api import attention, batch_matmul, grouped_matmul, matmul, run
from ascend_sim.api.quantising import MxComparison, compare_mx, dequantize_mx, quant_words, quantize_mx
from ascend_sim.errors import SimError
from ascend_sim.runner.result import Result
from ascend_sim.version import __version__

if TYPE_CHECKING:
    from ascend_sim.api.explaining import explain
    from ascend_sim.api.files import draw_timeline, write_trace
    from ascend_sim.api.tuning import tune
    from ascend_sim.cpp.custom.operator import load_operator
    from ascend_sim.cpp.library import load_kernels
    from ascend_sim.studies.chips.outcome import chips
    from ascend_sim.studies.claims.verdicts import check_claims
    from ascend_sim.studies.compare.outcome import compare
    from ascend_sim.studies.model.outcome import model
    from ascend_sim.studies.programs.call import program
    from ascend_sim.studies.sweep.outcome import sweep
    from ascend_sim.studies.tune.outcome import Tuning

__all__ = [
    "MxComparison",
    "Result",
    "SimError",
    "Tuning",
    "__version__",
    "attention",
    "batch_matmul",
    "check_claims",
    "chips",
    "compare",
    "compare_mx",
    "dequantize_mx",
    "draw_timeline",
    "explain",
    "grouped_matmul",
    "load_kernels",
    "load_operator",
    "matmul",
    "model",
    "program",
    "quant_words",
    "quantize_mx",
    "run",
    "sweep",
    "tune",
    "write_trace",
]
_MODULES = {
    "Tuning": "studies.tune.outcome",
    "check_claims": "studies.claims.verdicts",
    "chips": "studies.chips.outcome",
    "compare": "studies.compare.outcome",
    "draw_timeline": "api.files",
    "explain": "api.explaining",
    "load_kernels": "cpp.library",
    "load_operator": "cpp.custom.operator",
    "model": "studies.model.outcome",
    "program": "studies.programs.call",
    "sweep": "studies.sweep.outcome",
    "tune": "api.tuning",
    "write_trace": "api.files",
}
"""Studies and views are imported on first use, so that a single run does not pay for them."""

if not TYPE_CHECKING:  # or a type checker would accept any name

    def __getattr__(name: str) -> Any:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
        return globals()[name]


def __dir__() -> list[str]:
    return __all__
