import pytest

from ascend_sim import asc


@pytest.fixture(autouse=True)
def chip(request):
    with asc.simulate(getattr(request, "param", "A2")):
        yield getattr(request, "param", "A2")
