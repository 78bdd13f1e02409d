"""The options of commands that take a program."""

import re
from collections.abc import Callable, Sequence
from functools import wraps
from pathlib import Path
from typing import Any

import click

from ascend_sim.cli.options import together
from ascend_sim.errors import SimError
from ascend_sim.studies.programs.call import ProgramCall, is_program, only_one, with_programs

_PASSED_ON = "arguments after --"
_COMPILER_FLAG = re.compile(r"-(O\w?|g|[lLW]\S+|std=.*|f[A-Za-z].*|x\w*)|--(npu-|cce-).*")
_HEADERS = (".h", ".hpp", ".hh", ".inc")
ProgramOptions = dict[str, Any]
"""Keywords of `sim.program`: those that were given."""


class ProgramCommand(click.Command):
    """What follows `--` is the program's, even if it looks like a source."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta[_PASSED_ON] = len(args) - args.index("--") - 1 if "--" in args else 0
        for flag in filter(_COMPILER_FLAG.fullmatch, args[: len(args) - ctx.meta[_PASSED_ON]]):
            way_out = "name the chip with --chip" if "arch" in flag or "soc" in flag else "leave it out"
            raise SimError(f"{flag}: of a compiler's options, only -I and -D are taken; {way_out}")
        return super().parse_args(ctx, args)


_OPTIONS = together(
    click.option("-I", "include", metavar="DIR", multiple=True, type=Path, help="C++: a folder to search for headers."),
    click.option("-D", "define", metavar="NAME[=VALUE]", multiple=True, help="C++: a macro to define."),
    click.option(
        "--timeout",
        metavar="S",
        type=click.FloatRange(0, 1e6, min_open=True),
        help="C++: the seconds that the program's own code may run for.  [default: 300]",
    ),
    click.option("--launches", metavar="N", type=click.IntRange(1), help="C++: stop after so many launches."),
    click.option("--no-auto-sync", is_flag=True, help="C++: build as with --cce-auto-sync=off."),
)


def program_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """For a `ProgramCommand` with the argument `files`. It gets those before `--`, and `for_program`."""

    @wraps(command)
    def gathered(files: Sequence[str], define: Sequence[str], no_auto_sync: bool, **options: Any) -> Any:
        own = len(files) - click.get_current_context().meta[_PASSED_ON] or len(files)
        defines = {name: value if equals else None for name, equals, value in (each.partition("=") for each in define)}
        given = {name: options.pop(name) for name in ("include", "timeout", "launches")}
        given |= {"defines": defines, "args": files[own:]}
        stated = {name: value for name, value in given.items() if value} | (
            {"auto_sync": False} if no_auto_sync else {}
        )
        # A shell's `src/*` names the headers too.
        sources = [each for each in files[:own] if not each.lower().endswith(_HEADERS)]
        if files and not sources:
            raise SimError(f"{files[0]}: a header is no program; name the source that includes it")
        return command(files=sources, for_program=stated, **options)

    return _OPTIONS(gathered)


def read_programs(files: Sequence[str], for_program: ProgramOptions) -> list[ProgramCall | Path]:
    """A path for each file that is not a program."""
    if for_program and not any(map(is_program, files)):
        raise SimError(
            "-I, -D, --timeout, --launches, --no-auto-sync and -- ARGS are for a script or C++ sources, and none is"
            " named; leave them out"
        )
    return [each if isinstance(each, ProgramCall) else Path(each) for each in with_programs(files, **for_program)]


def read_one(files: Sequence[str], for_program: ProgramOptions) -> ProgramCall | Path | None:
    if files and all(map(str.isdecimal, files)) and not Path(files[0]).exists():
        raise SimError(f"{' '.join(files)}: this takes a file; write the sizes in one, as {{m: 256, n: 4096, k: 1024}}")
    for word in (each for each in files[1:] if not is_program(each) and not Path(each).exists()):
        raise SimError(f"{word}: no such file; part an option's values with commas, and repeat the option for each key")
    return only_one(found) if (found := read_programs(files, for_program)) else None
