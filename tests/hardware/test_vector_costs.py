import pytest

from ascend_sim.errors import SimError
from ascend_sim.hardware.catalog import load_chip
from ascend_sim.isa.vector_ops import VECTOR_OPS


def test_every_operation_can_be_given_a_cost():
    costs = {f"{op.cost}_16": 3 for op in VECTOR_OPS.values()}
    chip = load_chip({"extends": "A2", "vector_cycles_per_repeat": costs})
    assert costs.items() <= chip.vector_cycles_per_repeat.items()


def test_a_misspelt_operation_is_refused():
    with pytest.raises(SimError, match=r"unknown operation 'sqtr'.*sqrt"):
        load_chip({"extends": "A2", "vector_cycles_per_repeat": {"sqtr": 3}})
