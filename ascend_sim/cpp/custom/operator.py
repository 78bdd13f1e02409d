"""`sim.load_operator`."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from ascend_sim.asc.simulation import current_simulation
from ascend_sim.cpp.build import preprocessed
from ascend_sim.cpp.custom.arguments import OperatorArguments
from ascend_sim.cpp.custom.call import OperatorCall, OperatorTiling
from ascend_sim.cpp.custom.folder import OperatorFolder, plain
from ascend_sim.cpp.custom.graph_types import format_number
from ascend_sim.cpp.custom.host import Host
from ascend_sim.cpp.custom.kernel_source import ENTRY, KernelSource, text_to_scan
from ascend_sim.cpp.library import Programs
from ascend_sim.cpp.process import MAX_MEMORY_BYTES
from ascend_sim.cpp.program import LoadedProgram
from ascend_sim.cpp.sources import Defines, Paths, Sources
from ascend_sim.errors import SimError, way_out
from ascend_sim.lang.launch import MAX_BLOCKS
from ascend_sim.runner.result import Result

_MAX_KERNELS = 8
"""Each variant that is kept loaded is a process."""


class CustomOperator:
    """Call it with its inputs, then its outputs, and its attributes by keyword. It returns the launch's result."""

    def __init__(
        self,
        folder: OperatorFolder,
        sources: Sources,
        name: str | None,
        formats: Mapping[str, int],
        auto_sync: bool,
        timeout_s: float | None,
    ) -> None:
        self._folder, self._sources, self._formats, self._timeout_s = folder, sources, formats, timeout_s
        self._programs = lru_cache(_MAX_KERNELS)(
            lambda text: Programs(replace(sources, generated=(text,)), auto_sync, timeout_s)
        )
        self._loaded: Host | None = None
        names = self._host().names
        chosen = [each for each in names if name is None or plain(each) == plain(name)]
        if not names:
            raise SimError(f"{folder.path}: op_host/ defines no operator; add an OpDef, and OP_ADD it")
        if len(chosen) != 1:
            given = f"no operator {name}" if name else "several operators"
            raise SimError(f"{folder.path} has {given}; give name=...: {way_out(name or '', names)}")
        self.name = chosen[0]

    def __repr__(self) -> str:
        declared = self._host().declarations(self.name)
        keywords = (
            f"{name}={'...' if each.default is None else repr(each.default)}"
            for name, each in declared.attributes.items()
        )
        return f"{self.name}({', '.join([*declared.inputs, *declared.outputs, *keywords])})"

    def __call__(self, /, *arrays: Any, **attributes: Any) -> Result:
        call = self._bound(arrays, attributes)
        tiling, structs = self._tiling(call), self._host().structs
        text = self._kernel(call, tiling.key).text(call, tiling.key, structs)
        program, simulation = self._programs(text).current(), current_simulation()
        arguments = OperatorArguments(call, tiling)
        result = program.launch(program.kernels[ENTRY].functions, tiling.blocks, arguments.bind, simulation)
        arguments.write_back()
        simulation.keep(result)
        return result

    def outputs(self, /, *inputs: Any, **attributes: Any) -> list[Any]:
        """Arrays of zeros for the outputs, with the shapes and dtypes that the operator infers from these inputs."""
        call = self._bound(inputs, attributes, with_outputs=False)
        self._host().infer_outputs(call)
        return call.new_outputs()

    def tiling(self, /, *arrays: Any, **attributes: Any) -> OperatorTiling:
        """What the tiling function gives for a call with these arguments. Nothing is launched."""
        return self._tiling(self._bound(arrays, attributes))

    def _host(self) -> Host:
        chip = current_simulation().chip
        if not (self._loaded and self._loaded.program.alive and self._loaded.program.chip == chip):
            files, defines = self._folder.host_sources(int(chip.arch)), {"ASCEND_SIM_OPERATOR_HOST": "1"}
            sources = replace(self._sources, files=tuple(files), defines={**self._sources.defines, **defines})
            self._loaded = Host(LoadedProgram(sources, chip, timeout_s=self._timeout_s))
            self._scan = lru_cache(_MAX_KERNELS)(lambda text: preprocessed(text, self._sources, chip))
        return self._loaded

    def _bound(self, arrays: Sequence[Any], attributes: Mapping[str, Any], with_outputs: bool = True) -> OperatorCall:
        return OperatorCall(
            self.name, self._host().declarations(self.name), arrays, attributes, self._formats, with_outputs
        )

    def _kernel(self, call: OperatorCall, key: int) -> KernelSource:
        function = call.declared.entries.get("opInterface.value", self.name)
        path = self._folder.kernel_source(call.declared.entries.get("opFile.value", self.name), function)
        return KernelSource(path, function, self._scan(text_to_scan(call, path, key)))

    def _tiling(self, call: OperatorCall) -> OperatorTiling:
        tiling = self._host().tiling(call, lambda values: self._kernel(call, 0).templates.encode(values))
        if not 1 <= tiling.blocks <= MAX_BLOCKS:
            raise SimError(
                f"{self.name}: its tiling has {tiling.blocks:,} blocks; call SetBlockDim with 1 to {MAX_BLOCKS:,}"
            )
        if tiling.workspace_bytes > MAX_MEMORY_BYTES:
            raise SimError(
                f"{self.name}: its tiling asks for {tiling.workspace_bytes:,} B of workspace;"
                f" the limit here is {MAX_MEMORY_BYTES:,} B, so check the sizes in GetWorkspaceSizes"
            )
        return tiling


def load_operator(
    folder: str | os.PathLike[str],
    include: Paths = (),
    defines: Defines | None = None,
    *,
    name: str | None = None,
    formats: Mapping[str, str] | None = None,
    auto_sync: bool | None = None,
    timeout: float | None = None,
) -> CustomOperator:
    """Build the custom operator in `folder`, which holds `op_host/` and `op_kernel/`. Call it as `add(x, y, z)`.

    `name` chooses one of several. `formats` gives those of arrays that are not ND, as `{"weight": "FRACTAL_NZ"}`.
    `auto_sync` is the compiler's option, which is on unless the folder's CMake files turn it off. `timeout` is the
    seconds that one launch's own code may run for.
    """
    found = OperatorFolder(Path(folder))
    given = Sources.checked(found.kernel_sources, include, defines)
    sources = Sources((), (*given.include, *found.include()), given.defines, folder=found.root or found.path)
    numbers = {parameter: format_number(each) for parameter, each in (formats or {}).items()}
    return CustomOperator(
        found, sources, name, numbers, not found.turns_off_auto_sync() if auto_sync is None else auto_sync, timeout
    )
