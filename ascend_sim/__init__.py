"""A cycle-approximate simulator of Huawei Ascend AI Cores."""

from ascend_sim.api import matmul, run
from ascend_sim.errors import SimError
from ascend_sim.launch.result import Result
from ascend_sim.version import __version__

__all__ = ["Result", "SimError", "__version__", "matmul", "run"]
