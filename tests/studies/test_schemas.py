from pathlib import Path

import jsonschema
import pytest

from ascend_sim.hardware.catalog import CONFIGS
from ascend_sim.inputs.files import read_records
from ascend_sim.studies.claims.claim import BUILT_IN
from ascend_sim.studies.schemas import json_schema

EXAMPLES = Path(__file__).parents[2] / "examples"
CASES = {
    "scenario": ([EXAMPLES / "ladder.yaml"], {"m": 1, "n": 1, "k": 1, "schedule": {"template": "fast"}}),
    "chip": (sorted(CONFIGS.glob("*.yaml")), {"extends": "A2", "cube_cores": 0}),
    "claim": (sorted(BUILT_IN.glob("*.yaml")), {"name": "no variant"}),
}


@pytest.mark.parametrize("kind", CASES)
def test_a_schema_takes_the_shipped_files_and_refuses_a_wrong_one(kind):
    files, wrong = CASES[kind]
    validator = jsonschema.Draft202012Validator(json_schema(kind))
    validator.check_schema(validator.schema)
    assert files and not validator.is_valid(wrong)
    for file in files:
        for record in read_records(file):
            validator.validate(record)
