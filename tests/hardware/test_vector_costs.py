import pytest

from ascend_sim.errors import SimError
from ascend_sim.hardware.catalog import load_chip
from ascend_sim.numerics.vector import OPERATIONS


def test_every_operation_can_be_given_a_cost():
    costs = {f"{name}_16": 3 for name in OPERATIONS}
    chip = load_chip({"extends": "A2", "vector_cycles_per_repeat": costs})
    assert costs.items() <= chip.vector_cycles_per_repeat.items()


def test_a_misspelt_operation_is_refused():
    with pytest.raises(SimError, match=r"unknown operation 'gleu'.*gelu"):
        load_chip({"extends": "A2", "vector_cycles_per_repeat": {"gleu": 3}})
