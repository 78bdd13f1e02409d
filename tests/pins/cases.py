"""Every pinned run, and the file of pins."""

import json
from pathlib import Path
from typing import NamedTuple

from pins.arrays import digest
from pins.kernels import KERNELS, run_kernel
from pins.scenarios import SCENARIOS, run_scenario

PINS_FILE = Path(__file__).with_name("pins.json")


class Case(NamedTuple):
    name: str
    chip: str

    def __str__(self):
        return f"{self.name} on {self.chip}"

    def run(self, changes=None, compute=True):
        chip = {"extends": self.chip, **(changes or {})}
        if self.name in KERNELS:
            return run_kernel(self.name, self.chip, chip, compute)
        return run_scenario(self.name, chip, compute)

    def pin(self):
        result, output = self.run()
        assert not result.failed, result.findings
        pin = {"cycles": result.cycles, "variant": result.variant, "output": None if output is None else digest(output)}
        return {key: value for key, value in pin.items() if value is not None}


CASES = [Case(name, chip) for name, (_, chips, _) in KERNELS.items() for chip in chips]
CASES += [Case(name, chip) for name, scenario in SCENARIOS.items() for chip in scenario["chips"]]


def read_pins():
    return json.loads(PINS_FILE.read_text())


def write_pins():
    lines = [f"{json.dumps(str(case))}: {json.dumps(case.pin())}" for case in CASES]
    PINS_FILE.write_text("{\n" + ",\n".join(lines) + "\n}\n")
