"""JSON Schemas of the files that users write, made from the records that check them."""

from typing import Any

import msgspec

from ascend_sim.hardware.chip import Chip
from ascend_sim.operators import registry
from ascend_sim.operators.chain.scenario import ChainFile
from ascend_sim.studies.claims.claim import Claim

_READS = {"description": "Only in a step of a chain.", "type": "object", "additionalProperties": {"type": "string"}}


def json_schema(kind: str) -> dict[str, Any]:
    """It gives keys and values their usual spelling, although the readers also take others."""
    files = registry.scenario_files() if kind == "scenario" else []
    schedules = {each: each.schedule_keys for each in files if each.schedule_keys}
    kinds: list[type] = [*files] or [Chip if kind == "chip" else Claim]
    references, definitions = msgspec.json.schema_components([*kinds, *schedules.values()])
    records = list(references[: len(kinds)])
    record = records[0] if len(records) == 1 else {"anyOf": records}
    own = definitions[kinds[0].__name__]
    for file, schedule in zip(schedules, references[len(kinds) :]):
        keys = definitions[file.__name__]["properties"]
        keys["schedule"] = {"anyOf": [{"enum": ["library", "best"]}, schedule], "default": "library"}
    if files:
        definitions[ChainFile.__name__]["properties"]["steps"]["items"] = {"anyOf": records[:-1]}
        for file in files[:-1]:
            definitions[file.__name__]["properties"]["reads"] = _READS
    if kind == "chip":
        # Whatever a file leaves out, at any depth, comes from the chip that it extends.
        for definition in definitions.values():
            definition.pop("required", None)
        own["properties"] |= {"extends": {"type": ["string", "integer", "object"]}, "variants": {"type": "object"}}
    body = record if kind == "chip" else {"anyOf": [record, {"type": "array", "items": record}]}
    heading = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": f"ascend-sim {kind} file"}
    return heading | body | {"$defs": definitions}
