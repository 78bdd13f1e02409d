"""What a run reports about a kernel."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from ascend_sim.errors import SimError
from ascend_sim.isa.location import SourceLine, Where, as_chain

Severity = Literal["error", "warning", "note"]


class Party(Struct, frozen=True):
    """An instruction that takes part in a fault: one end of a race, or a wait in a deadlock."""

    does: Literal["read", "write", "wait"]
    file: str
    line: int
    core: str
    pipe: str
    round: int
    callers: tuple[SourceLine, ...] = ()


class Finding(Struct, frozen=True):
    """One fault or remark. `file` and `line` are the innermost call in the user's own files."""

    code: str
    severity: Severity
    message: str
    file: str | None = None
    line: int | None = None
    callers: tuple[SourceLine, ...] = ()
    """The calls that led to that line, outwards."""
    parties: tuple[Party, ...] = ()

    @staticmethod
    def at(where: Where, code: str, severity: Severity, message: str, *parties: Party) -> "Finding":
        return Finding(code, severity, message, *where, as_chain(where).callers, parties)


class KernelFault(SimError):
    """An error that stops a kernel. The run still yields a result, with this as a finding."""

    def __init__(self, *findings: Finding) -> None:
        super().__init__(*findings)
        self.findings = findings

    def __str__(self) -> str:
        return "\n".join(f"{each.file}:{each.line}: {each.code}: {each.message}" for each in self.findings)


def errors_among(findings: Iterable[Finding]) -> list[Finding]:
    return [each for each in findings if each.severity == "error"]
