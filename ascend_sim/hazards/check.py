"""Every hazard of a program."""

from collections import deque

from ascend_sim.hardware.chip import Chip
from ascend_sim.isa.findings import Finding
from ascend_sim.isa.program import Program
from ascend_sim.isa.walk import Walk


def find_hazards(program: Program, chip: Chip) -> list[Finding]:
    """Raises KernelFault if the program hangs."""
    deque(Walk(program, chip.queue_depth), maxlen=0)
    return []
