"""What a run reports about a kernel."""

from typing import Literal

from msgspec import Struct

from ascend_sim.errors import SimError


class Finding(Struct, frozen=True):
    code: str
    severity: Literal["error", "warning", "note"]
    message: str
    file: str | None = None
    line: int | None = None


class KernelFault(SimError):
    """An error that stops a kernel. The run still yields a result, with this as a finding."""

    def __init__(self, *findings: Finding) -> None:
        super().__init__(*findings)
        self.findings = findings

    def __str__(self) -> str:
        return "\n".join(f"{each.file}:{each.line}: {each.code}: {each.message}" for each in self.findings)
