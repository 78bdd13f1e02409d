"""A core's clocks, queues and flags between two chunks, put in a form in which they recur."""

from collections.abc import Callable, Hashable

from msgspec import Struct

from ascend_sim.timing.replay.formulas import LONG_AGO, NEVER, Formula, Terms, Variable, leads_of, origin

MOST_TERMS = 4
OLDEST_CHUNKS = 2
"""A formula with more terms, or one that still moves with a variable older than this, gets a variable of its own."""


class PipeState(Struct):
    free: Formula = LONG_AGO
    drained: Formula = LONG_AGO
    began: Formula = LONG_AGO
    """When its last instruction started, for the unit flag."""
    not_before: Formula = LONG_AGO
    """What its next instruction must not end before, under the unit flag."""
    starts: tuple[Formula, ...] = ()
    """Of the last ops issued to it, from the first that may still be in the queue."""


class CoreState(Struct, eq=False):
    scalar: Formula
    pipes: dict[int, PipeState]
    flags: dict[int, tuple[Formula, ...]]
    """The sets that no wait has taken."""
    landed: dict[int, Variable]
    """When each port's last transfer landed."""
    variables: list[Variable]
    """All that the formulas use, oldest first."""
    chunks: int = 0

    def rewritten(self, rewrite: Callable[[Formula], Formula]) -> "CoreState":
        pipes = {
            number: PipeState(
                rewrite(pipe.free),
                rewrite(pipe.drained),
                rewrite(pipe.began),
                rewrite(pipe.not_before),
                tuple([new for each in pipe.starts if (new := rewrite(each)).terms]),
            )
            for number, pipe in self.pipes.items()
        }
        flags = {flag: tuple(map(rewrite, sets)) for flag, sets in self.flags.items()}
        return CoreState(self.scalar, pipes, flags, self.landed, self.variables, self.chunks)


class _Namer:
    """Gives variables to formulas. All that only add cycles to the same formula share one."""

    def __init__(self, state: CoreState, before: CoreState) -> None:
        self.new: list[Variable] = []
        self.by_terms: dict[int, tuple[Terms, float]] = {}
        self._chunk = before.chunks
        self._known = set(state.variables)

    def variable_for(self, formula: Formula) -> Terms:
        variable = Variable(leads_of(formula, 0.0, self._known), self._chunk, formula)
        for other in self.new:
            self._compare(variable, other)
            self._compare(other, variable)
        variable.leads[variable] = 0.0
        self.new.append(variable)
        return ((variable, 0.0),)

    @staticmethod
    def _compare(variable: Variable, other: Variable) -> None:
        assert other.formula
        lead = min([variable.leads.get(each, NEVER) - cycles for each, cycles in other.formula.terms])
        if lead >= other.formula.offset:
            variable.leads[other] = lead - other.formula.offset

    def name(self, formula: Formula, most_terms: int, oldest: int) -> Formula:
        terms = formula.terms
        if id(terms) not in self.by_terms and terms:
            too_old = min([variable.chunk for variable, _ in terms]) < self._chunk - oldest
            if len(terms) == 1 and too_old:
                return Formula(self.variable_for(formula))
            if len(terms) > most_terms or too_old:
                shared = origin(formula)
                self.by_terms[id(terms)] = self.variable_for(shared), shared.offset
        return self.renamed(formula)

    def renamed(self, formula: Formula) -> Formula:
        if named := self.by_terms.get(id(formula.terms)):
            return Formula(named[0], formula.offset - named[1], formula)
        return formula


def settle(state: CoreState, before: CoreState) -> tuple[CoreState, list[Variable], Hashable]:
    """The state in its simplest form, the variables that were made for that, and a key that equal states share.

    `state.variables` must hold those of `before` and of the chunk between them.
    """
    # Every later op is issued after Scalar's clock, so whatever Scalar has surely passed is forgotten.
    passed = leads_of(state.scalar, 0.0, set(state.variables))

    def forget(formula: Formula) -> Formula:
        offset = formula.offset
        terms = [term for term in formula.terms if term[1] + offset > passed.get(term[0], NEVER)]
        if len(terms) == len(formula.terms):
            return formula
        return Formula(tuple(terms), offset, formula) if terms else LONG_AGO

    def matters(formula: Formula) -> bool:
        return any(cycles + formula.offset > passed.get(variable, NEVER) for variable, cycles in formula.terms)

    namer = _Namer(state, before)
    state.scalar = namer.name(state.scalar, 1, 0)
    for number, pipe in state.pipes.items():
        was = before.pipes.get(number) or PipeState()
        if pipe.drained is not was.drained and matters(pipe.drained):
            pipe.drained = namer.name(pipe.drained, 1, 0)
        if pipe.free is not was.free and matters(pipe.free):
            pipe.free = namer.name(pipe.free, 1, 0)
    passed = leads_of(state.scalar, 0.0, {*state.variables, *namer.new})
    unmoved = {each for pipe in before.pipes.values() for each in (*pipe.starts, pipe.free, pipe.drained, pipe.began)}
    unmoved.update(each for sets in before.flags.values() for each in sets)

    def simplest(formula: Formula) -> Formula:
        left = forget(namer.renamed(formula))
        return left if formula in unmoved else namer.name(left, MOST_TERMS, OLDEST_CHUNKS)

    settled = state.rewritten(simplest)
    return settled, namer.new, _key(settled, [*state.variables, *namer.new])


def _key(state: CoreState, candidates: list[Variable]) -> Hashable:
    """Also cuts `state.variables` down to those in use."""
    state.pipes = {
        number: pipe
        for number, pipe in sorted(state.pipes.items())
        if pipe.free.terms or pipe.drained.terms or pipe.not_before.terms
    }
    state.flags = {flag: sets for flag, sets in sorted(state.flags.items()) if sets}
    formulas = [state.scalar]
    for pipe in state.pipes.values():
        formulas += pipe.free, pipe.drained, pipe.began, pipe.not_before, *pipe.starts
    for sets in state.flags.values():
        formulas += sets
    used = {variable for formula in formulas for variable, _ in formula.terms}
    state.variables = [variable for variable in candidates if variable in used]
    rank = {variable: index for index, variable in enumerate(state.variables)}
    state.landed = {port: variable for port, variable in sorted(state.landed.items()) if variable in used}
    return (
        tuple([(number, len(pipe.starts)) for number, pipe in state.pipes.items()]),
        tuple([(flag, len(sets)) for flag, sets in state.flags.items()]),
        tuple([(port, rank[variable]) for port, variable in state.landed.items()]),
        tuple([frozenset([(rank[each], cycles + one.offset) for each, cycles in one.terms]) for one in formulas]),
        tuple([variable.leads.get(other) for variable in rank for other in rank]),
    )
