"""The entries of the vendor's platform file that tiling functions read by name."""

import re

from ascend_sim.hardware.chip import Chip

_PATHS = {
    "Intrinsic_fix_pipe_l0c2out": "l0c_to_gm",
    "Intrinsic_fix_pipe_l0c2ub": "l0c_to_ub",
    "Intrinsic_data_move_l12bt": "l1_to_bt",
    "Intrinsic_data_move_l12ub": "l1_to_ub",
}


def short_soc_name(chip: Chip) -> str:
    """As `AddConfig` names it, but for case: Ascend910B for an Ascend910B1."""
    found = re.match(r"Ascend(910_93|\d+[BP](?!R)|\d+)", chip.soc)
    return found[0] if found else chip.soc


def platform_entry(chip: Chip, key: str) -> str:
    """Empty if there is none. That of a copy lists its types, of which tiling functions look only for bf16."""
    if _PATHS.get(key) in chip.paths:
        return "f16,bf16" if any("bfloat16" in each.bias for each in chip.matmul_types) else "f16"
    entries = {
        "soc_version": chip.soc,
        "short_soc_version": short_soc_name(chip),
        "ai_core_cnt": chip.cube_cores,
        "cube_core_cnt": chip.cube_cores,
        "vector_core_cnt": chip.vector_cores,
        "cube_vector_combine": "" if chip.coupled else "split",
        "cube_freq": round(chip.clock_mhz),
    }
    return str(entries.get(key.lower(), ""))
