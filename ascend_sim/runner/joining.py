"""The results of launches that follow each other, as one result that every view can show."""

from collections.abc import Sequence

from msgspec.structs import replace

from ascend_sim.isa.program import Core, CoreStream, Program
from ascend_sim.runner.result import Check, OperatorSummary, Result
from ascend_sim.timing.joined import JoinedTimeline


def _joined_program(programs: Sequence[Program]) -> Program:
    """To be counted and shown, and never run. Of each kind of core, it has the buffers of the launch that uses most."""
    streams: dict[tuple[Core, int], CoreStream] = {}
    for stream in (stream for program in programs for stream in program.streams):
        streams.setdefault(
            (stream.core, stream.client), CoreStream(stream.core, [], stream.client)
        ).nodes += stream.nodes
    tensors = {each.address: each for program in reversed(programs) for each in program.allocations}
    uses = [use for program in programs for use in program.buffer_use.items()]
    uses.sort(key=lambda use: sum(each.size_bytes for each in use[1]))
    return Program([*streams.values()], [tensors[address] for address in sorted(tensors)], buffer_use=dict(uses))


def joined(name: str, steps: Sequence[Result]) -> Result:
    timelines = [step.timeline for step in steps if step.timeline]
    checks = [step.check for step in steps if step.check]
    return Result(
        name,
        steps[0].hardware,
        _joined_program([step.program for step in steps]),
        JoinedTimeline(timelines) if len(timelines) == len(steps) else None,
        [replace(each, message=f"{step.name}: {each.message}") for step in steps for each in step.findings],
        OperatorSummary(workspace_size=max(step.workspace_size for step in steps)),
        check=Check.of_all(checks) if checks else None,
        exact=steps[0].exact,
        steps=list(steps),
    )
