"""`@asc.jit`, and `kernel[blocks](...)`."""

import inspect
import sys
from collections.abc import Callable
from functools import partial, update_wrapper
from numbers import Integral
from types import MethodType
from typing import TYPE_CHECKING, Any

from ascend_sim.asc.session import current_simulation
from ascend_sim.asc.syntax import as_pyasc_reads
from ascend_sim.errors import SimError, way_out
from ascend_sim.lang.launch import MAX_BLOCKS, KernelBody, KernelType, record, run
from ascend_sim.lang.recorder import Recorder
from ascend_sim.runner.result import Result
from ascend_sim.runner.run import collector_paused

if TYPE_CHECKING:
    from ascend_sim.numerics.memories import GlobalMemory

OPTIONS = (
    "kernel_type", "matmul_cube_only", "insert_sync", "auto_sync",
    # The rest steer the vendor's compiler, and mean nothing here.
    "always_compile", "auto_sync_log", "bisheng_options", "capture_exceptions", "debug",
    "ir_multithreading", "opt_level", "print_ir_before_all", "run_passes", "strip_loc", "verify_sync",
)  # fmt: skip


def _kernel_type(options: dict[str, Any]) -> KernelType | None:
    given = options.get("kernel_type")
    name = str(getattr(given, "name", given or ""))
    if given is not None and name not in KernelType.__members__:
        raise SimError(f"kernel_type: unknown type {given!r}; {way_out(name, KernelType.__members__)}")
    if options.get("matmul_cube_only") and "AIC" not in name:
        return KernelType.AIC_ONLY
    return KernelType[name] if name else None


class Kernel(partial[Any]):
    """Called plainly it is a helper, with no frame of its own; indexed with a number of blocks it launches."""

    def __new__(cls, function: Callable[..., Any], options: dict[str, Any]) -> "Kernel":
        return super().__new__(cls, as_pyasc_reads(function))

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        for name in options.keys() - OPTIONS:
            raise SimError(f"jit: unknown option {name!r}; {way_out(name, OPTIONS)}")
        update_wrapper(self, function)
        self._name = getattr(function, "__name__", "kernel")
        self._signature = inspect.signature(function)
        self._options = options

    def __get__(self, owner: object, _: object = None) -> Any:
        return self if owner is None else MethodType(self.func, owner)

    def __getitem__(self, shape: Any) -> Callable[..., Result]:
        blocks = shape[0] if isinstance(shape, tuple) and shape else shape
        if not isinstance(blocks, Integral) or not 1 <= int(blocks) <= MAX_BLOCKS:
            raise SimError(f"{self._name}[{blocks!r}]: give a whole number of blocks from 1 to {MAX_BLOCKS:,}")
        return partial(self._launch, int(blocks))

    def _launch(self, blocks: int, /, *arguments: Any, **keywords: Any) -> Result:
        from ascend_sim.asc.arguments import Arguments

        simulation, own = current_simulation(), self._signature.parameters
        options = self._options | {name: keywords.pop(name) for name in OPTIONS if name in keywords and name not in own}
        self._signature.bind(*arguments, **keywords)
        names = [name for name, each in own.items() if each.kind < each.VAR_POSITIONAL][: len(arguments)]
        names += [f"argument {index + 1}" for index in range(len(names), len(arguments))]
        values = dict(zip(names, arguments)) | keywords
        attempts: list[Arguments] = []

        def bind(recorder: Recorder, memory: "GlobalMemory") -> KernelBody:
            attempts.append(bound := Arguments(values, recorder, memory))

            def body() -> None:
                given = bound.for_block()
                self.func(*[given[name] for name in names], **{name: given[name] for name in keywords})

            return body

        with collector_paused():
            insert_sync, auto_sync = options.get("insert_sync"), bool(options.get("auto_sync", True))
            recording = record(bind, blocks, simulation, _kernel_type(options), insert_sync, auto_sync=auto_sync)
            sys.stdout.write("".join(recording.recorder.printed))
            result = run(self._name, recording, simulation)
        next(each for each in attempts if each.memory is recording.memory).write_back()
        simulation.keep(result)
        return result


def jit(
    function: Callable[..., Any] | None = None,
    *,
    kernel_type: KernelType | str | None = None,
    matmul_cube_only: bool = False,
    insert_sync: bool | None = None,
    auto_sync: bool = True,
    **compiler_options: Any,
) -> Any:
    """Make a kernel of `function`: `kernel[blocks](...)` launches it, and another kernel can call it.

    `kernel_type` says which cores run it, and `matmul_cube_only` stands for AIC_ONLY. `insert_sync` puts in the flags
    between pipes, which by default happens if it has a LocalTensorAuto. `auto_sync` puts in the flags around
    get_value and set_value, and the barriers between dependent vector calls. pyasc's other options have no effect.
    """
    options = {"kernel_type": kernel_type, "matmul_cube_only": matmul_cube_only, "insert_sync": insert_sync}
    options |= {"auto_sync": auto_sync, **compiler_options}
    return Kernel(function, options) if function else partial(Kernel, options=options)
