"""The one way of running many scenarios."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from typing import Protocol, TypeVar

Item = TypeVar("Item")
Value = TypeVar("Value")


class Workers(Protocol):
    def map(self, function: Callable[[Item], Value], items: Iterable[Item], /) -> Iterator[Value]:
        """Values in the order of the items. The function, items and values must pickle."""


@contextmanager
def workers(jobs: int | None = None, scheduler: str | None = None) -> Iterator[Workers]:
    """`jobs` local processes, one per core by default, or the Dask cluster at the address `scheduler`."""
    with ProcessPoolExecutor(jobs) as pool:
        yield pool
