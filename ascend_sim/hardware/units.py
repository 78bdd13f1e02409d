"""The pipes and memories of an AI Core, and the rounding that fractals impose."""

from enum import IntEnum, StrEnum

FRACTAL_ROWS = 16
FRACTAL_BYTES = 512
L0C_FRACTAL_BYTES = 2 * FRACTAL_BYTES
REPEAT_BYTES = 256
REGISTER_BYTES = 64
CACHE_LINE_BYTES = 64
"""Of Scalar's data cache."""
CROSS_CORE_IDS = 16
SMALL_MMAD_FRACTALS = 10
"""An Mmad with fewer fractals of output is still in the cube when the next one starts."""


class Pipe(IntEnum):
    SCALAR = 0
    MTE2 = 1
    MTE1 = 2
    CUBE = 3
    FIXPIPE = 4
    VECTOR = 5
    MTE3 = 6

    @property
    def key(self) -> str:
        """The name in results and chip files."""
        return self.name.lower()

    @property
    def label(self) -> str:
        """The name shown to people."""
        return self.name if self.name.startswith("MTE") else self.name.title()

    @property
    def letter(self) -> str:
        """The name in the vendor's event names, such as M_FIX."""
        return {"SCALAR": "S", "CUBE": "M", "FIXPIPE": "FIX", "VECTOR": "V"}.get(self.name, self.name)


class Space(StrEnum):
    GM = "gm"
    L1 = "l1"
    L0A = "l0a"
    L0B = "l0b"
    L0C = "l0c"
    UB = "ub"
    BT = "bt"
    FB = "fb"
    L0A_MX = "l0a_mx"
    L0B_MX = "l0b_mx"
    L0B_INDEX = "l0b_index"
    """The places of a sparse B's elements."""
    REGISTERS = "registers"
    """Those of the vector unit that hold results: the compare mask, then what a reduction found."""


class CoreKind(StrEnum):
    CUBE = "cube"
    VECTOR = "vector"
    COUPLED = "ai"


def ceil_div(value: int, divisor: int) -> int:
    return -(-value // divisor)


def round_down(value: int, multiple: int) -> int:
    return value // multiple * multiple


def round_up(value: int, multiple: int) -> int:
    return -(-value // multiple) * multiple
