"""What the Matmul API and CATLASS can state. A search for one of these *targets* tries nothing else.

The rules are those of asc-devkit's pages on TCubeTiling and MatmulConfig, and of the assertions in CATLASS's
block_mmad_pingpong_tla.hpp.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from typing import Any

from msgspec.structs import replace

from ascend_sim.errors import SimError
from ascend_sim.hardware import dtypes
from ascend_sim.hardware.units import FRACTAL_ROWS
from ascend_sim.inputs.schema import convert, fold
from ascend_sim.matmul.rules import IllegalSchedule, Violation, not_multiple, refuse
from ascend_sim.matmul.schedule import Schedule, Tiling, as_written
from ascend_sim.operators.matmul.scenario import Scenario
from ascend_sim.operators.matmul.search import Candidate
from ascend_sim.operators.matmul.workload import MatmulWorkload

KeyValues = dict[str, tuple[object, ...]]
"""The values that a schedule key may take. A key that is not listed may take any."""
CATLASS_ARCHS = {"2201": "AtlasA2", "3510": "Ascend950"}
_ONE_PASS: KeyValues = {
    "split_k": (1,), "mix_mode": (False,), "ib_share": (None,), "resident": (None,), "repack": (None,),
    "preload": (False,), "l1_layout": ("by_operand",), "handoff": (None, "gm"),
    "broadcast_scale": (None, False),
}  # fmt: skip
"""Both targets multiply on the cube cores alone, over all of K, and begin each block with nothing in L1."""
_CUBE_TILING_KEYS = (
    "base_m", "base_n", "base_k", "depth_a1", "depth_b1", "step_ka", "step_kb", "db_l0a", "db_l0b", "db_l0c",
)  # fmt: skip
_CATLASS_TYPES = (dtypes.FLOAT16, dtypes.BFLOAT16, dtypes.FLOAT32, dtypes.HF32, dtypes.INT8)


class Target(ABC):
    name: str
    title: str
    l1_stages: tuple[int, ...]
    """The counts of L1 buffers that are worth trying."""

    @abstractmethod
    def choices(self, workload: MatmulWorkload) -> KeyValues: ...

    @abstractmethod
    def _refusals(self, scenario: Scenario, workload: MatmulWorkload) -> Iterator[str]:
        """What no schedule can mend, each with its way out."""

    @abstractmethod
    def _violations(self, workload: MatmulWorkload, tiling: Tiling) -> Iterator[Violation]: ...

    def _restated(self, candidate: Candidate) -> Candidate:
        return candidate

    def tile_units(self, workload: MatmulWorkload) -> tuple[int, int, int]:
        """What a base block's M, N and K must be multiples of. A side that runs along stored rows is whole blocks."""
        a, b = workload.problem.inputs[:2]
        m, n = (max(FRACTAL_ROWS, each.dtype.c0 if each.k_rows else 1) for each in (a, b))
        return m, n, max(a.dtype.c0, FRACTAL_ROWS if a.k_rows or b.k_rows else 1)

    def settled(self, workload: MatmulWorkload) -> dict[str, Any]:
        """The keys that it leaves no choice in, and its first template."""
        choices = self.choices(workload).items()
        return {key: each[0] for key, each in choices if (len(each) == 1 or key == "template") and each[0] is not None}

    def _outside(self, workload: MatmulWorkload, values: Mapping[str, Any]) -> Iterator[Violation]:
        for key, choices in self.choices(workload).items():
            if key in values and values[key] not in choices:
                way_out = f"use {' or '.join(map(as_written, choices))}" if None not in choices else "leave it out"
                message = f"{self.title} cannot state {key}: {as_written(values[key])} here"
                yield Violation("TARGET", f"{message}; {way_out}, or tune with no target")

    def check(self, scenario: Scenario, workload: MatmulWorkload, lists: Mapping[str, list[Any]]) -> None:
        """Raise SimError for a scenario, or for a value that it fixes or allows, that the target does not have."""
        refuse(Violation("TARGET", message) for message in self._refusals(scenario, workload))
        refuse(
            each for key, values in lists.items() for value in values for each in self._outside(workload, {key: value})
        )

    def stated(self, candidate: Candidate) -> Candidate:
        """The candidate as the target runs it. Raises IllegalSchedule if it cannot."""
        candidate = self._restated(candidate)
        workload, tiling = candidate.plan.workload, candidate.tiling
        broken = [*self._outside(workload, {key: getattr(tiling, key) for key in Tiling.__struct_fields__})]
        sides = zip("mnk", (tiling.base_m, tiling.base_n, tiling.base_k), self.tile_units(workload))
        broken += [
            Violation("TARGET", not_multiple(f"base_{axis}", size, unit, f", as {self.title} needs"))
            for axis, size, unit in sides
            if size % unit
        ]
        if tiling.single_core_k < workload.problem.k:
            broken.append(Violation("TARGET", f"single_core_k: {self.title} takes all of K here; leave it out"))
        if workload.epilogue and (tiling.single_core_m, tiling.single_core_n) != (tiling.tile_m, tiling.tile_n):
            message = "with an epilogue a block is one base block; leave out single_core_m and single_core_n"
            broken.append(Violation("TARGET", message))
        if broken := [*broken, *self._violations(workload, tiling)]:
            raise IllegalSchedule(broken, workload.chip.soc)
        return candidate


