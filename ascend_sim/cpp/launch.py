"""One launch of a C++ kernel: finding out which cores it runs on, and recording its blocks."""

import sys
from collections.abc import Callable, Hashable, Mapping, Sequence
from copy import copy
from functools import partial
from itertools import count
from typing import TYPE_CHECKING, Any, NamedTuple

from msgspec.structs import replace

from ascend_sim.asc.simulation import Simulation
from ascend_sim.cpp.block import BlockContext
from ascend_sim.cpp.context import ChildContext, ChildFunction
from ascend_sim.cpp.cube_tilings import CubeTilings
from ascend_sim.cpp.folding import Stretches
from ascend_sim.cpp.process import ChildEnded, ChildOrder
from ascend_sim.cpp.scalar_access import RecordAgain, ScalarAccess
from ascend_sim.cpp.spelling import in_cpp
from ascend_sim.cpp.tables import ConstantTables
from ascend_sim.hardware.units import CoreKind
from ascend_sim.isa.findings import Finding, KernelFault
from ascend_sim.isa.instructions import CrossSet, CrossWait, Mmad, Move, Scope, Vector
from ascend_sim.isa.location import Where
from ascend_sim.isa.program import Program
from ascend_sim.lang import blocks
from ascend_sim.lang.faults import WrongCore, report
from ascend_sim.lang.launch import UNSCHEDULED, KernelBody, KernelType, Recording, record, run, without_scheduler
from ascend_sim.lang.recorder import Recorder, active
from ascend_sim.runner.device import Device
from ascend_sim.runner.result import Result
from ascend_sim.runner.run import collector_paused

if TYPE_CHECKING:
    from ascend_sim.numerics.memories import GlobalMemory

BindArguments = Callable[[Recorder, "GlobalMemory"], Sequence[Any]]
"""Puts a launch's tensors in its memory, and returns the kernel's arguments."""
_MARKED = {
    (0, 1): KernelType.MIX_AIV_1_0, (1, 0): KernelType.MIX_AIC_1_0,
    (1, 1): KernelType.MIX_AIC_1_1, (1, 2): KernelType.MIX_AIC_1_2,
}  # fmt: skip


class LaunchHost(NamedTuple):
    """What a launch needs of its program."""

    host: ChildContext
    auto_sync: bool
    numbers: dict[Hashable, int]
    """For the states of queues. The child remembers them for as long as it lives."""
    explain: Callable[[ChildEnded], Finding]
    where: Callable[[Sequence[int]], Where]
    tables: ConstantTables
    name_tensors: Callable[[Mapping[str, int]], bool]
    """Takes a kernel's pointers by name, and says whether that gave any memory a new name."""
    variables: Callable[[], ChildFunction]
    """The runtime's digest of the running block's variables."""


