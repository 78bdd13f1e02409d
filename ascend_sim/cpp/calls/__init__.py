"""The Python names that the headers call, in one module for each family of headers."""

from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

_COMMON = ("queues", "cube", "system", "vector", "platform", "workspace")
"""Searched first, so that a plain kernel does not wait for the libraries to be imported."""


@cache
def families() -> list[str]:
    found = [each.name for each in iter_modules(__path__)]
    return sorted(found, key=lambda name: _COMMON.index(name) if name in _COMMON else len(_COMMON))


@cache
def named(name: str) -> Any:
    """The function, class or enum, or None."""
    modules = (vars(import_module(f"{__name__}.{family}")) for family in families())
    return next((each[name] for each in modules if name in each), None)
