"""Communication between devices, as a closed form on the chip file's `links`. Nothing here is simulated."""

from math import log2
from typing import Literal, NamedTuple

from ascend_sim.errors import SimError
from ascend_sim.hardware.chip import Chip

CollectiveKind = Literal["all_reduce", "all_gather", "all_to_all"]


class Collective(NamedTuple):
    name: str
    kind: CollectiveKind
    devices: int
    elements: int
    """What one device has when it ends."""
    quantised: bool = False
    """It carries activations that a quantised matmul will read."""


def collective_us(chip: Chip, kind: CollectiveKind, devices: int, size_bytes: int) -> float:
    """All the devices go at the pace of the smallest link that joins so many."""
    if devices == 1:
        return 0.0
    if not (wide_enough := [link for link in chip.links if link.devices >= devices]):
        most = max((link.devices for link in chip.links), default=1)
        raise SimError(
            f"chip.links: none of {chip.soc} joins {devices} devices; keep tp and ep to {most},"
            f" or add one to a chip file, as in links: [{{devices: {devices}, gbps: 25}}]"
        )
    link = min(wide_enough, key=lambda link: link.devices)
    wires = (devices - 1) / (link.devices - 1) if link.mesh else 1
    whole_us = size_bytes / (link.gbps * link.efficiency * wires * 1000)
    others_us, hops_us = whole_us * (devices - 1) / devices, link.latency_us * log2(devices)
    if kind != "all_reduce":
        return link.launch_us + hops_us + others_us
    ring, tree = (devices - 1) * link.latency_us + others_us, hops_us + whole_us
    return link.launch_us + 2 * min(ring, tree)
