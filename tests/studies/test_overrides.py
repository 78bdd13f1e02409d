import pytest

from ascend_sim.studies.overrides import laid_over, nested


@pytest.mark.parametrize(
    ("record", "key", "value", "expected"),
    [
        ({"A": "int8"}, "a.format", "NZ", {"A": {"dtype": "int8", "format": "NZ"}}),
        ({"b": {"transposed": True}}, "b", "bf16", {"b": {"transposed": True, "dtype": "bf16"}}),
        ({"chip": 350}, "chip.cube_cores", 4, {"chip": {"extends": 350, "cube_cores": 4}}),
        ({"schedule": {"baseK": 32}}, "schedule.base_k", 64, {"schedule": {"baseK": 64}}),
        ({"a": "int8", "bias": True}, "m", 8, {"a": "int8", "bias": True, "m": 8}),
    ],
)
def test_a_dotted_key_changes_only_what_it_names(record, key, value, expected):
    assert laid_over(record, nested(key.split("."), value)) == expected
