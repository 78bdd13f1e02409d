"""A built program, loaded into a child process of its own."""

import os
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from ascend_sim.asc.simulation import Simulation, current_simulation
from ascend_sim.cpp.arguments import Unsupported
from ascend_sim.cpp.build import LIBRARY, LINE_TABLE, RUNTIME, build
from ascend_sim.cpp.context import ChildContext, ChildFunction
from ascend_sim.cpp.crashes import finding_for, quiet_seconds
from ascend_sim.cpp.diagnostics import CompileError
from ascend_sim.cpp.host_memory import DeviceMemory
from ascend_sim.cpp.launch import BindArguments, KernelLaunch, LaunchHost
from ascend_sim.cpp.process import ChildEnded, ChildProcess
from ascend_sim.cpp.rows import RowTable
from ascend_sim.cpp.running import RunningLaunches
from ascend_sim.cpp.source_lines import SourceLines
from ascend_sim.cpp.sources import Sources
from ascend_sim.cpp.tables import ConstantTables
from ascend_sim.errors import SimError, way_out
from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.units import CoreKind
from ascend_sim.inputs.schema import Rate, convert
from ascend_sim.isa.findings import Finding, KernelFault
from ascend_sim.isa.location import Where, as_chain, place
from ascend_sim.isa.program import Program
from ascend_sim.runner.device import Device
from ascend_sim.runner.result import Result

DEFAULT_TIMEOUT_S = 300.0
AICORE_EXCEPTION = 507_015
Value = TypeVar("Value")
Functions = dict[CoreKind, ChildFunction]
"""One function, as it was built for each kind of core."""


class KernelEntry(NamedTuple):
    functions: Functions
    parameters: list[tuple[str, str]]
    """Each one's name and type: a dtype, "bool", "*" for a pointer, or "struct"."""


class _Stop(Exception):
    """The program is not to go on, and its results say why."""


