"""The options of every command that runs many scenarios. Pass them on to `studies.pool.workers`."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])


def worker_options(command: Command) -> Command:
    """Adds the parameters `jobs` and `scheduler`."""
    jobs = click.option("--jobs", "-j", type=int, metavar="N", help="Local processes.  [default: one per core]")
    scheduler = click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster instead.")
    return jobs(scheduler(command))
