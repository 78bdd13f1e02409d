import pytest

from pins.cases import CASES, read_pins

PINS = read_pins()


@pytest.mark.parametrize("case", CASES, ids=str)
def test_a_run_is_as_pinned(case):
    assert case.pin() == PINS[str(case)], "if the change is meant, run `make pins` and say why in the commit"


def test_every_pin_has_its_run():
    assert list(PINS) == [str(case) for case in CASES]
