"""`@asc.jit`, and `kernel[blocks](...)`."""

import inspect
import sys
import warnings
from collections.abc import Callable, Iterator
from functools import partial, update_wrapper
from numbers import Integral
from types import MethodType
from typing import TYPE_CHECKING, Any

from msgspec import Struct
from msgspec.structs import replace

from ascend_sim.asc.blocks import KernelBlock, Mode, NeedsCube, current_block
from ascend_sim.asc.runtime.config import KernelType
from ascend_sim.asc.session import Simulation, current_simulation, unattended
from ascend_sim.asc.syntax import as_pyasc_reads
from ascend_sim.errors import SimError, way_out
from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.units import CoreKind
from ascend_sim.isa.findings import Finding, KernelFault
from ascend_sim.isa.program import Core
from ascend_sim.lang.automatic import with_sync
from ascend_sim.lang.recorder import Recorder, WrongCore
from ascend_sim.runner.result import Result
from ascend_sim.runner.run import collector_paused, launch

if TYPE_CHECKING:
    from ascend_sim.asc.arguments import Arguments

MAX_BLOCKS = 65535
OPTIONS = (
    "kernel_type", "matmul_cube_only", "insert_sync",
    # The rest steer the vendor's compiler, and mean nothing here.
    "always_compile", "auto_sync", "auto_sync_log", "bisheng_options", "capture_exceptions", "debug",
    "ir_multithreading", "opt_level", "print_ir_before_all", "run_passes", "strip_loc", "verify_sync",
)  # fmt: skip


class _Plan(Struct, frozen=True):
    blocks: int
    mode: Mode
    ratio: int
    declared: bool
    """Whether the kernel named its type."""
    insert_sync: bool | None


def _plan(blocks: int, options: dict[str, Any], chip: Chip) -> _Plan:
    given = options.get("kernel_type")
    name = str(getattr(given, "name", given or ""))
    if given is not None and name not in KernelType.__members__:
        raise SimError(f"kernel_type: unknown type {given!r}; {way_out(name, KernelType.__members__)}")
    mode: Mode = "cube" if "AIC" in name or options.get("matmul_cube_only") else "vector"
    if name in ("MIX_AIC_1_1", "MIX_AIC_1_2"):
        mode = "both"
    ratio = 1 if name == "MIX_AIC_1_1" else chip.vectors_per_cube
    return _Plan(blocks, mode, ratio, bool(name) or mode == "cube", options.get("insert_sync"))


def _cores(chip: Chip, plan: _Plan) -> Iterator[tuple[Core, int]]:
    """Each core that runs the body, with its block index. Blocks past the last core start again at the first."""
    for block in range(plan.blocks):
        group = block % chip.cube_cores
        if chip.coupled or plan.mode == "cube":
            yield Core(chip.cube_kind, group), block
        elif plan.mode == "vector":
            yield Core(CoreKind.VECTOR, *divmod(block % chip.vector_cores, chip.vectors_per_cube)), block
        else:
            # Vector cores first: they are the ones to find out that the cube core is Matmul's.
            yield from ((Core(CoreKind.VECTOR, group, sub), block * plan.ratio + sub) for sub in range(plan.ratio))
            if plan.mode == "both":
                yield Core(CoreKind.CUBE, group), block