class KernelLaunch:
    """A kernel that does not say which cores it is for gets those that any of its blocks has work for."""

    def __init__(
        self, program: LaunchHost, functions: Mapping[CoreKind, ChildFunction], block_count: int, bind: BindArguments
    ) -> None:
        self._program, self._functions, self._block_count, self._bind_arguments = program, functions, block_count, bind
        self._shared = program.host.child.memory
        self._name = "kernel"
        self._type: KernelType | None = None
        self._authority = -1
        """Of the declaration that gave the type."""
        self._trial = len(functions) > 1
        """The first block runs on both kinds of core, and then all blocks on each kind that it had no work for."""
        self._trying: CoreKind | None = None
        self._busy: set[CoreKind] = set()
        self._stopped_on: CoreKind | None = None
        self._cube_tilings = CubeTilings(CoreKind.CUBE in functions and len(functions) > 1)
        self._changing: set[int] = set()
        self._contexts: set[int] = set()
        self.ended: ChildEnded | None = None
        """The child did not outlive the launch."""

    def run(self, simulation: Simulation, device: Device) -> Result:
        with collector_paused():
            recording = self._record(simulation, device)
            sys.stdout.write("".join(recording.recorder.printed))
            sys.stdout.flush()
            findings = recording.recorder.program.findings
            if self._type in UNSCHEDULED:
                findings += without_scheduler(recording.recorder, "declare it KERNEL_TYPE_{}")
            if address := self._shared.take_division_by_zero():
                message = "an integer is divided by zero, which the chip lets pass; the result was taken as 0"
                findings.append(Finding.at(self._program.where([address]), "division_by_zero", "warning", message))
            with self._program.host.child.clock_stopped():
                result = run(self._name, recording, simulation)
        own_names = {each.name for each in result.program.allocations}
        result.findings = [replace(each, message=in_cpp(each.message, own_names)) for each in result.findings]
        return result

    def _record(self, simulation: Simulation, device: Device) -> Recording:
        while True:
            kernel_type, own = KernelType.MIX_AIC_1_2 if self._trial else self._type, copy(device)
            if collecting := self._cube_tilings.collecting:
                kernel_type = KernelType.MIX_AIC_1_0
            try:
                recording = record(
                    self._bind, self._block_count, simulation, kernel_type, False, own, self._program.auto_sync
                )
                if collecting and not self.ended:
                    self._cube_tilings.collecting = False
                    continue
                if not self.ended:
                    self._scalars.check_direct_reads()
                    if self._trial:
                        self._end_trial(recording.recorder.program)
                        continue
            except RecordAgain:
                continue
            vars(device).update(vars(own))
            recording.recorder.device = device
            return recording

    def _end_trial(self, trial: Program) -> None:
        """A trial that was stopped says too little, so its fault is met again on the cores that it had."""
        self._busy |= _kinds_with_work(trial) | ({CoreKind.CUBE} if self._stopped_on is CoreKind.CUBE else set())
        if not self._busy and all(each.core.kind is not CoreKind.CUBE for each in trial.streams):
            self._busy = {CoreKind.CUBE, CoreKind.VECTOR}
        if self._block_count > 1 and not self._trying and CoreKind.CUBE not in self._busy:
            self._trying = CoreKind.CUBE
        elif self._block_count > 1 and self._trying is not CoreKind.VECTOR and self._busy == {CoreKind.CUBE}:
            self._trying = CoreKind.VECTOR
        else:
            alone = KernelType.MIX_AIC_1_0 if CoreKind.CUBE in self._busy else KernelType.MIX_AIV_1_0
            self._type, self._trial = KernelType.MIX_AIC_1_2 if len(self._busy) == 2 else alone, False

    def _bind(self, recorder: Recorder, memory: "GlobalMemory") -> KernelBody:
        arguments = self._bind_arguments(recorder, memory)
        words = {kind: function.words(arguments) for kind, function in self._functions.items()}
        self._allocations, self._listed = recorder.program.allocations, set[int]()
        self._shared.list_allocations([])
        self.list_new_allocations()
        self._shared.take_division_by_zero()
        self.stretches = Stretches(self._program.host.rows)
        self._scalars = ScalarAccess(recorder, memory, self._shared, self._changing)
        self._scalars.calls["table_in_device"] = partial(self._program.tables.in_device, memory)
        return lambda: self._record_block(words.get(active().core.kind) or next(iter(words.values())))

    def _record_block(self, call: list[int]) -> None:
        ratio, index, kind = blocks.get_task_ratio(), blocks.get_block_idx(), active().core.kind
        spared = kind is not self._trying if self._trying else index >= ratio
        if self._trial and spared and not self._cube_tilings.collecting:
            return
        if self._trial:
            active().launch.in_waves = False  # that depends on the kind of core, which the trial is to find
        number = next(each for each in count(1) if each not in self._contexts)
        context = BlockContext(self._program.host, number, self)
        context.own_calls |= self._scalars.calls | self._cube_tilings.calls
        context.own_calls |= {"enter_kernel": self._enter, "declare_kernel_type": self._declare}
        active().variables = partial(context.call_aside, self._program.variables())
        place = index, self._block_count, blocks.get_sub_block_idx(), ratio, index // ratio
        self._contexts.add(number)
        try:
            context.child.send(ChildOrder.START_BLOCK, number, [*place, *call])
            context.serve()
        except ChildEnded as ended:
            self.ended = ended
            raise KernelFault(self._program.explain(ended)) from None
        except KernelFault:
            self._stopped_on = kind
            raise
        finally:
            self._contexts.remove(number)

    def _enter(self, name: str, cubes: int, vectors: int, pointer_names: str, *pointers: int) -> None:
        if self._program.name_tensors(dict(zip(pointer_names.split(","), pointers))):
            raise RecordAgain
        core, self._name = active(), name
        core.nodes[-1] = replace(core.nodes[-1], where=core.location)  # the block's start
        core.launch.entry = core.location
        if cubes or vectors:
            self._settle(_MARKED.get((cubes, vectors), KernelType.MIX_AIC_1_2), 0)

    def _declare(self, name: str, for_tiling_key: bool = False) -> None:
        if kernel_type := KernelType.__members__.get(name.removeprefix("KERNEL_TYPE_")):
            self._settle(kernel_type, 1 + for_tiling_key)

    def _settle(self, kernel_type: KernelType, authority: int) -> None:
        if authority > self._authority and not active().chip.coupled:
            changed = self._trial or kernel_type is not self._type
            self._type, self._authority, self._trial = kernel_type, authority, False
            if changed:
                raise RecordAgain

    def skip(self, wrong_core: WrongCore) -> None:
        """The vendor's headers leave out a call that is for the other kind of core."""
        if self._type is None and not self._trial:
            self._trial = True
            raise RecordAgain
        if blocks.current_block.get().mode in ("vector", "cube") and self._authority >= 0:
            lacked = wrong_core.findings[0].message.partition(";")[0]
            report("no_path", f"{lacked}, and this kernel runs on no other kind, so the call does nothing", "warning")

    def is_allocated(self, start: int) -> bool:
        return start in self._listed

    def list_new_allocations(self) -> None:
        for each in self._allocations[len(self._listed) :]:
            self._listed.add(each.address)
            self._shared.add_allocation(each)

    def number_for(self, state: Hashable) -> int:
        return self._program.numbers.setdefault(state, len(self._program.numbers) + 1)


def _kinds_with_work(trial: Program) -> set[CoreKind]:
    return {stream.core.kind for stream in trial.streams if any(_is_work(each) for each, _ in stream.census())}


def _is_work(instruction: object) -> bool:
    """Cores that only meet their own kind, as at a vector kernel's SyncAll, are needed by no others."""
    if isinstance(instruction, CrossSet | CrossWait):
        return instruction.flag.scope is not Scope.SAME_KIND
    return isinstance(instruction, Move | Vector | Mmad)
