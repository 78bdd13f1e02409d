"""A fitted chip as a file, and what the fit did."""

from collections.abc import Iterator, Sequence

import yaml

from ascend_sim.inputs.schema import overlay
from ascend_sim.studies.calibrate.constants import as_tree
from ascend_sim.studies.calibrate.fit import Calibration
from ascend_sim.studies.chips.view import chip_fields
from ascend_sim.studies.validate.errors import Run, accuracy_of, summarise
from ascend_sim.studies.validate.view import report_lines
from ascend_sim.views.text import Section, TextTable, skipped_lines


def calibrated_yaml(found: Calibration) -> str:
    """Complete in itself, so that it means the same after the built-in chips change."""
    fields = overlay(chip_fields(found.chip), as_tree(found.values)) | {"accuracy": accuracy_of(found.left_out)}
    heading = f"# Fitted to {len(found.fitted)} measured runs by `ascend-sim calibrate`. The fitted constants:\n"
    heading += "".join(f"#   {key}: was {found.before[key]:g}\n" for key in found.values)
    return heading + yaml.safe_dump(fields, sort_keys=False, default_flow_style=None, width=116)


def calibration_sections(found: Calibration, before: Sequence[Run]) -> Iterator[Section]:
    changes = [[key, f"{found.before[key]:g}", f"{value:g}"] for key, value in found.values.items()]
    yield from (TextTable(("constant", ">was", ">now"), changes), "")
    for title, runs in (("before the fit", before), ("on the fitted runs", found.fitted)):
        error = summarise(runs).rows[0].error
        yield f"{title}: median error {error.median:.1f}%, p90 {error.p90:.1f}%"
    yield from skipped_lines(run.skipped for run in before)
    if found.left_out:
        yield from ("on shapes left out of the fit:", "", *report_lines(summarise(found.left_out), found.left_out))
    else:
        yield "all runs are of one shape or fold, so none could be left out; the chip counts as uncalibrated"
