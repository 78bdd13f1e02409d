"""`@asc.jit`, and `kernel[blocks](...)`."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from ascend_sim.asc.blocks import KernelBlock, Mode, NeedsCube, current_block
from ascend_sim.asc.session import current_simulation
from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.dtypes import dtype_named
from ascend_sim.isa.findings import KernelFault
from ascend_sim.isa.program import Core
from ascend_sim.lang.recorder import Recorder
from ascend_sim.lang.tensors import GlobalAddress
from ascend_sim.launch.result import Result
from ascend_sim.launch.run import launch
from ascend_sim.numerics.memories import GlobalMemory


def _cores(chip: Chip, mode: Mode, blocks: int) -> Iterator[tuple[Core, int]]:
    """Each core that runs the body, with its block index."""
    for block in range(blocks):
        if chip.coupled or mode in ("cube", "both"):
            yield Core(chip.cube_kind, block), block
        if not chip.coupled and mode == "vector":
            yield Core(chip.vector_kind, *divmod(block, chip.vectors_per_cube)), block
        elif not chip.coupled and mode != "cube":
            for sub in range(chip.vectors_per_cube):
                yield Core(chip.vector_kind, block, sub), block * chip.vectors_per_cube + sub


class Kernel:
    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        self._function = function
        self._mode: Mode = (
            "cube" if options.get("matmul_cube_only") else "both" if options.get("kernel_type") else "vector"
        )

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self._function(*arguments, **keywords)

    def __getitem__(self, shape: Any) -> Callable[..., Result]:
        return partial(self._launch, shape[0] if isinstance(shape, tuple) else shape, self._mode)

    def _launch(self, blocks: int, mode: Mode, *arguments: Any) -> Result:
        simulation = current_simulation()
        recorder = Recorder(simulation.chip)
        memory = GlobalMemory(recorder.program)
        bound = list(arguments)
        for index, array in enumerate(arguments):
            if isinstance(array, np.ndarray):
                dtype = dtype_named(array.dtype.name)
                address = recorder.allocate(self._function.__code__.co_varnames[index], dtype, array.size)
                memory.bind(address, array)
                bound[index] = GlobalAddress(address, dtype, array.nbytes)
        try:
            for core, index in _cores(simulation.chip, mode, blocks):
                current_block.set(KernelBlock(mode, index, blocks))
                with recorder.start(core):
                    self._function(*bound)
        except NeedsCube:
            return self._launch(blocks, "matmul_mix", *arguments)
        except KernelFault as fault:
            recorder.program.findings += fault.findings
        result = launch(
            recorder.program,
            simulation.chip,
            self._function.__name__,
            exact=simulation.exact,
            memory=memory if simulation.numerics else None,
        )
        simulation.results.append(result)
        return result


def jit(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    return Kernel(function, options) if function else partial(jit, **options)
