"""The block's place in its launch, as pyasc's integers."""

from ascend_sim.asc.types import Integer
from ascend_sim.lang import blocks


def get_block_idx() -> int:
    """This block's number, from 0. The vector cores of a MIX kernel count on through all their cube cores."""
    return Integer(blocks.get_block_idx())


def get_block_num() -> int:
    """The number of blocks that the kernel was launched with."""
    return Integer(blocks.get_block_num())
