"""`import asc` as this package, for a while. An installed pyasc is hidden meanwhile and untouched afterwards."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pkgutil import walk_packages
from types import ModuleType

_PACKAGE = "ascend_sim.asc"
_CORE_PATHS = (
    "language", "language.basic", "language.core", "language.core.constexpr", "language.core.dtype",
    "language.core.enums", "language.core.ir_value", "language.core.struct", "language.core.tensor",
    "language.core.types", "language.core.utils", "language.fwk", "language.fwk.tpipe", "runtime.jit",
)  # fmt: skip
"""pyasc's inner modules that programs import from. Each offers all the top-level names."""
_ADV_PATHS = ("", ".math", ".matmul", ".tiling", ".types", ".utils")
"""The same under `asc.language.adv`, with the names of `asc.adv`."""


def _take_out() -> dict[str, ModuleType]:
    return {name: sys.modules.pop(name) for name in list(sys.modules) if name.partition(".")[0] == "asc"}


def _aliases() -> dict[str, ModuleType]:
    package = import_module(_PACKAGE)
    modules = {"asc": package}
    for found in walk_packages(package.__path__, f"{_PACKAGE}."):
        modules[found.name.removeprefix("ascend_sim.")] = import_module(found.name)
    modules |= {f"asc.language.adv{path}": modules["asc.adv"] for path in _ADV_PATHS}
    return modules | {f"asc.{path}": package for path in _CORE_PATHS}


@contextmanager
def bound_as_asc() -> Iterator[None]:
    """Under it, `import asc` gives the simulator."""
    aliases, hidden = _aliases(), _take_out()
    sys.modules.update(aliases)
    try:
        yield
    finally:
        _take_out()
        sys.modules.update(hidden)
