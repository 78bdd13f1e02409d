"""Kernels with no `main`, launched from Python."""

from collections.abc import Callable, Sequence
from functools import partial
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

import numpy as np

from ascend_sim.asc.arguments import Arguments
from ascend_sim.asc.simulation import current_simulation
from ascend_sim.cpp.program import KernelEntry, LoadedProgram
from ascend_sim.cpp.rows import Item
from ascend_sim.cpp.sources import Defines, Paths, Sources
from ascend_sim.errors import SimError, way_out
from ascend_sim.lang.launch import checked_blocks
from ascend_sim.lang.recorder import Recorder
from ascend_sim.lang.tensors import Tensor
from ascend_sim.runner.result import Result

if TYPE_CHECKING:
    from ascend_sim.numerics.memories import GlobalMemory


def _checked(label: str, kind: str, blank: Item, value: Any) -> Any:
    """An argument as the kernel's parameter takes it."""
    if isinstance(value, np.ndarray | np.void) and (value.dtype.names or kind == "struct"):
        whole = np.ascontiguousarray(value).reshape(-1).view(np.uint8)
        value = whole.tobytes() if kind == "struct" else whole
    if kind == "*":
        is_array = hasattr(value, "shape") and not np.isscalar(value)
        if value is None or isinstance(value, bytes | bytearray) or is_array:
            return value
        wanted = "a pointer; give an array, bytes or None"
    elif kind == "struct":
        if isinstance(value, bytes | bytearray) and len(value) == len(blank):
            return bytes(value)
        wanted = f"a struct of {len(blank)} B; give so many bytes, or a structured array with align=True"
        value = f"{len(value)} B" if isinstance(value, bytes | bytearray) else value
    elif "float" in kind:
        if isinstance(value, Real | np.generic):
            return float(value)
        wanted = f"a {kind}; give a number"
    else:
        limits = np.iinfo(np.uint8 if kind == "bool" else kind)
        if isinstance(value, Integral | np.bool_) and limits.min <= int(value) <= limits.max:
            return int(value)
        wanted = f"a {kind}; give a whole number from {limits.min:,} to {limits.max:,}"
    shown = f"a {type(value).__name__}" if getattr(value, "ndim", 0) else repr(value)[:60]
    raise SimError(f"{label} is {wanted}, not {shown}")


def launch_kernel(program: LoadedProgram, name: str, entry: KernelEntry, blocks: int, given: Sequence[Any]) -> Result:
    """Arrays are written in place. The result goes to the current simulation too."""
    names = [each for each, _ in entry.parameters]
    if len(given) != len(names):
        raise SimError(f"{name} takes {len(names)} arguments ({', '.join(names)}), and got {len(given)}")
    blanks = next(iter(entry.functions.values())).parameters
    values = [
        _checked(f"{name}: {own}", kind, blank, value)
        for (own, kind), blank, value in zip(entry.parameters, blanks, given)
    ]
    pointers = {own: value for (own, kind), value in zip(entry.parameters, values) if kind == "*"}
    attempts: list[Arguments] = []

    def bind(recorder: Recorder, memory: "GlobalMemory") -> Sequence[Any]:
        attempts[:] = [Arguments(pointers, recorder, memory)]
        placed = attempts[0].for_block()
        return [placed[own] if isinstance(placed.get(own), Tensor) else value for own, value in zip(names, values)]

    simulation = current_simulation()
    result = program.launch(entry.functions, blocks, bind, simulation)
    attempts[0].write_back()
    simulation.keep(result)
    return result


class Programs:
    """One set of sources, built and loaded for each chip that it is used on, and again after a crash."""

    def __init__(self, sources: Sources, auto_sync: bool, timeout_s: float | None) -> None:
        self._make = partial(LoadedProgram, sources, auto_sync=auto_sync, timeout_s=timeout_s)
        self._program: LoadedProgram | None = None

    def current(self) -> LoadedProgram:
        chip = current_simulation().chip
        if not (self._program and self._program.alive and self._program.chip == chip):
            if self._program:
                self._program.close()
            self._program = self._make(chip)
            self._program.load()
        return self._program


class CppKernel:
    """`kernel[blocks](...)` launches it, and returns its result."""

    def __init__(self, programs: Programs, name: str) -> None:
        self._programs, self._name = programs, name

    def __getitem__(self, blocks: Any) -> Callable[..., Result]:
        return partial(self._launch, checked_blocks(self._name, blocks))

    def __call__(self, *arguments: Any) -> None:
        raise SimError(f"{self._name} is a kernel; launch it on some blocks, as {self._name}[8](...)")

    def _launch(self, blocks: int, /, *arguments: Any, **keywords: Any) -> Result:
        program = self._programs.current()
        if (entry := program.kernels.get(self._name)) is None:
            raise SimError(f"the sources define no kernel {self._name} for {program.chip.soc}; check their #if lines")
        later = [name for name, _ in entry.parameters[len(arguments) :]]
        for name in keywords.keys() - later:
            raise SimError(f"{self._name} has no parameter {name} left; {way_out(name, later) if later else 'drop it'}")
        given = [*arguments, *(keywords[name] for name in later if name in keywords)]
        return launch_kernel(program, self._name, entry, blocks, given)


class Kernels:
    """Each kernel of the sources is an attribute."""

    def __init__(self, programs: Programs) -> None:
        self._programs = programs

    def __dir__(self) -> list[str]:
        return list(self._programs.current().kernels)

    def __getattr__(self, name: str) -> CppKernel:
        if name.startswith("__") or name == "_programs":
            raise AttributeError(name)
        if name not in (known := dir(self)):
            hint = way_out(name, known) if known else "they define none that is not a template"
            template = "If it is a template, add a plain kernel that calls the same code"
            raise AttributeError(f"the sources define no kernel {name}; {hint}. {template}")
        return CppKernel(self._programs, name)


def load_kernels(
    sources: Paths,
    include: Paths = (),
    defines: Defines | None = None,
    *,
    auto_sync: bool = True,
    timeout: float | None = None,
) -> Kernels:
    """Build C++ kernels that have no `main`. Each is an attribute, launched as `kernels.add[8](x, y, z, 2048)`.

    Arrays are written in place, and bytes or a structured array stand for a struct. `auto_sync` is the compiler's
    option of that name, and `timeout` the seconds that one launch's own code may run for.
    """
    programs = Programs(Sources.checked(sources, include, defines), auto_sync, timeout)
    programs.current()
    return Kernels(programs)
