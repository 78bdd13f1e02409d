"""The `ascend-sim` command. Each subcommand is the `command` of the module of its name, imported on use."""

import sys
from importlib import import_module
from io import StringIO, TextIOWrapper
from typing import Any

import click

from ascend_sim.errors import SimError
from ascend_sim.inputs.guard import guarded_files
from ascend_sim.version import __version__

COMMANDS = {
    "matmul": "Estimate one M x N x K matmul, with no file.",
    "run": "Time the scenarios in a file.",
    "compare": "Set scenarios or programs side by side, and say why they differ.",
    "tune": "Search for the fastest tiling, or the fastest variant of a program.",
    "sweep": "Run a grid of scenarios, and mark the cliffs with their cause.",
    "model": "Time a language model.",
    "exec": "Run a C++ or pyasc program on the simulator.",
    "claims": "Check performance claims; the built-in ones with no file.",
    "validate": "Report the error against measured times.",
    "calibrate": "Fit a chip's constants to measured times.",
    "chips": "List the chips and how well each is calibrated.",
    "schema": "Print the JSON Schema of a kind of file, for editors.",
}
"""With the lines of `--help`, which so imports none of them."""
FAILED, BAD_INPUT, INTERRUPTED = 1, 2, 130


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"{__name__}.{cmd_name}").command if cmd_name in COMMANDS else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> Any:
        with guarded_files():
            return super().invoke(ctx)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="ascend-sim")
def command() -> None:
    """Time and check Ascend AI Core kernels without the chip."""


def tell(text: str) -> None:
    """On stderr. A terminal gets it wrapped between words. A log gets whole lines, which can be searched."""
    if sys.stderr.isatty():
        from ascend_sim.views.text import as_text

        text = as_text([text])
    click.echo(text, err=True)


def _refuse(message: object) -> int:
    tell(f"error: {message}")
    return BAD_INPUT


def main() -> None:
    if isinstance(sys.stdout, TextIOWrapper):  # a console may lack the characters of a name
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status = command(prog_name="ascend-sim", standalone_mode=False) or 0
    except click.ClickException as error:
        error.show(shown := StringIO())
        tell(shown.getvalue().rstrip())
        status = error.exit_code
    except click.Abort:
        status = INTERRUPTED
    except SimError as error:
        status = _refuse(error)
    except MemoryError:
        status = _refuse("out of memory; use a smaller shape, or leave out --exact and --check")
    except OSError as error:
        status = _refuse(f"{error.filename or 'output'}: {error.strerror}")
        sys.stdout = None  # or Python would try to flush it again on the way out
    sys.exit(status)
