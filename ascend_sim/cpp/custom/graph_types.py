"""The graph engine's numbers for dtypes and formats, which ascend_sim/graph.h lists."""

import re
from pathlib import Path
from typing import NamedTuple

from ascend_sim.errors import SimError, way_out

_HEADER = (Path(__file__).parents[1] / "include/ascend_sim/graph.h").read_text()

CONSTANTS = {
    f"{'DT' if bits else 'FORMAT'}_{name}": int(number)
    for name, number, bits in re.findall(r"X\((\w+), (\d+)(, \d+)?\)", _HEADER)
}
"""By the names that kernels use."""
UNDEFINED = CONSTANTS["DT_UNDEFINED"]
ND, NZ = CONSTANTS["FORMAT_ND"], CONSTANTS["FORMAT_FRACTAL_NZ"]
FORMATS = {name.removeprefix("FORMAT_"): number for name, number in CONSTANTS.items() if name.startswith("FORMAT_")}


class GraphType(NamedTuple):
    cpp: str
    numpy: str

    @property
    def is_4_bits(self) -> bool:
        return self.numpy.startswith(("int4", "float4"))


TYPES = {
    CONSTANTS[f"DT_{name}"]: GraphType(cpp, numpy)
    for name, cpp, numpy in (
        *(
            (f"{sign}INT{bits}", f"{sign.lower()}int{bits}_t", f"{sign.lower()}int{bits}")
            for sign in ("", "U")
            for bits in (8, 16, 32, 64)
        ),
        ("FLOAT", "float", "float32"),
        ("FLOAT16", "half", "float16"),
        ("DOUBLE", "double", "float64"),
        ("BOOL", "bool", "bool"),
        ("BF16", "bfloat16_t", "bfloat16"),
        ("INT4", "int4b_t", "int4"),
        ("HIFLOAT8", "hifloat8_t", "hifloat8"),
        ("FLOAT8_E5M2", "fp8_e5m2_t", "float8_e5m2"),
        ("FLOAT8_E4M3FN", "fp8_e4m3fn_t", "float8_e4m3fn"),
        ("FLOAT8_E8M0", "fp8_e8m0_t", "float8_e8m0fnu"),
        ("FLOAT4_E2M1", "fp4x2_e2m1_t", "float4_e2m1fn"),
        ("FLOAT4_E1M2", "fp4x2_e1m2_t", "float4_e1m2"),
    )
}
"""Those that an array can have."""


def format_number(name: str) -> int:
    if (number := FORMATS.get(str(name).removeprefix("FORMAT_"))) is None:
        raise SimError(f"formats: {name!r} is no format; {way_out(str(name), FORMATS)}")
    return number


def type_name(number: int) -> str:
    return TYPES[number].numpy if number in TYPES else f"ge::DataType {number}"