class LoadedProgram:
    """Close it, or let go of it, to end the process. After a crash it is no longer `alive`."""

    def __init__(self, sources: Sources, chip: Chip, auto_sync: bool = True, timeout_s: float | None = None) -> None:
        self.chip, self.name = chip, sources.files[0].stem if sources.files else "program"
        self.kernels: dict[str, KernelEntry] = {}
        self.functions: dict[str, Functions] = {}
        """Those that `add_function` has named."""
        self._timeout_s = convert(timeout_s or DEFAULT_TIMEOUT_S, Rate, "timeout")
        self._build = build(sources, chip)
        self._is_users = sources.is_users
        self._lines = SourceLines(sources.is_users, sources.files[0] if sources.files else Path(self.name))
        self._child = ChildProcess(Path(self._build.runtime, RUNTIME), self.name, quiet_seconds(self._timeout_s))
        self.close = self._child.close
        self.host = ChildContext(self._child, RowTable(self._lines), 0)
        """Add to its `own_calls` what a header of yours calls."""
        self._device = Device(chip)
        self._memory = DeviceMemory(self._child.memory, self._device)
        self._loaded = LaunchHost(
            self.host, auto_sync, dict[Hashable, int](), self._explain, self._lines.where, ConstantTables(),
            self._memory.name_after, lambda: self._variables,
        )  # fmt: skip
        self._results: list[Result] = []
        self._running = RunningLaunches()
        """The launches that the host has not waited for."""
        self._unreported_fault = False
        self._most_launches: int | None = None
        self._kind = CoreKind.VECTOR
        self.host.own_calls |= self._host_calls()

    @property
    def alive(self) -> bool:
        return self.close.alive

    def _host_calls(self) -> dict[str, Callable[..., Any]]:
        memory = self._memory
        return {
            "add_function": lambda key, function: self.functions.setdefault(key, {}).update({self._kind: function}),
            "add_kernel": self._add_kernel,
            "launch_function": lambda key, blocks, body: self._launch_from_host(self.functions[key], blocks, [body]),
            "launch_kernel": self._launch_by_name,
            "device_malloc": lambda size: memory.allocate(size, self.host.row.where),  # type: ignore[union-attr]
            "device_free": memory.free,
            "note_host_memory": memory.on_host.add,
            "forget_host_memory": memory.free_on_host,
            "check_host_copy": memory.check_copy,
            "copy_at_once": self._copy_at_once,
            "end_stream": self._running.clear,
            "add_table_bytes": self._loaded.tables.add_bytes,
            "synchronize": self._synchronize,
            "device_time_ms": lambda: sum(each.time_us or 0 for each in self._results) / 1000,
            "start_pipe": lambda pipe: None,  # a TPipe that is a global
        }

    def _add_kernel(self, name: str, names: str, function: ChildFunction, *types: str) -> None:
        entry = self.kernels.setdefault(name, KernelEntry({}, list(zip(names.split(","), types))))
        entry.functions.setdefault(self._kind, function)

    def _explain(self, ended: ChildEnded) -> Finding:
        return finding_for(ended, self._child.memory.crash_report(), self._lines.where, self._timeout_s)

    def on_host(self, work: Callable[[], Value]) -> Value:
        """Run `work`, which calls functions of the child's. If the child fails, it is closed and KernelFault raised."""
        self._child.allow(self._timeout_s)
        try:
            return work()
        except BaseException as error:
            finding = self._explain(error) if isinstance(error, ChildEnded) else None
            self.close()
            if finding:
                raise KernelFault(finding) from error
            if isinstance(error, SimError) and not isinstance(error, KernelFault | CompileError) and self.host.row:
                code = "unsupported" if isinstance(error, Unsupported) else "crash"
                raise KernelFault(Finding.at(self.host.row.where, code, "error", str(error))) from None
            raise

    def load(self) -> None:
        """Its kernels and functions announce themselves meanwhile."""
        self.on_host(self._load)

    def _load(self) -> None:
        load_library, self._run_main, variables = self.host.serve()
        self._variables: ChildFunction = variables
        for kind, folder in self._build.libraries.items():
            self._kind = kind
            self._lines.expect_library(self._child.pid, Path(folder, LIBRARY), Path(folder, LINE_TABLE))
            if error := load_library(os.path.join(folder, LIBRARY)):
                raise CompileError(f"the program does not load: {error}")

    def launch(self, functions: Functions, blocks: int, bind: BindArguments, simulation: Simulation) -> Result:
        """From Python, on a device that has run nothing else."""
        return self.on_host(lambda: self._launch(functions, blocks, bind, simulation, Device(self.chip)))

    def _launch(
        self, functions: Mapping[CoreKind, ChildFunction], blocks: int, bind: BindArguments, simulation: Simulation,
        device: Device,
    ) -> Result:  # fmt: skip
        launch = KernelLaunch(self._loaded, functions, blocks, bind)
        result = launch.run(simulation, device)
        self._memory.list_allocations()
        if launch.ended:
            self.close()
        return result

    def _launch_from_host(self, functions: Functions, blocks: int, arguments: Sequence[Any]) -> None:
        def bind(*launch: Any) -> Sequence[Any]:
            self._memory.bind(*launch)
            return arguments

        simulation, line = current_simulation(), self.host.row.where  # type: ignore[union-attr]
        self._memory.start_launch()
        result = self._launch(functions, blocks, bind, simulation, self._device)
        result.findings = [self._in_own_file(each, line) for each in result.findings]
        self._results.append(result)
        if result.timeline and simulation.hazards:
            self._running.add(result)
        if result.timeline is None or not simulation.numerics:
            self._memory.blank.clear()  # it would have written some
        self._unreported_fault |= result.timeline is None
        simulation.keep(result)
        if not self.alive or len(self._results) == self._most_launches:
            raise _Stop

    def _in_own_file(self, finding: Finding, launch: Where) -> Finding:
        """Where the whole kernel is a library's, the user's line is the one that launched it."""
        if finding.file is None or finding.line is None or self._is_users(finding.file) or as_chain(launch).in_library:
            return finding
        inside = place((finding.file, finding.line))
        message = finding.message if inside in finding.message else f"{finding.message} (inside {inside})"
        return Finding.at(launch, finding.code, finding.severity, message)

    def _launch_by_name(self, name: str, blocks: int, *arguments: Any) -> None:
        if (entry := self.kernels.get(name)) is None:
            hint = way_out(name, self.kernels) if self.kernels else "name its source too"
            raise SimError(f"no source defines the kernel {name}; {hint}")
        if len(arguments) != len(entry.parameters):
            raise SimError(f"{name} takes {len(entry.parameters)} arguments, and this launch gives {len(arguments)}")
        self._launch_from_host(entry.functions, blocks, arguments)

    def _copy_at_once(self, *pointers: object) -> None:
        """aclrtMemcpy is on no stream. Here a launch has ended when its call returns, which would hide the fault."""
        for address in filter(None, map(self._memory.allocation_address, pointers)):
            if found := self._running.storing_to(address):
                result, name = found
                message = (
                    f"the host copies {name} while {result.name} may still be writing it, since a launch returns at"
                    " once and aclrtMemcpy does not wait for it; call aclrtSynchronizeStream first"
                )
                result.findings.append(Finding.at(self.host.row.where, "host_race", "warning", message))  # type: ignore[union-attr]
                return self._running.clear()

    def _synchronize(self) -> int:
        self._running.clear()
        failed, self._unreported_fault = self._unreported_fault, False
        return AICORE_EXCEPTION if failed else 0

    def run_main(self, arguments: Sequence[str] = (), launches: int | None = None) -> int:
        """Load it and run its `main`, to the end or through so many launches. Returns its exit status.

        Each launch adds a result to the current simulation, and so does a crash of the host code.
        """
        self._most_launches = launches
        words = [os.path.abspath(self.name), *arguments]
        library = os.path.join(next(iter(self._build.libraries.values())), LIBRARY)
        try:
            with suppress(_Stop):
                self.load()
                self.on_host(lambda: self._run_main(library, len(words), "".join(f"{each}\1" for each in words), 1))
                raise CompileError("no source has a main; name the one that does, or use sim.load_kernels")
        except KernelFault as fault:
            if isinstance(ended := fault.__cause__, ChildEnded) and ended.status is not None and ended.status >= 0:
                return ended.status
            current_simulation().keep(Result(self.name, self.chip, Program(), None, list(fault.findings)))
        finally:
            self.close()
        return 0
