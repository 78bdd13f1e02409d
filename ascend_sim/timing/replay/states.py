"""A core's clocks, queues and flags between two chunks, put in a form in which they recur."""

from collections.abc import Hashable
from typing import NamedTuple

from msgspec import Struct

from ascend_sim.timing.replay.formulas import LONG_AGO, NEVER, Formula, Terms, Variable, leads_of, origin

MAX_CLOCK_TERMS = 3
"""A clock that has moved gets a variable of its own if it has more terms, or one from an earlier chunk."""
MAX_TERMS = 4
OLDEST_CHUNKS = 2
"""A flag or a queue entry gets a variable of its own if it has more terms, or if it is new and has an older one."""


class PipeState(Struct):
    free: Formula = LONG_AGO
    drained: Formula = LONG_AGO
    began: Formula = LONG_AGO
    """When its last instruction started, for the unit flag."""
    not_before: Formula = LONG_AGO
    """What its next instruction must not end before, under the unit flag."""
    starts: tuple[Formula, ...] = ()
    """Of the last ops issued to it, from the first that may still be in the queue."""


class State(Struct, eq=False):
    scalar: Formula
    pipes: dict[int, PipeState]
    flags: dict[int, tuple[Formula, ...]]
    """The sets that no wait has taken."""
    landed: dict[int, Variable]
    """When each port's last transfer landed."""
    variables: list[Variable]
    """All that the formulas use, oldest first."""
    chunks: int = 0

    def formulas(self) -> list[Formula]:
        formulas = [self.scalar]
        for pipe in self.pipes.values():
            formulas += pipe.free, pipe.drained, pipe.began, pipe.not_before, *pipe.starts
        for sets in self.flags.values():
            formulas += sets
        return formulas


class Settled(NamedTuple):
    state: State
    named: list[Variable]
    """The variables that were made to keep its formulas short."""
    key: Hashable
    """Equal for states that are the same but for the names of their variables."""


class _Simplifier:
    def __init__(self, state: State, before: State) -> None:
        self.named: list[Variable] = []
        self._chunk = before.chunks
        self._known = set(state.variables)
        self._unmoved = set(before.formulas())
        self._renamed: dict[int, tuple[Terms, float]] = {}
        """By the id of terms that have been given a variable: its terms, and the offset that it stands for."""
        self.scalar = self._name(state.scalar, MAX_CLOCK_TERMS, 0)
        # Every later op is issued after Scalar's clock, so whatever Scalar has surely passed is forgotten.
        self._passed = leads_of(self.scalar, 0.0, self._known)

    def clock(self, formula: Formula) -> Formula:
        if formula in self._unmoved or id(formula.terms) in self._renamed or not self._forget(formula).terms:
            return formula
        named = self._name(formula, MAX_CLOCK_TERMS, 0)
        self._passed = leads_of(self.scalar, 0.0, self._known)
        return named

    def simplest(self, formula: Formula) -> Formula:
        if renamed := self._renamed.get(id(formula.terms)):
            return self._forget(Formula(renamed[0], formula.offset - renamed[1], formula))
        left = self._forget(formula)
        return left if formula in self._unmoved else self._name(left, MAX_TERMS, OLDEST_CHUNKS)

    def _forget(self, formula: Formula) -> Formula:
        offset, passed = formula.offset, self._passed
        for variable, cycles in formula.terms:
            if cycles + offset <= passed.get(variable, NEVER):
                terms = [(each, own) for each, own in formula.terms if own + offset > passed.get(each, NEVER)]
                return Formula(tuple(terms), offset, formula) if terms else LONG_AGO
        return formula

    def _name(self, formula: Formula, most_terms: int, oldest: int) -> Formula:
        if len(formula.terms) <= most_terms:
            for variable, _ in formula.terms:
                if variable.chunk < self._chunk - oldest:
                    break
            else:
                return formula
        if len(formula.terms) == 1:
            return Formula(self._variable_for(formula))
        # All the formulas that only add cycles to the same one share its variable.
        shared = origin(formula)
        terms = self._variable_for(shared)
        self._renamed[id(formula.terms)] = terms, shared.offset
        return Formula(terms, formula.offset - shared.offset, formula)

    def _variable_for(self, formula: Formula) -> Terms:
        variable = Variable(leads_of(formula, 0.0, self._known), self._chunk, formula)
        for other in self.named:
            _compare(variable, other)
            _compare(other, variable)
        variable.leads[variable] = 0.0
        self.named.append(variable)
        self._known.add(variable)
        return ((variable, 0.0),)


def _compare(variable: Variable, other: Variable) -> None:
    """Note by how much one named formula is sure to follow another, if it is."""
    assert other.formula
    lead = min([variable.leads.get(each, NEVER) - cycles for each, cycles in other.formula.terms])
    if lead >= other.formula.offset:
        variable.leads[other] = lead - other.formula.offset


def settle(state: State, before: State) -> Settled:
    """`state.variables` must hold those of `before` and of the chunk between them."""
    simplifier = _Simplifier(state, before)
    simplest, pipes = simplifier.simplest, {}
    clocks = {
        number: (simplifier.clock(each.drained), simplifier.clock(each.free)) for number, each in state.pipes.items()
    }
    for number, pipe in sorted(state.pipes.items()):
        drained, free, not_before = map(simplest, (*clocks[number], pipe.not_before))
        if free.terms or drained.terms or not_before.terms:
            starts = tuple([each for each in map(simplest, pipe.starts) if each.terms])
            pipes[number] = PipeState(free, drained, simplest(pipe.began), not_before, starts)
    flags = {flag: tuple(map(simplest, sets)) for flag, sets in sorted(state.flags.items()) if sets}
    settled = State(simplifier.scalar, pipes, flags, {}, [], state.chunks)

    formulas = settled.formulas()
    used = {variable for formula in formulas for variable, _ in formula.terms}
    settled.variables = [variable for variable in (*state.variables, *simplifier.named) if variable in used]
    settled.landed = {port: variable for port, variable in sorted(state.landed.items()) if variable in used}
    rank = {variable: index for index, variable in enumerate(settled.variables)}
    key = (
        tuple([(number, len(pipe.starts)) for number, pipe in pipes.items()]),
        tuple([(flag, len(sets)) for flag, sets in flags.items()]),
        tuple([(port, rank[variable]) for port, variable in settled.landed.items()]),
        frozenset(
            [(at, rank[each], cycles + one.offset) for at, one in enumerate(formulas) for each, cycles in one.terms]
        ),
        tuple([tuple(map(variable.leads.get, rank)) for variable in rank]),
    )
    return Settled(settled, simplifier.named, key)
