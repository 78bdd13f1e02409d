"""The scenarios in a user's file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ascend_sim.errors import SimError
from ascend_sim.inputs.files import read_records
from ascend_sim.inputs.schema import lookup
from ascend_sim.ops.scenario import Scenario, parse_scenario


class Refused(NamedTuple):
    """A scenario that cannot run. The others in its file still do."""

    name: str
    error: str


class Source(NamedTuple):
    records: list[Any]
    """Scenario mappings, not yet checked."""
    folder: Path
    notes: list[str]
    """What was skipped or assumed in reading, for the user to see."""

    def scenarios(self, chip: Any = None) -> list[Scenario | Refused]:
        """`chip` replaces each scenario's own."""
        found: list[Scenario | Refused] = []
        for number, record in enumerate(self.records, start=1):
            try:
                found.append(parse_scenario(record, self.folder, chip))
            except SimError as error:
                name = lookup(record, "name") if isinstance(record, Mapping) else None
                found.append(Refused(str(name or f"scenario {number}"), str(error)))
        return found


def read_source(path: Path, chip: Any = None, dtype: str | None = None) -> Source:
    """`chip` and `dtype` are for the kinds of file that do not state them."""
    return Source(read_records(path), path.parent, [])
