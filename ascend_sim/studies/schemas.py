"""JSON Schemas of the files that users write, made from the records that check them."""

from typing import Any

import msgspec

from ascend_sim.hardware.chip import Chip
from ascend_sim.matmul.schedule import Schedule
from ascend_sim.operators import registry
from ascend_sim.operators.matmul.scenario import ScenarioFile
from ascend_sim.studies.claims.claim import Claim


def json_schema(kind: str) -> dict[str, Any]:
    """It gives keys and values their usual spelling, although the readers also take others."""
    operators: list[type] = [operator.keys for operator in registry.OPERATORS]
    kinds = operators if kind == "scenario" else [Chip if kind == "chip" else Claim]
    (*records, schedule), definitions = msgspec.json.schema_components([*kinds, Schedule])
    record = records[0] if len(records) == 1 else {"anyOf": records}
    own = definitions[kinds[0].__name__]
    if kind == "scenario":
        matmul = definitions[ScenarioFile.__name__]["properties"]
        matmul["schedule"] = {"anyOf": [{"enum": ["library", "best"]}, schedule], "default": "library"}
    else:
        del definitions[Schedule.__name__]
    if kind == "chip":
        # Whatever a file leaves out, at any depth, comes from the chip that it extends.
        for definition in definitions.values():
            definition.pop("required", None)
        own["properties"] |= {"extends": {"type": ["string", "integer", "object"]}, "variants": {"type": "object"}}
    body = record if kind == "chip" else {"anyOf": [record, {"type": "array", "items": record}]}
    heading = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": f"ascend-sim {kind} file"}
    return heading | body | {"$defs": definitions}
