"""A job's transitions laid end to end, with a slot for each variable, as steps for the ports to carry out."""

from functools import reduce
from typing import NamedTuple

from msgspec import Struct

from ascend_sim.timing.lowering import CROSS_SET, CROSS_WAIT, Op, Routine
from ascend_sim.timing.replay.formulas import Formula, Variable, later, time_at
from ascend_sim.timing.replay.states import State
from ascend_sim.timing.replay.transitions import Transition, Transitions, chunks
from ascend_sim.timing.workload import PortUse, Workload, port_of

SlotTerms = tuple[tuple[int, float], ...]
"""A formula's terms: where each variable lies, counted from the formula's own slot, and the cycles to add."""
FARTHEST_SLOTS = 64
"""A variable that outlives a whole job and lies farther back is copied, so that the next job's script can recur."""


class Definition(Struct, gc=False):
    """What a slot holds."""

    variable: Variable
    terms: SlotTerms
    """Of `variable.formula`, in its order."""
    computed: bool
    """Its value is its formula's. Otherwise memory or another core supplies it."""


class ScriptStep(Struct, gc=False):
    """A transfer, or a cross-core set or wait. Its slots count from the job's first."""

    slot: int
    op: Op


Assignment = tuple[int, bool, int, float, int, float, SlotTerms]
"""A formula in the form that is quickest to work out: its slot, whether it is a transfer's start, two terms, and the
rest, which few have. Slots count from the job's first. A transfer's slot gets that transfer's end.
"""


class Entry(NamedTuple):
    """How a job finds its core."""

    state: State
    slots: tuple[int, ...]
    """Of the state's variables, counted from the job's first slot."""


class Script(Struct, eq=False):
    exit: Entry
    ports: dict[int, PortUse] = {}
    definitions: list[Definition] = []
    assignments: dict[int, list[Assignment]] = {}
    """By port: its transfers, and between them the named formulas that it works out on the way."""
    last_transfers: dict[int, int] = {}
    """By port: a slot."""
    sets: dict[tuple[int, float], list[ScriptStep]] = {}
    """By pipe and latency, so that each list arrives in order."""
    waits: dict[int, list[ScriptStep]] = {}
    """By pipe."""
    transitions: list[tuple[Transition, list[int]]] = []
    """Each with the slots of the variables that it starts from, then of its new ones."""


def _define(variable: Variable, slot: int, slots: dict[Variable, int]) -> Definition:
    if (formula := variable.formula) is None:
        return Definition(variable, (), False)
    terms = tuple([(slots[each] - slot, cycles + formula.offset) for each, cycles in formula.terms])
    return Definition(variable, terms, variable.op is None or variable.op.kind == CROSS_SET)


def _assignment(slot: int, definition: Definition) -> Assignment:
    terms = [(slot + at, cycles) for at, cycles in definition.terms]
    return slot, not definition.computed, *terms[0], *terms[-1], tuple(terms[1:-1])


def _named(formula: Formula) -> Variable:
    return Variable({}, 0, formula)


class Scripts:
    def __init__(self, workload: Workload, transitions: Transitions) -> None:
        self._ports, self._transitions = workload.ports, transitions
        self._known: dict[tuple[Entry, Routine], Script] = {}
        self._following: dict[tuple[Script, Routine], Script] = {}
        start = Entry(transitions.first_state, (-1,))
        self.start = Script(start, definitions=[Definition(start.state.variables[0], (), False)])
        """Holds only the time 0."""

    def after(self, last: Script, routine: Routine) -> Script:
        if (script := self._following.get((last, routine))) is None:
            if (script := self._known.get((last.exit, routine))) is None:
                script = self._known[last.exit, routine] = self._write(last.exit, routine)
            self._following[last, routine] = script
        return script

    @staticmethod
    def end(last: Script) -> Definition:
        """Of one more slot, for the time at which the core is done."""
        state, slots = last.exit
        clocks = [clock for pipe in state.pipes.values() for clock in (pipe.drained, pipe.free)]
        return _define(_named(reduce(later, clocks, state.scalar)), 0, dict(zip(state.variables, slots)))

    def _write(self, entry: Entry, routine: Routine) -> Script:
        state, carried = entry.state, list(entry.slots)
        script = Script(entry, self._ports[routine])
        definitions = script.definitions
        ports: dict[int, int] = {}  # the port that fills each slot
        for chunk in chunks(routine):
            transition = self._transitions.of(state, chunk)
            slots = dict(zip(state.variables, carried))
            for slot, variable in enumerate(transition.new, start=len(definitions)):
                slots[variable] = slot
                definitions.append(definition := _define(variable, slot, slots))
                if (op := variable.op) is None:
                    # It can be worked out once the newest of its terms is known, which is mostly true right then.
                    newest = slot + max([at for at, _ in definition.terms])
                    if (port := ports.get(newest, max(script.ports, default=None))) is not None:
                        ports[slot] = port
                        script.assignments.setdefault(port, []).append(_assignment(slot, definition))
                elif op.kind == CROSS_SET:
                    script.sets.setdefault((op.pipe, op.latency), []).append(ScriptStep(slot, op))
                elif op.kind == CROSS_WAIT:
                    script.waits.setdefault(op.pipe, []).append(ScriptStep(slot, op))
                elif not variable.is_landing:
                    port = ports[slot] = ports[slot + 1] = port_of(op)
                    script.assignments.setdefault(port, []).append(_assignment(slot, definition))
                    script.last_transfers[port] = slot
            script.transitions.append((transition, list(slots.values())))
            state, carried = transition.after, [slots[variable] for variable in transition.carried]
        for index, (variable, slot) in enumerate(zip(state.variables, carried)):
            if slot < -FARTHEST_SLOTS:
                carried[index] = len(definitions)
                definitions.append(_define(_named(time_at(variable)), len(definitions), {variable: slot}))
        script.exit = Entry(state, tuple([slot - len(definitions) for slot in carried]))
        return script
