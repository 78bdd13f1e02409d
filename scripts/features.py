"""Writes the last section of docs/chips.md from the chip files: `python scripts/features.py`."""

from itertools import product
from pathlib import Path
from typing import get_args

from ascend_sim.hardware.catalog import family_chips
from ascend_sim.hardware.chip import Feature, VectorQuirk
from ascend_sim.hardware.units import Space

PAGE = Path(__file__).parents[1] / "docs" / "chips.md"
HEADING = "## Features by chip\n"
MEANINGS = {
    "unit_flag": "Unit flag: Fixpipe follows Mmad closely",
    "cross_core_flags": "MIX mode and cross-core flags",
    "pipe_level_cross_wait": "A cross-core wait holds one pipe only",
    "l2_bypass": "Reads and writes that bypass L2",
    "gemv_optional": "Mmad's GEMV mode can be turned off",
    "long_pitch": "Row strides above 65,535 in one copy",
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
    "load_3d_narrow_transpose": "A 3D load transposes 8-bit and 4-bit types",
    "half_size_table_copies": "Copies into the bias table count 32 B",
    "fixpipe_c310": "FixpipeParamsC310",
    "fixpipe_column_major": "Fixpipe writes column-major",
    "fixpipe_scaled_floats": "Fixpipe scales into bfloat16, and from float32 into any float type",
    "mutex": "Mutexes between pipes",
    "vector_in_order": "Dependent vector calls need no barrier",
    "scalar_atomics": "Scalar's atomic calls on global memory",
}
QUIRKS = {
    "compares_whole_repeats": "Compare ignores the mask, and what a count has beyond whole repeats",
    "keeps_masked_groups": "A block or a pair that is masked out leaves its result alone, and does not fill it",
    "bitwise_in_halves": "And and Or count 32-bit tensors in 16-bit halves",
    "count_resets_mask": "A call that ends in a count leaves the mask full, in normal mode",
    "reduces_in_scratch": "ReduceSum, ReduceMax and ReduceMin overwrite their work buffer",
    "sums_in_register": "ReduceSum with a count does not overwrite its work buffer",
    "transposes_in_scratch": "A transpose between NCHW and NHWC overwrites its work buffer",
    "gather_mask_counts_all": "GatherMask's count is of the whole call, and not of each repeat",
    "casts_int32_unscaled": "A cast from int32 to float16 takes no scale",
    "count_always_holds": "A count holds even where `is_set_mask` is false",
    "outer_widths_by_count": "8-bit and 64-bit types take a count and no mask, but for gathers and scatters of 64 bits",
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


def vector_rows(chips):
    """Calls that take the same types on the same chips share a row."""
    where = {}
    for chip in chips:
        for call, pairs in chip.vector_calls.items():
            by_target = {}
            for (source, target), modes in pairs.items():
                by_target.setdefault((source if target != source or modes else "", modes), []).append(target)
            for (source, modes), targets in by_target.items():
                types = f"{source} to " * (bool(source) and targets != [source]) + ", ".join(sorted(targets))
                where.setdefault((call, types, ", ".join(modes)), []).append(chip.family)
    rows = {}
    for (call, types, modes), families in sorted(where.items()):
        rows.setdefault((types, modes, ", ".join(families)), []).append(call)
    return [[f"`{' '.join(calls)}`", *rest] for rest, calls in rows.items()]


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
    quirks = [
        [QUIRKS[name], f"`{name}`", *("yes" if name in chip.vector_quirks else "" for chip in chips)]
        for name in get_args(VectorQuirk)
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
    before = PAGE.read_text(encoding="utf-8").partition(HEADING)[0]
    return f"""{before}{HEADING}
`make docs` writes the rest of this page from the chip files. If you ask for something that a chip lacks, the error
names it.

{table(["Feature", "In the chip file", *families], features)}

### Matmul types

Each row gives the types that C may have, for these inputs. The bias is optional. An integer product with a narrower C
needs quantisation parameters, and so does any 8-bit C.
With `antiquant: true`, a chip that multiplies float16 or bfloat16 also takes int8 and int4 weights.

{table(["A", "B", "Bias", "C", "Chips"], type_rows)}

### Vector calls

On some chips, a vector call does not do quite what its arguments suggest:

{table(["Behaviour", "In `vector_quirks`", *families], quirks)}

The next table gives the types that each call takes, from `vector_types`. Four of its names are not calls, but forms of
other calls: `transpose_nchw`, `shift_by_tensor`, `scalar_first` and `scalar_in_tensor`.

{table(["Calls", "Types", "Modes", "Chips"], vector_rows(chips))}

### Atomic stores

{table(["Chip", "Types"], [[chip.family, ", ".join(chip.atomic_types)] for chip in chips])}
"""


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