class MatmulApi(Target):
    """A Matmul object on each cube core, with one IterateAll for each block. The kernel chooses the blocks' order."""

    name, title, l1_stages = "matmul-api", "the Matmul API", (2, 1)

    def choices(self, workload: MatmulWorkload) -> KeyValues:
        choices = _ONE_PASS | {"template": ("mdl", "norm")}
        if workload.groups:  # their sizes are only known at run time, and so is the last round
            choices["tail_split"] = ("none",)
        if "dequant" in workload.epilogue:  # as the emitted program does
            choices["scale_by_hand"] = (True,)
        return choices if workload.epilogue else choices | {"handoff": (None,)}

    def _refusals(self, scenario: Scenario, workload: MatmulWorkload) -> Iterator[str]:
        if scenario.relu and "fixpipe_c310" not in scenario.chip.features:
            yield f"relu: {self.title} has none on {scenario.chip.soc}; use epilogue: [relu], or the target catlass"

    def _violations(self, workload: MatmulWorkload, tiling: Tiling) -> Iterator[Violation]:
        if tiling.catlass_spelling:
            yield Violation("TARGET", "l1_tile is CATLASS's; give base_m, base_n, base_k, step_ka and step_kb")
        if tiling.shuffle_k and (tiling.template != "mdl" or max(tiling.panel_k) >= workload.problem.k):
            yield Violation("TARGET", "shuffle_k needs template: mdl, and more than one copy into L1 along K")
        for letter, depth, step, step_k in zip("ab", tiling.depth, (tiling.step_m, tiling.step_n), tiling.step_k):
            if depth not in (step * step_k, 2 * step * step_k):
                yield Violation("DEPTH", f"depth_{letter}1 = {depth} is not 1 or 2 buffers; use {2 * step * step_k}")


