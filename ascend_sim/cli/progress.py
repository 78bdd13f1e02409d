"""What stderr shows meanwhile: notes, and on a terminal a progress bar."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click

from ascend_sim.views.text import as_text, printable


@contextmanager
def progress(description: str) -> Iterator[Callable[[int, int], None]]:
    """Yields `report(done, total)`, which is what studies take as `on_progress`. Until it is called the bar pulses."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import Progress, TimeElapsedColumn

    columns = (*Progress.get_default_columns(), TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty()) as bar:
        task = bar.add_task(description, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def show_note(note: str) -> None:
    click.echo(as_text([f"note: {printable(note)}"]), err=True)
