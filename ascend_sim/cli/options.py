"""The kinds of option that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from ascend_sim.errors import SimError
from ascend_sim.inputs.files import parse_yaml
from ascend_sim.inputs.guard import reserve_output

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def together(*options: Decorator) -> Decorator:
    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


class OutputPath(click.Path):
    """A file or folder to write. It is reserved as it is parsed, so that no input can turn out to be the same one."""

    def __init__(self, *suffixes: str, folder: bool = False) -> None:
        super().__init__(file_okay=not folder, dir_okay=folder, path_type=Path)
        self._suffixes = suffixes

    def get_metavar(self, param: click.Parameter, ctx: click.Context) -> str | None:
        return f"X{self._suffixes[0]}" if self._suffixes else None

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        path = Path(str(super().convert(value, param, ctx)))
        if self._suffixes and path.suffix.lower() not in self._suffixes:
            self.fail(f"{path} must end in {' or '.join(self._suffixes)}", param, ctx)
        if self.file_okay and not path.parent.is_dir():
            self.fail(f"the folder {path.parent} does not exist; make it first", param, ctx)
        reserve_output(path, param.opts[0] if param else "output")
        return path


exact_option = click.option(
    "--exact", is_flag=True, help="Step every instruction, and skip no wave of a very long run."
)
worker_options = together(
    click.option("--jobs", "-j", type=int, metavar="N", help="Local processes.  [default: one per core]"),
    click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster instead."),
)


def value_lists(assignments: tuple[str, ...], option: str) -> dict[str, list[Any]]:
    """Values are read as YAML, so `true`, `0.5` and `[128,256,256]` mean what they do in a file."""
    lists: dict[str, list[Any]] = {}
    for assignment in assignments:
        key, _, values = (part.strip() for part in assignment.partition("="))
        if not key or not values:
            raise SimError(f"{option}: {assignment[:60]!r} is not KEY=VALUES; write it as base_n=128,256")
        if key in lists:
            raise SimError(f"{option}: {key} is given twice; list its values once, with commas")
        lists[key] = parse_yaml(f"[{values}]", f"{option} {key}")[0]
    return lists
