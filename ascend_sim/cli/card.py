"""The option that sets a card's own pipe times beside a run."""

from collections.abc import Sequence
from pathlib import Path

import click

from ascend_sim.errors import SimError
from ascend_sim.importers.card import read_card
from ascend_sim.runner.result import Result
from ascend_sim.studies.card.view import card_lines

card_option = click.option(
    "--card",
    type=click.Path(path_type=Path),
    callback=lambda context, option, path: path and read_card(path),
    help="Compare with this PipeUtilization.csv from msprof op, or its folder.",
)
"""Adds the parameter `card`, which `show_card` takes."""


def show_card(results: Sequence[Result], card: dict[str, float] | None, *, err: bool = False) -> None:
    """`err` prints to stderr, for when stdout is JSON."""
    if card is None:
        return
    if len(results) != 1:
        raise SimError(f"--card: the file times one kernel, and this run has {len(results)}; run one scenario")
    click.echo("\n".join(card_lines(results[0], card)), err=err)
