"""What a chip must have beyond fields of the right types: complete tables, and values in the right units."""

from typing import get_args

from ascend_sim.errors import SimError, way_out
from ascend_sim.hardware.chip import Chip, ScalarTask, VectorCost
from ascend_sim.hardware.dtypes import DTYPES

SMALLEST_BUFFER_BYTES = 4096
SLOWEST_CLOCK_MHZ = 10
SLOWEST_DRAM_GBPS = 4
_BUFFERS = ("l1_bytes", "l0a_bytes", "l0b_bytes", "l0c_bytes", "ub_bytes")
_VECTOR_COSTS = {cost + width for cost in get_args(VectorCost) for width in ("", "_8", "_16", "_32", "_64")}


def _check_tables(chip: Chip) -> None:
    typed = [name for row in chip.matmul_types for name in (*row.a, *row.b, *row.bias, *row.c)]
    required = {"macs_per_cycle": list(chip.macs_per_cycle), "matmul_types": typed}
    in_calls = [name for row in chip.vector_types for name in (*row.types, *row.to)]
    for table, names in (required | {"vector_types": in_calls, "atomic_types": list(chip.atomic_types)}).items():
        if not names and table in required:
            raise SimError(f"chip.{table}: it is empty; list at least one type")
        for name in names:
            if name not in DTYPES:
                raise SimError(f"chip.{table}: unknown dtype {name[:60]!r}; {way_out(name, DTYPES)}")
    for table in ("vector_cycles_per_repeat", "register_cycles_per_repeat"):
        for name in getattr(chip, table):
            if name not in _VECTOR_COSTS:
                raise SimError(f"chip.{table}: unknown operation {name[:60]!r}; {way_out(name, get_args(VectorCost))}")
    way_out_of_l0c = "l0c_to_ub" if chip.coupled and not chip.has_fixpipe else "l0c_to_gm"
    tasks = {task for task in get_args(ScalarTask) if not task.startswith("attention")}
    tasks -= {"broadcast_scale", "group"}
    needed = [
        ("paths", {"gm_to_l1", "l1_to_l0a", "l1_to_l0b", "gm_to_ub", "ub_to_gm", way_out_of_l0c}),
        ("macs_per_cycle", {name for row in chip.matmul_types for name in row.a}),
        ("scalar_cycles", tasks - {"message"} if chip.coupled else tasks),
        ("vector_cycles_per_repeat", {"default"}),
        ("register_cycles_per_repeat", {"default"} if chip.register_cycles_per_repeat else set()),
    ]
    for table, keys in needed:
        if missing := sorted(keys - set(getattr(chip, table))):
            raise SimError(f"chip.{table}: {', '.join(missing)} is missing; add it")


def check_chip(chip: Chip) -> None:
    _check_tables(chip)
    too_small = f"is below {SMALLEST_BUFFER_BYTES}; give bytes, as in 131072 for 128 KiB"
    slowest_dram = min(SLOWEST_DRAM_GBPS, chip.cube_cores / 4)  # a board with one core has only a few GB/s
    slips = [
        *((key, getattr(chip, key) < SMALLEST_BUFFER_BYTES, too_small) for key in _BUFFERS),
        *(
            (key, 0 < (getattr(chip, key) or 0) < SMALLEST_BUFFER_BYTES, f"{too_small}, or 0")
            for key in ("l2_bytes", "dram_bytes")
        ),
        ("dram_gbps", chip.dram_gbps < slowest_dram, f"is below {slowest_dram:g}; give GB/s, as in 1600"),
        ("clock_mhz", chip.clock_mhz < SLOWEST_CLOCK_MHZ, f"is below {SLOWEST_CLOCK_MHZ}; give MHz, as in 1800"),
        ("ub_scratch_bytes", chip.ub_scratch_bytes >= chip.ub_bytes, "is all of UB; give less than ub_bytes"),
        ("dram_efficiency", chip.dram_efficiency > 1, "is above 1; give a share, as in 0.85"),
    ]
    for key, slipped, message in slips:
        if slipped:
            raise SimError(f"chip.{key}: {getattr(chip, key):g} {message}")
