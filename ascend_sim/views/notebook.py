"""A result as the value of a Jupyter cell."""

from ascend_sim.runner.result import Result


def result_html(result: Result) -> str:
    from ascend_sim.views import markup, terminal
    from ascend_sim.views.text_timeline import timeline_lines

    pieces = [f"<style>{markup.STYLE}</style>", markup.element("b", terminal.headline(result))]
    if (parts := result.breakdown) and result.cycles:
        pieces += markup.pipes_html(result, parts), markup.element("pre", "\n".join(timeline_lines(result)))
    pieces += markup.facts_html(terminal.facts(result)), markup.findings_html(result)
    return f'<div class="ascend-sim">{"".join(pieces)}</div>'


def display_results_richly() -> None:
    """A result cannot import its views, so the package's top level hands it this one."""
    Result._repr_html_ = result_html  # type: ignore[attr-defined]
