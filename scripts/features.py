"""Writes docs/features.md from the chip files: `python scripts/features.py`."""

from itertools import product
from pathlib import Path
from typing import get_args

from ascend_sim.hardware.catalog import family_chips
from ascend_sim.hardware.chip import Feature
from ascend_sim.hardware.units import Space

PAGE = Path(__file__).parents[1] / "docs" / "features.md"
MEANINGS = {
    "unit_flag": "Unit flag: Fixpipe trails Mmad",
    "cross_core_flags": "MIX mode and cross-core flags",
    "pipe_level_cross_wait": "A cross-core wait holds one pipe only",
    "l2_bypass": "Reads and writes that bypass L2",
    "gemv_optional": "Mmad's GEMV mode can be turned off",
    "long_pitch": "Row pitches above 65,535 in one copy",
    "unaligned_nd_output": "ND rows of C that are not whole 32-byte blocks",
    "ib_share": "IBShare",
    "basic_block": "BasicBlock template",
    "partial_sum": "Partial sums in L0C",
    "iterate_batch": "IterateBatch",
    "batch_layouts": "Layouts BSNGD, SBNGD and BNGS1S2",
    "column_major": "Format COLUMN_MAJOR",
    "vector_format": "Format VECTOR (GEMV)",
    "nd_align": "Format ND_ALIGN",
    "position_vecout": "Inputs at VECOUT",
    "position_tscm": "Inputs at TSCM",
    "position_vecin": "C at VECIN",
    "position_co1": "C in the user's CO1",
    "tscm_source": "TSCM with a source position",
    "atomic_max_min": "Atomic max and min",
    "bfloat16_vector": "Vector arithmetic on bfloat16",
    "load_2d_v2": "LoadData2DParamsV2",
    "load_2d_ignores_dst_gap": "LoadData2DParams' `dst_gap` has no effect",
    "load_3d_narrow_transpose": "A 3D load transposes 8-bit and 4-bit types",
    "half_size_table_copies": "Copies count 32 B into the bias table and 64 B into the Fixpipe buffer",
    "fixpipe_c310": "FixpipeParamsC310",
    "fixpipe_column_major": "Fixpipe writes column-major",
    "fixpipe_scaled_floats": "Fixpipe scales into bfloat16, and from float32 into any float type",
    "mutex": "Mutexes between pipes",
    "vector_in_order": "Dependent vector calls need no barrier",
    "scalar_atomics": "Scalar's atomic calls on global memory",
}
PATHS = {
    (Space.L0C, Space.GM): "Fixpipe to global memory",
    (Space.L0C, Space.UB): "C from L0C straight to UB",
    (Space.L1, Space.BT): "Bias table",
}


def table(heading, rows):
    lines = [heading, ["---"] * len(heading), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def outputs(chip, a, b, bias):
    rows = [row for row in chip.matmul_types if a in row.a and b in row.b and bias in row.bias]
    return ", ".join(dict.fromkeys(name for row in rows for name in row.c))


def page():
    chips = family_chips()
    families = [chip.family for chip in chips]
    features = [
        [MEANINGS[name], f"`{name}`", *("yes" if name in chip.features else "" for chip in chips)]
        for name in get_args(Feature)
    ]
    features += [
        [text, f"`{ends[0]}_to_{ends[1]}`", *("yes" if ends in chip.routes else "" for chip in chips)]
        for ends, text in PATHS.items()
    ]
    rows = [row for chip in chips for row in chip.matmul_types]
    types = {}
    for a, b, bias in sorted({names for row in rows for names in product(row.a, row.b, row.bias)}):
        for chip in chips:
            if c := outputs(chip, a, b, bias):
                types.setdefault((a, b, c), {}).setdefault(bias, []).append(chip.family)
    merged = {}
    for (a, b, c), by_bias in types.items():
        for bias, where in by_bias.items():
            merged.setdefault((a, b, c, ", ".join(where)), []).append(bias)
    type_rows = [[a, b, ", ".join(biases), c, where] for (a, b, c, where), biases in merged.items()]
    return f"""# Features by chip

`python scripts/features.py` writes this page from the chip files. What a chip lacks is refused by name.

## Features

{table(["Feature", "In the chip file", *families], features)}

## Types

The bias is optional. An integer product with a narrower C, and any 8-bit C, take quant words.
With `antiquant: true`, a chip that multiplies float16 or bfloat16 also takes int8 and int4 weights.

{table(["A", "B", "Bias", "C", "Chips"], type_rows)}
"""


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
