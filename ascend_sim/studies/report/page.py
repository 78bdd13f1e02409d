"""One HTML page that works offline. The template escapes every text, and the scripts only ever set `textContent`."""

from base64 import b64encode
from collections.abc import Iterator, Mapping, Sequence
from hashlib import sha256
from itertools import pairwise, permutations
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ascend_sim.hardware.units import Pipe
from ascend_sim.importers.sources import Refused
from ascend_sim.inputs.files import write_text
from ascend_sim.isa.findings import Finding
from ascend_sim.runner.result import Result
from ascend_sim.studies.compare.differences import distinct_names
from ascend_sim.studies.explain import Explanation
from ascend_sim.studies.report.lanes import RaceEnd, race_end, run_lanes
from ascend_sim.studies.report.listing import Excerpt, Listings
from ascend_sim.studies.report.ranking import NamedRun, page_headline, versus
from ascend_sim.studies.report.roofline import roofline
from ascend_sim.studies.report.tables import run_topics, runs_table, trust_notes
from ascend_sim.views import markup
from ascend_sim.views.facts import facts, finding_line
from ascend_sim.views.selection import AUTOMATIC, Selection
from ascend_sim.views.text import TextTable, printable
from ascend_sim.views.tracks import COLOURS, LAUNCH_COLOUR

_ASSETS = Path(__file__).with_name("assets")
_SCRIPTS = ("unfold.js", "draw.js", "timeline.js", "source.js", "page.js")


class ShownFinding(NamedTuple):
    run: int
    severity: str
    text: str
    excerpts: list[Excerpt]
    race: list[RaceEnd]


def _shown(number: int, result: Result, finding: Finding, listings: Listings) -> ShownFinding:
    ends = [end for party in finding.parties if (end := race_end(result, party))]
    return ShownFinding(number, finding.severity, finding_line(finding), [*listings.excerpts(finding)], ends)


def _findings(results: Sequence[Result], listings: Listings) -> Iterator[ShownFinding]:
    for number, result in enumerate(results):
        yield from (_shown(number, result, each, listings) for each in result.findings)
        if result.check and not result.check.passed:
            yield ShownFinding(number, "error", f"check: {facts(result)['check']}", [], [])


def _first_pair(runs: Sequence[NamedRun]) -> list[int]:
    """A run that failed and the first other, or else the first and the fastest of the rest."""
    if failed := [number for number, run in enumerate(runs) if run.result.failed]:
        return [failed[0], *(number for number in range(len(runs)) if number != failed[0])][:2]
    return [0, *sorted(range(1, len(runs)), key=lambda number: runs[number].result.time_us)][:2]


def _steps_table(runs: Sequence[NamedRun], pairs: Mapping[tuple[int, int], dict[str, str]]) -> TextTable:
    headings = ("verdict", "changed", "busy", "stalled", "path")
    rows = [
        [runs[after].name, *(pairs[before, after].get(heading, "") for heading in headings)]
        for before, after in pairwise(range(len(runs)))
    ]
    return TextTable(("name", *headings), rows)


def write_report(
    results: Sequence[Result],
    path: Path,
    selection: Selection = AUTOMATIC,
    explanations: Mapping[Result, Explanation] | None = None,
    refused: Sequence[Refused] = (),
) -> None:
    """`selection` is what the timeline shows when the page opens."""
    runs, listings = [*map(NamedRun, distinct_names(results), results)], Listings()
    findings, explanations = list(_findings(results, listings)), explanations or {}
    pairs = {(one, other): versus(runs[one], runs[other]) for one, other in permutations(range(len(runs)), 2)}
    data: dict[str, Any] = {
        "pipes": [{"name": pipe.label, "colour": COLOURS[pipe]} for pipe in Pipe],
        "colours": {"wait": markup.STALLED, "launch": LAUNCH_COLOUR},
        "runs": [
            {
                "name": printable(name),
                "lanes": run_lanes(result, selection, listings) if result.cycles else None,
                "notes": listings.notes(result, explanations.get(result)),
            }
            for name, result in runs
        ],
        "races": [{"run": each.run, "ends": [end._asdict() for end in each.race]} for each in findings],
        "versus": {f"{one} {other}": list(said.items()) for (one, other), said in pairs.items()},
        "pair": _first_pair(runs),
    }
    data["files"] = [each._asdict() for each in listings.files]
    script = "".join((_ASSETS / name).read_text(encoding="utf-8") for name in _SCRIPTS)
    templates = Environment(
        loader=FileSystemLoader(_ASSETS), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    templates.filters |= {"printable": printable, "table": markup.table_html}
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    page = templates.get_template("page.html").render(
        headline=page_headline(runs, refused),
        runs=runs,
        refused=refused,
        findings=findings,
        trust=trust_notes(runs),
        runs_table=runs_table(runs, refused),
        steps_table=_steps_table(runs, pairs),
        topics=[run_topics(result, explanations.get(result)) for result in results],
        roofline=roofline(runs),
        data=data,
        shared_style=markup.STYLE,
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )
    write_text(path, page)