class Catlass(Target):
    """The policy MmadPingpong, or its kin for scales, MX and A2's bias, with GemmIdentityBlockSwizzle."""

    name, title, l1_stages = "catlass", "CATLASS", (2, 3, 4)

    @staticmethod
    def needs_bias_policy(workload: MatmulWorkload) -> bool:
        """MmadPingpong has no way into A2's bias table. MmadAtlasA2PingpongBias has, but its buffers are fixed."""
        return bool(workload.problem.bias) and workload.chip.arch == "2201"

    def choices(self, workload: MatmulWorkload) -> KeyValues:
        off = dict.fromkeys(("shuffle_k", "static_tiling"), (False,))
        one = dict.fromkeys(("l2_split", "l2_split_n", "step_m", "step_n"), (1,))
        choices = _ONE_PASS | off | one | {"template": ("block",), "order": ("swizzle",), "tail_split": ("none",)}
        if workload.problem.a.dtype is dtypes.INT8:
            choices["unit_flag"] = (False,)
        return choices if workload.epilogue else choices | {"handoff": (None,)}

    def tile_units(self, workload: MatmulWorkload) -> tuple[int, int, int]:
        m, n, k = super().tile_units(workload)
        whole_blocks = workload.problem.a.dtype.c0 if workload.chip.arch == "2201" else 1
        return max(m, whole_blocks), max(n, whole_blocks), k

    def _refusals(self, scenario: Scenario, workload: MatmulWorkload) -> Iterator[str]:
        chip, problem, other = scenario.chip, workload.problem, "the target matmul-api"
        if chip.arch not in CATLASS_ARCHS:
            yield f"chip: CATLASS does not run on {chip.soc}; use A2, A3, 350 or 950, or {other}"
        elif problem.quant and chip.arch == "2201":
            message = f"c: on {chip.soc} CATLASS's Fixpipe does not scale {problem.a.dtype} sums to {problem.c.dtype}"
            yield f"{message}; use {'epilogue: [dequant], or ' if problem.a.dtype.integer else ''}{other}"
        if problem.a.dtype not in _CATLASS_TYPES and not problem.block_scaled:
            yield f"a: CATLASS's policy takes {', '.join(map(str, _CATLASS_TYPES))} and MX types; use one, or {other}"
        for name, formats in (("a", ("ND", "NZ")), ("b", ("ND", "NZ")), ("c", ("ND",))):
            if (form := getattr(scenario, name).format) not in formats:
                yield f"{name}.format: CATLASS's policy takes no {form} here; use {' or '.join(formats)}, or {other}"
        if self.needs_bias_policy(workload) and problem.bias is dtypes.BFLOAT16:
            yield f"bias: on {chip.soc} CATLASS's policy takes no bfloat16 bias; use float32"
        if scenario.batch_mode:
            yield f"batch_mode: it belongs to IterateBatch; leave it out, or use {other}"

    def _restated(self, candidate: Candidate) -> Candidate:
        """In CATLASS's spelling, where A and B have panels of one length."""
        scenario, tiling = candidate.scenario, candidate.tiling
        values = {key: value for key, value in tiling.as_mapping().items() if key not in _CUBE_TILING_KEYS}
        values |= {"l1_tile": (tiling.tile_m, tiling.tile_n, min(tiling.panel_k)), "l0c_stages": tiling.l0c_stages}
        values |= {"l0_tile": (tiling.base_m, tiling.base_n, tiling.base_k)}
        for side, letter in enumerate("ab"):
            values |= {f"l1{letter}_stages": tiling.l1_stages[side], f"l0{letter}_stages": tiling.l0_stages[side]}
        return Candidate.of(replace(scenario, schedule=convert(values, Schedule, "schedule")))

    def _violations(self, workload: MatmulWorkload, tiling: Tiling) -> Iterator[Violation]:
        if min(tiling.l1_stages) < 2:  # it asks for the next panel before it has used this one
            yield Violation("STAGES", "CATLASS's policy waits for ever with one buffer in L1; use 2")
        sizes = {(tiling.single_core_m, tiling.single_core_n), (tiling.tile_m, tiling.tile_n)}
        if sizes != {(tiling.base_m, tiling.base_n)}:
            yield Violation("TARGET", "CATLASS has one M and N for a block, its L1 tile and its L0 tile; give one")
        stages = (*tiling.l1_stages, *tiling.l0_stages, tiling.l0c_stages)
        if self.needs_bias_policy(workload) and stages != (2, 2, 2, 2, 1):
            yield Violation("STAGES", "with a bias CATLASS has one buffer in L0C and two elsewhere; leave them out")
        most = workload.chip.event_ids - (2 if workload.problem.quant == "per_column" else bool(workload.problem.bias))
        if max(sum(tiling.l1_stages), sum(tiling.l0_stages)) > most:
            yield Violation("STAGES", f"each buffer takes an event id; give A and B {most} together at most")
        if tiling.scale_k and (not isinstance(tiling.scale_k, int) or tiling.scale_k % tiling.panel_k[0]):
            yield Violation("TARGET", "scale_k: CATLASS counts it in L1 tiles, for A and B alike; give one multiple")


TARGETS = {target.name: target for target in (MatmulApi(), Catlass())}


def target_named(name: str) -> Target:
    for target in TARGETS.values():
        if fold(target.name) == fold(name):
            return target
    raise SimError(f"target: unknown target {str(name)[:60]!r}; use {' or '.join(TARGETS)}")
