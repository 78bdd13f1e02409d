"""A cycle-approximate simulator of Huawei Ascend AI Cores."""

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
from ascend_sim.errors import SimError
from ascend_sim.runner.result import Result
from ascend_sim.studies.claims.verdicts import check_claims
from ascend_sim.studies.tune import Tuning, tune
from ascend_sim.version import __version__
from ascend_sim.views.notebook import display_results_richly

display_results_richly()

__all__ = [
    "MxComparison",
    "Result",
    "SimError",
    "Tuning",
    "__version__",
    "batch_matmul",
    "check_claims",
    "compare_mx",
    "dequantize_mx",
    "grouped_matmul",
    "matmul",
    "quant_words",
    "quantize_mx",
    "run",
    "tune",
]
