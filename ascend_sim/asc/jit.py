"""`@asc.jit`, and `kernel[blocks](...)`."""

import inspect
import sys
from collections.abc import Callable, Iterator
from functools import cached_property, partial, update_wrapper
from types import MethodType
from typing import TYPE_CHECKING, Any

from ascend_sim.asc.portability import Obstacle, not_pyasc, obstacles
from ascend_sim.asc.simulation import current_simulation
from ascend_sim.asc.syntax import as_pyasc_reads, definition_of
from ascend_sim.errors import SimError, way_out
from ascend_sim.isa.findings import Finding
from ascend_sim.lang.launch import UNSCHEDULED, KernelBody, KernelType, checked_blocks, record, run, without_scheduler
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
        self._function, self._options = function, options
        self._imports_asc = sys.modules.get("asc") is sys.modules["ascend_sim.asc"]

    def __get__(self, owner: object, _: object = None) -> Any:
        return self if owner is None else MethodType(self.func, owner)

    def __getitem__(self, shape: Any) -> Callable[..., Result]:
        return partial(self._launch, checked_blocks(self._name, shape))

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
            if code := getattr(self._function, "__code__", None):
                recorder.entry = code.co_filename, code.co_firstlineno

            def body() -> None:
                given = bound.for_block()
                self.func(*[given[name] for name in names], **{name: given[name] for name in keywords})

            return body

        with collector_paused():
            insert_sync, auto_sync = options.get("insert_sync"), bool(options.get("auto_sync", True))
            recording = record(bind, blocks, simulation, _kernel_type(options), insert_sync, auto_sync=auto_sync)
            recording.recorder.program.findings += self._under_pyasc(recording.recorder, _kernel_type(options))
            sys.stdout.write("".join(recording.recorder.printed))
            result = run(self._name, recording, simulation)
        next(each for each in attempts if each.memory is recording.memory).write_back()
        simulation.keep(result)
        return result

    def _under_pyasc(self, recorder: Recorder, kernel_type: KernelType | None) -> Iterator[Finding]:
        """What would go wrong there. A program that imports the simulator by its own name need not compile there."""
        if self._imports_asc and (found := self._obstacles(set())):
            yield not_pyasc(found)
        if kernel_type in (None, *UNSCHEDULED):
            yield from without_scheduler(recorder, "give jit kernel_type={}")

    def _obstacles(self, seen: set["Kernel"]) -> set[Obstacle]:
        """Its own, and those of the jit functions that it names."""
        seen.add(self)
        found, code = set(self._own_obstacles), getattr(self.func, "__code__", None)
        for name in code.co_names if code else ():
            if isinstance(helper := self.func.__globals__.get(name), Kernel) and helper not in seen:
                found |= helper._obstacles(seen)
        return found

    @cached_property
    def _own_obstacles(self) -> list[Obstacle]:
        definition = definition_of(self._function)
        return obstacles(definition, self._function.__code__.co_filename) if definition else []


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
