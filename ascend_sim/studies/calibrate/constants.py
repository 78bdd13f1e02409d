"""The constants of a chip that a fit may move, and how far."""

from collections.abc import Mapping
from functools import reduce
from typing import Any, NamedTuple

import msgspec

from ascend_sim.hardware.catalog import load_chip
from ascend_sim.hardware.chip import Chip
from ascend_sim.inputs.schema import overlay
from ascend_sim.isa.instructions import CrossSet, Mmad, Move, ScalarWork
from ascend_sim.isa.program import Program
from ascend_sim.studies.overrides import nested


class Free(NamedTuple):
    keys: tuple[str, ...]
    """Dotted keys of the chip file, which move together."""
    prior: float | Mapping[str, float]
    """A round value that owes nothing to a fit, or one for each `arch`. A built-in chip's folds are held near it."""
    low: float
    high: float
    doubt: float
    """The prior's width, as a factor's logarithm: 0.1 is about 10% either way."""

    def prior_on(self, chip: Chip) -> float:
        """An architecture that has no prior was never fitted, so the chip's own value is one."""
        return (
            self.prior.get(chip.arch, value_of(chip, self.keys[0])) if isinstance(self.prior, Mapping) else self.prior
        )


def _free(keys: str, prior: float | Mapping[str, float], low: float, high: float, doubt: float = 0.5) -> Free:
    return Free(tuple(keys.split()), prior, low, high, doubt)


FREE = (
    _free("paths.gm_to_l1.setup_cycles", 20, 1, 400, 1),
    _free("paths.gm_to_l1.latency_cycles", {"2201": 100, "3510": 400, "2002": 150}, 40, 700, 0.3),
    _free("paths.gm_to_l1.request_cycles", {"2201": 2, "3510": 0.5, "2002": 1}, 0.05, 10, 0.3),
    _free("paths.gm_to_l1.miss_cycles_per_kb", 8, 0.5, 40, 0.3),
    _free("paths.gm_to_l1.misaligned_row_cycles", 4, 0.1, 40, 1),
    _free("paths.gm_to_ub.setup_cycles", 20, 1, 400, 1),
    _free("paths.gm_to_ub.latency_cycles", 200, 40, 900),
    _free("paths.gm_to_ub.request_cycles", 3, 0.05, 10),
    _free("paths.gm_to_ub.miss_cycles_per_kb", 5, 0.5, 40),
    _free("paths.l0c_to_gm.latency_cycles", {"2201": 150, "3510": 400}, 60, 900, 0.3),
    _free("paths.l0c_to_gm.request_cycles", 1, 0.05, 10, 1),
    _free("paths.l0c_to_gm.misaligned_slowdown", 2, 0.1, 6),
    _free("paths.ub_to_gm.bytes_per_cycle", 100, 30, 128, 0.25),
    _free("paths.ub_to_gm.misaligned_row_cycles", 20, 1, 120, 1),
    _free(
        "paths.l1_to_l0a.bank_conflict_cycles_per_kb paths.l1_to_l0b.bank_conflict_cycles_per_kb",
        {"2201": 2, "3510": 1},
        0.1,
        4,
        0.3,
    ),
    _free("paths.l1_to_l0a.latency_cycles paths.l1_to_l0b.latency_cycles", 35, 10, 100),
    _free("mmad_setup_cycles", 6, 1, 30),
    _free("mmad_latency_cycles", 60, 20, 200),
    _free("l2_bytes_per_cycle", 110, 5, 256, 0.2),
    _free("l2_write_slowdown", 0.25, 0.02, 1.5, 0.7),
    _free("conflict_slowdown", 0.5, 0.01, 4, 1),
    _free("dram_efficiency", 0.9, 0.1, 1, 0.1),
    _free("dram_row_overhead_bytes", 50, 1, 400),
    _free("dram_write_slowdown", 0.5, 0.02, 2),
    _free("dram_queue_cycles", 200, 10, 900),
    _free("dram_queued_requests", 256, 32, 1024, 0.7),
    _free("shared_miss_cycles_per_kb", 2, 0.1, 16),
    _free("same_address_slowdown", 0.5, 0.01, 4, 1),
    _free("miss_latency_cycles", 250, 40, 900),
    _free("cross_core_cycles", 200, 50, 3000, 0.7),
    _free("all_core_sync_cycles", 2000, 200, 10000),
    _free("scalar_cycles.kernel_start", 500, 50, 4000),
    _free("scalar_cycles.library_start", 3000, 200, 10000),
    _free("scalar_cycles.block_init", 3000, 200, 10000),
    # Few runs are short enough to show the first. The vendor's guide has it some thousands of cycles above the second.
    _free("scalar_cycles.matmul_init", 5000, 200, 10000, 0.15),
    _free("scalar_cycles.matmul_init_static", 1000, 100, 8000, 0.3),
    _free("scalar_cycles.norm_step", 400, 100, 900, 0.2),
    _free("scalar_cycles.mdl_step", 150, 50, 500, 0.2),
    _free("scalar_cycles.static_step", 150, 50, 400, 0.2),
    _free("scalar_cycles.block_step", 50, 10, 200, 0.3),
    _free("scalar_cycles.attention_start", 4000, 200, 20000, 1),
    _free("scalar_cycles.attention_task", 1000, 20, 10000, 1),
    _free("scalar_cycles.attention_step", 500, 20, 5000, 1),
    _free("scalar_cycles.attention_mask", 500, 20, 5000, 1),
    _free("scalar_cycles.scaling", 75, 2, 300, 0.15),
    _free("scalar_cycles.broadcast_scale", 40, 2, 200, 0.3),
    _free("scalar_cycles.group", 200, 20, 1000),
    _free("start_per_core_cycles", 150, 10, 600),
    _free("mixed_start_cycles", 2000, 100, 12000),
    _free("launch_us", 0.7, 0.1, 3, 0.2),
    _free("launch_per_core_us", 0.05, 0.005, 0.2, 0.3),
)
_OF_SOME_PROGRAMS = "cross_core_cycles", "all_core_sync_cycles", "same_address_slowdown"


def value_of(chip: Chip, key: str) -> float:
    """0 for a constant that the chip does not have."""
    return float(reduce(lambda table, name: (table or {}).get(name, 0), key.split("."), msgspec.to_builtins(chip)))


def as_tree(values: Mapping[str, Any]) -> dict[str, Any]:
    """Dotted keys as the mapping that a chip file holds."""
    tree: dict[str, Any] = {}
    for key, value in values.items():
        tree = overlay(tree, nested(key.split("."), value))
    return tree


def with_values(chip: Chip, values: Mapping[str, float]) -> Chip:
    return load_chip({"extends": chip, **as_tree(values)})


def constants_used(program: Program) -> list[Free]:
    """Those that can change the program's time: it has the path, the task, the flag or the kind of read."""
    present = set()
    for instruction, _ in program.census():
        match instruction:
            case Move():
                present.add(f"paths.{instruction.src.space}_to_{instruction.dst.space}")
                if instruction.src.bypass_l2:
                    present.add("same_address_slowdown")
            case Mmad():
                present |= {"mmad_setup_cycles", "mmad_latency_cycles"}
            case ScalarWork():
                present.add(f"scalar_cycles.{instruction.task}")
            case CrossSet():
                present |= {"cross_core_cycles", "all_core_sync_cycles"}

    def matters(key: str) -> bool:
        conditional = "." in key or key.startswith("mmad") or key in _OF_SOME_PROGRAMS
        return not conditional or ".".join(key.split(".")[:2]) in present

    return [free for free in FREE if matters(free.keys[0])]
