"""Pieces of HTML that the report and a notebook share. Every text is escaped here."""

from collections.abc import Iterable, Iterator, Sequence
from html import escape
from itertools import groupby

from ascend_sim.runner.breakdown import Breakdown, Buffer
from ascend_sim.runner.result import Result
from ascend_sim.views.facts import facts, finding_line, headline, pipe_names, steps_table
from ascend_sim.views.text import Section, TextTable, as_text, micro, printable
from ascend_sim.views.text_timeline import timeline_lines

STYLE = """
.ascend-sim table { border-collapse: collapse; margin: .6em 0; font-variant-numeric: tabular-nums }
.ascend-sim th, .ascend-sim td { padding: .2em 1.1em .2em 0; text-align: left; vertical-align: top }
.ascend-sim thead th { border-bottom: 1px solid #bbb; white-space: nowrap }
.ascend-sim .right { text-align: right; white-space: nowrap }
.ascend-sim .scroll { overflow-x: auto }
.ascend-sim .bar { display: flex; width: min(22em, 35vw); height: 1.1em; margin-top: .15em; background: #eee }
.ascend-sim .error { color: #b00020 }
.ascend-sim pre { white-space: pre-wrap }
"""
BUSY, STALLED = "#0072b2", "#e9cf87"
MAX_ROWS = 200
"""Of one table in a notebook."""


def element(tag: str, text: str, kind: str = "") -> str:
    opening = f'{tag} class="{kind}"' if kind else tag
    return f"<{opening}>{escape(text)}</{tag}>"


def _alignment(header: str) -> str:
    return "right" if header.startswith(">") else ""


def _table(headers: Sequence[str], rows: Iterable[str]) -> str:
    head = "".join(element("th", each.removeprefix(">"), _alignment(each)) for each in headers)
    body = "".join(f"<tr>{row}</tr>" for row in rows)
    return f'<div class="scroll"><table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>'


def table_html(table: TextTable) -> str:
    kinds = [_alignment(each) for each in table.headers]
    cells = ((element("td", printable(cell), kind) for cell, kind in zip(row, kinds)) for row in table.rows)
    return _table(table.headers, map("".join, cells))


def cell_html(*pieces: str) -> str:
    """The output of a notebook's cell."""
    return f'<div class="ascend-sim"><style>{STYLE}</style>{"".join(pieces)}</div>'


def sections_html(sections: Iterable[Section]) -> Iterator[str]:
    for is_text, alike in groupby(sections, key=lambda each: isinstance(each, str)):
        if is_text:
            yield element("pre", as_text(alike).strip("\n"))
        for headers, rows, *_ in (each for each in alike if isinstance(each, TextTable)):
            yield table_html(TextTable(headers, rows[:MAX_ROWS]))
            if len(rows) > MAX_ROWS:
                yield element("p", f"and {len(rows) - MAX_ROWS:,} more; `rows` has them all")


def facts_html(result: Result) -> str:
    return _table((), (element("th", heading) + element("td", text) for heading, text in facts(result).items()))


def _bar(*parts: tuple[float, str]) -> str:
    spans = "".join(f'<span style="width:{share:.2%};background:{colour}"></span>' for share, colour in parts)
    return f'<td><div class="bar">{spans}</div></td>'


def pipes_html(result: Result, parts: Breakdown) -> str:
    total = result.time_us or 1.0
    rows = (
        element("td", name)
        + _bar((pipe.busy_us / total, BUSY), (pipe.stalled_us / total, STALLED))
        + element("td", f"{pipe.busy_us / total:.0%}", "right")
        + element("td", micro(pipe.busy_us), "right")
        for name, pipe in zip(pipe_names(parts), parts.pipes)
    )
    return _table(("pipe", "busy, stalled, idle", ">busy", ">us"), rows)


def _holders(buffer: Buffer) -> str:
    """A sole holder that is named after the buffer would say nothing."""
    if len(buffer.holders) == 1 and buffer.buffer.upper() in next(iter(buffer.holders)).split():
        return ""
    return printable(", ".join(f"{name} {size:,}" for name, size in buffer.holders.items()))


def buffers_html(parts: Breakdown) -> str:
    rows = (
        element("td", f"{each.core} {each.buffer.upper()}")
        + _bar((each.used_bytes / max(each.capacity_bytes, 1), BUSY))
        + element("td", f"{each.used_bytes:,} of {each.capacity_bytes:,}", "right")
        + element("td", _holders(each))
        for each in parts.buffers
    )
    return _table(("buffer", "use", ">bytes", "held by"), rows)


def steps_html(result: Result) -> str:
    return table_html(steps_table(result)) if result.steps else ""


def findings_html(result: Result) -> str:
    return "".join(element("pre", finding_line(finding), finding.severity) for finding in result.findings)


def result_html(result: Result) -> str:
    """A result as the value of a notebook's cell."""
    pieces = [element("b", headline(result)), steps_html(result)]
    if (parts := result.breakdown) and result.cycles:
        pieces += pipes_html(result, parts), element("pre", "\n".join(timeline_lines(result)))
    return cell_html(*pieces, facts_html(result), findings_html(result))
