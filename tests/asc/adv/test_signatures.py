import inspect
from enum import Enum

import pytest

from ascend_sim.asc import adv
from ascend_sim.asc.lib import host


def public(owner):
    return [each for name, each in inspect.getmembers(owner, callable) if not name.startswith("_")]


EXPORTED = public(adv) + [getattr(host, name) for name in host.__all__]
NAMES = [each for each in EXPORTED if not each.__module__.endswith((".maths", ".tensors"))]
CLASSES = [each for each in NAMES if isinstance(each, type) and not issubclass(each, Enum)]
CALLS = [each for each in NAMES if inspect.isfunction(each)] + [method for each in CLASSES for method in public(each)]


@pytest.mark.parametrize("subject", [*CLASSES, *dict.fromkeys(CALLS)], ids=lambda each: each.__qualname__)
def test_it_is_described_and_hides_no_argument(subject):
    assert subject.__doc__
    assert not subject.__doc__.startswith(f"{subject.__name__}(")  # what dataclass writes for a class with none
    variadic = [each for each in inspect.signature(subject).parameters.values() if "VAR" in each.kind.name]
    assert not variadic or subject in (adv.get_mm_config, adv.register_matmul)  # as the vendor's are
