"""Verdicts on claims as the JUnit XML that CI servers show."""

from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree

from ascend_sim.inputs.files import whole_file
from ascend_sim.studies.claims.judging import Verdict
from ascend_sim.studies.claims.view import case_label, reasons
from ascend_sim.views.text import printable

_TAGS = {"fails": ("failure", "failures"), "error": ("error", "errors"), "known_miss": ("skipped", "skipped")}


def write_junit(verdicts: Sequence[Verdict], path: Path) -> None:
    """A test case per verdict. A known miss counts as skipped."""
    counts = {total: str(sum(each.status == status for each in verdicts)) for status, (_, total) in _TAGS.items()}
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(root, "testsuite", counts, name="ascend-sim claims", tests=str(len(verdicts)))
    for verdict in verdicts:
        label = ", ".join(filter(None, (verdict.chip, case_label(verdict))))
        names = {"classname": verdict.file.stem, "name": f"{verdict.claim.name} [{label}]"}
        case = ElementTree.SubElement(suite, "testcase", {key: printable(name) for key, name in names.items()})
        if verdict.status in _TAGS:
            excuse = [verdict.claim.known_miss or ""] if verdict.status == "known_miss" else []
            message = printable("; ".join(excuse + reasons(verdict)))
            ElementTree.SubElement(case, _TAGS[verdict.status][0], message=message).text = message
        if verdict.speedup:
            ElementTree.SubElement(case, "system-out").text = f"speed-up {verdict.speedup:.3f}"
    ElementTree.indent(root)
    with whole_file(path) as scratch:
        ElementTree.ElementTree(root).write(scratch, encoding="utf-8", xml_declaration=True)
