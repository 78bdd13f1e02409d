"""Which of a step's inputs are tensors that earlier steps wrote."""

from collections.abc import Sequence

from msgspec.structs import replace

from ascend_sim.errors import SimError, way_out
from ascend_sim.hardware.dtypes import DType
from ascend_sim.inputs.schema import match_name
from ascend_sim.isa.program import Allocation
from ascend_sim.operators.chain.scenario import Link, Step
from ascend_sim.runner.result import Result


def _outputs(result: Result) -> tuple[str, ...]:
    return result.summary.outputs if result.summary else ()


class StepLinks:
    """Answers a step's requests for global memory, so that no operator has to know that it is in a chain."""

    def __init__(self, step: Step, earlier: Sequence[Result]) -> None:
        self._earlier = earlier
        self._wanted = {link.input: link for link in step.reads or ()}
        self._automatic = step.reads is None and bool(earlier and _outputs(earlier[-1]))
        self._asked: list[str] = []
        self.made: dict[str, str] = {}
        """By input: the step and its output, as `reads` would name them."""

    def _written(self, link: Link) -> Allocation:
        writer = self._earlier[link.step]
        outputs = _outputs(writer)
        name = match_name(link.output or next(iter(outputs), ""), outputs, f"reads.{link.input}", "output")
        return next(each for each in writer.program.allocations if each.name == name)

    @property
    def overlap(self) -> bool:
        """Two of the step's inputs are one tensor."""
        return len({self._written(link) for link in self._wanted.values()}) < len(self._wanted)

    def existing(self, name: str, dtype: DType, size_bytes: int) -> Allocation | None:
        first = not self._asked
        self._asked.append(name)
        if first and self._automatic:
            tensor = self._written(link := Link(name, -1, None))
            if (tensor.dtype, tensor.size_bytes) != (dtype, size_bytes):
                return None
        elif name in self._wanted:
            tensor = self._written(link := self._wanted.pop(name))
        else:
            return None
        source = f"{self._earlier[link.step].name}.{tensor.name}"
        if size_bytes > tensor.size_bytes:
            raise SimError(
                f"reads.{name}: it needs {size_bytes:,} bytes, and {source} has {tensor.size_bytes:,};"
                " check the shapes, or leave it out"
            )
        self.made[name] = source
        return replace(tensor, name=name, dtype=dtype, warm=False)

    def check(self, result: Result) -> None:
        """Once the step has been recorded: each link has found an input."""
        inputs = [name for name in dict.fromkeys(self._asked) if name not in _outputs(result)]
        for name in (*self._wanted, *(self.made.keys() - inputs)):
            raise SimError(f"reads.{name}: this step has no such input; {way_out(name, inputs)}")