class Kernel:
    """Called plainly it is a helper; indexed with a number of blocks it launches."""

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        for name in options.keys() - OPTIONS:
            raise SimError(f"jit: unknown option {name!r}; {way_out(name, OPTIONS)}")
        update_wrapper(self, function)
        self._name = getattr(function, "__name__", "kernel")
        self._signature = inspect.signature(function)
        self._function = as_pyasc_reads(function)
        self._options = options

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self._function(*arguments, **keywords)

    def __get__(self, owner: object, _: object = None) -> Any:
        return self if owner is None else MethodType(self._function, owner)

    def __getitem__(self, shape: Any) -> Callable[..., Result]:
        blocks = shape[0] if isinstance(shape, tuple) and shape else shape
        if not isinstance(blocks, Integral) or not 1 <= int(blocks) <= MAX_BLOCKS:
            raise SimError(f"{self._name}[{blocks!r}]: give a whole number of blocks from 1 to {MAX_BLOCKS:,}")
        return partial(self._launch, int(blocks))

    def _launch(self, blocks: int, /, *arguments: Any, **keywords: Any) -> Result:
        simulation, own = current_simulation(), self._signature.parameters
        options = self._options | {name: keywords.pop(name) for name in OPTIONS if name in keywords and name not in own}
        self._signature.bind(*arguments, **keywords)
        names = [name for name, each in own.items() if each.kind < each.VAR_POSITIONAL][: len(arguments)]
        names += [f"argument {index + 1}" for index in range(len(names), len(arguments))]
        values = dict(zip(names, arguments)) | keywords

        def body(given: dict[str, Any]) -> None:
            self._function(*[given[name] for name in names], **{name: given[name] for name in keywords})

        with collector_paused():
            recorder, bound = _record(body, values, _plan(blocks, options, simulation.chip), simulation)
            sys.stdout.write("".join(recorder.printed))
            return _run(self._name, recorder, bound, simulation)


def _record(
    body: Callable[[dict[str, Any]], None], values: dict[str, Any], plan: _Plan, simulation: Simulation
) -> tuple[Recorder, "Arguments"]:
    from ascend_sim.asc.arguments import Arguments, Integer
    from ascend_sim.numerics.preview import Preview

    chip, recorder = simulation.chip, Recorder(simulation.chip)
    program, arguments = recorder.program, Arguments(values, recorder)
    recorder.preview = Preview(program, chip, arguments.memory, simulation.exact, simulation.overflow == "saturate")
    on_vectors = plan.mode == "vector" and not chip.coupled
    recorder.in_waves = plan.blocks > (chip.vector_cores if on_vectors else chip.cube_cores)
    try:
        for core, index in _cores(chip, plan):
            block = KernelBlock(plan.mode, Integer(index), Integer(plan.blocks), 1 if on_vectors else plan.ratio)
            token = current_block.set(block)
            try:
                with recorder.next_block(core):
                    body(arguments.for_block())
            finally:
                current_block.reset(token)
    except NeedsCube:
        return _record(body, values, replace(plan, mode="matmul_mix"), simulation)
    except KernelFault as fault:
        if isinstance(fault, WrongCore) and on_vectors and not plan.declared:
            again = _record(body, values, replace(plan, mode="cube"), simulation)
            if not any(each.code == "no_path" for each in again[0].program.findings):
                message = "this needs a cube core, and ran on them here; on the chip, give jit kernel_type=AIC_ONLY"
                at = fault.findings[0]
                again[0].program.findings.append(Finding("kernel_type", "warning", message, at.file, at.line))
                return again
        program.findings += fault.findings
    program.streams.sort(key=lambda stream: (stream.core.group, stream.core.kind, stream.core.sub, stream.client))
    if recorder.wants_sync if plan.insert_sync is None else plan.insert_sync:
        for stream in program.streams:
            stream.nodes[:] = with_sync(stream.nodes)
    return recorder, arguments


def _run(name: str, recorder: Recorder, arguments: "Arguments", simulation: Simulation) -> Result:
    memory = arguments.memory if simulation.numerics else None
    if memory is None and recorder.preview and recorder.preview.needs_confirming():
        memory = arguments.memory.fork()
    result = launch(
        recorder.program,
        simulation.chip,
        name,
        exact=simulation.exact,
        memory=memory,
        saturating=simulation.overflow == "saturate",
        hazards=simulation.hazards,
    )
    arguments.write_back()
    if simulation is not unattended():
        simulation.results.append(result)
    elif result.failed:
        warnings.warn(f"{name} failed:\n{KernelFault(*result.findings)}", RuntimeWarning, stacklevel=3)
    return result


def jit(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    return Kernel(function, options) if function else partial(jit, **options)
