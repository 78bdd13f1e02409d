"""A result as the value of a Jupyter cell, and as a figure."""

from typing import TYPE_CHECKING

from ascend_sim.runner.result import Result
from ascend_sim.views.selection import CoreChoice, WindowChoice, select

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def result_html(result: Result) -> str:
    from ascend_sim.views import markup, terminal
    from ascend_sim.views.text_timeline import timeline_lines

    pieces = [markup.element("b", terminal.headline(result))]
    if (parts := result.breakdown) and result.cycles:
        pieces += markup.pipes_html(result, parts), markup.element("pre", "\n".join(timeline_lines(result)))
    return markup.cell_html(*pieces, markup.facts_html(terminal.facts(result)), markup.findings_html(result))


def result_figure(result: Result, cores: CoreChoice = None, window: WindowChoice = None) -> "Figure":
    """The timeline of the cube cores numbered in `cores`, within `window`, a pair of microseconds."""
    from ascend_sim.views.gantt import timeline_figure

    return timeline_figure([result], select(cores, window))
