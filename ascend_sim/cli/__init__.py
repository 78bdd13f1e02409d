"""The `ascend-sim` command. Each subcommand is the `command` of the module of its name, imported on use."""

import sys
from importlib import import_module

import click

from ascend_sim.errors import SimError
from ascend_sim.version import __version__

COMMANDS = ("matmul", "run", "compare", "tune", "sweep", "model", "exec", "claims", "validate", "calibrate", "chips")
FAILED, BAD_INPUT = 1, 2


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"{__name__}.{cmd_name}").command if cmd_name in COMMANDS else None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="ascend-sim")
def command() -> None:
    """Time and check Ascend AI Core kernels without the chip."""


def main() -> None:
    try:
        command(prog_name="ascend-sim")
    except SimError as error:
        click.echo(f"error: {error}", err=True)
        sys.exit(BAD_INPUT)
