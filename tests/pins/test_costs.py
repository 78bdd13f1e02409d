"""Every timing constant of every chip file reaches a pin. One that moves none needs a new run, or is dead."""

import re
from pathlib import Path
from typing import get_args

import pytest
import yaml

from ascend_sim.hardware.catalog import load_chip
from ascend_sim.hardware.chip import PowerOfTwoBytes
from pins.cases import CASES, read_pins

FILES = sorted((Path(__file__).parents[2] / "configs").glob("*.yaml"))
PINS = read_pins()
NOT_TIMING = re.compile(
    r"format|accuracy\..*|variants\..*|host\..*|hf32_fraction_bits|l1_reserved_bytes|ub_(scratch|extra)_bytes"
    r"|system_counter_mhz"
    r"|cube_cores|vectors_per_cube|event_ids|l1_banks|ub_banks\..*|library\..*|(l1|l0a|l0b|l0c|ub|bt|fb|mx_scale|l2|dram)_bytes"
)
"""Counts and capacities decide which program is legal or chosen, and the host lies between programs."""


def constants(mapping, above=()):
    for key, value in mapping.items():
        path = (*above, key)
        if isinstance(value, dict):
            yield from constants(value, path)
        elif type(value) in (int, float) and not NOT_TIMING.fullmatch(".".join(path)):
            yield path, value


def doubled(path, value):
    """The chip's change. A cost of 0 becomes 1, and a value that would pass its limit is halved."""
    at_limit = path[-1] == "dram_efficiency" or (
        path[-1].endswith("_bytes") and value == max(get_args(PowerOfTwoBytes))
    )
    change = type(value)(value / 2) if at_limit else value * 2 or 1
    for key in reversed(path):
        change = {key: change}
    return change


def likeness(case, path):
    """Runs are named after what they exercise, so those that share words with a constant are tried first."""
    name = case.name.lower().replace("_", " ")
    return sum(len(word) for key in path for word in (key.replace("_", " "), *key.split("_")) if word in name)


def moves(case, change):
    return case.run(change, compute=False)[0].cycles != PINS[str(case)]["cycles"]


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)
def test_doubling_any_cost_moves_a_pin(file):
    stated = yaml.safe_load(file.read_text())
    cases = [case for case in CASES if load_chip(case.chip).family == stated["family"]]
    assert not moves(cases[0], {})
    dead = [
        ".".join(path)
        for path, value in constants(stated)
        if not any(moves(case, doubled(path, value)) for case in sorted(cases, key=lambda case: -likeness(case, path)))
    ]
    assert not dead, " ".join(dead)
