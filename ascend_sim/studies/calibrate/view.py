"""A fitted chip as a file."""

import yaml

from ascend_sim.inputs.schema import overlay
from ascend_sim.studies.calibrate.constants import as_tree
from ascend_sim.studies.calibrate.fit import Calibration
from ascend_sim.studies.validate.errors import accuracy_of
from ascend_sim.views.chips import chip_fields


def calibrated_yaml(found: Calibration) -> str:
    """Complete in itself, so that it means the same after the built-in chips change."""
    fields = overlay(chip_fields(found.chip), as_tree(found.values)) | {"accuracy": accuracy_of(found.left_out)}
    heading = f"# Fitted to {len(found.fitted)} measured runs by `ascend-sim calibrate`. The fitted constants:\n"
    heading += "".join(f"#   {key}: was {found.before[key]:g}\n" for key in found.values)
    return heading + yaml.safe_dump(fields, sort_keys=False, default_flow_style=None, width=116)
