"""Times as formulas: the latest of a few variables, each plus some cycles."""

from collections.abc import Container, Iterator

from msgspec import Struct

from ascend_sim.timing.lowering import Op
from ascend_sim.timing.records import FOREVER

NEVER = -FOREVER


class Variable(Struct, eq=False):
    leads: "dict[Variable, float]"
    """Cycles by which it is sure to follow other variables, and itself by 0."""
    chunk: int
    """How many chunks came before its own."""
    formula: "Formula | None" = None
    """Its value; for the end of a transfer, that transfer's start."""
    op: Op | None = None
    """The transfer that it ends, or the cross-core set or wait whose flag arrives then."""

    @property
    def is_landing(self) -> bool:
        """It says when a transfer's data is there. The variable before it says when the transfer's pipe is free."""
        return self.formula is None and self.op is not None and self.op.shape is not None


Terms = tuple[tuple[Variable, float], ...]


class Formula(Struct, frozen=True, eq=False):
    """The latest of the terms, plus `offset`. The other fields say how it came about, for the critical path."""

    terms: Terms
    offset: float = 0.0
    earlier: "Formula | None" = None
    limit: int | None = None
    """If set, it is `earlier` plus cycles that are charged to this."""
    rival: "Formula | None" = None
    """If set, it is the later of `earlier` and this. With neither, it is `earlier` written in other terms."""


LONG_AGO = Formula(())
"""A time that can no longer hold anything up."""


def time_at(variable: Variable) -> Formula:
    return Formula(((variable, 0.0),))


def plus(formula: Formula, cycles: float, limit: int) -> Formula:
    return Formula(formula.terms, formula.offset + cycles, formula, limit) if cycles and formula.terms else formula


def later(first: Formula, second: Formula) -> Formula:
    """Terms that another is sure to reach are left out."""
    terms, shift = first.terms, second.offset - first.offset
    if terms is second.terms:
        return second if shift > 0 else first
    ahead = []
    for variable, cycles in second.terms:
        cycles += shift
        for other, its_cycles in terms:
            if other.leads.get(variable, NEVER) + its_cycles >= cycles:
                break
        else:
            ahead.append((variable, cycles))
    if not ahead:
        return first
    kept = []
    for term in terms:
        variable, cycles = term
        for other, its_cycles in ahead:
            if other.leads.get(variable, NEVER) + its_cycles >= cycles:
                break
        else:
            kept.append(term)
    if not kept and len(ahead) == len(second.terms):
        return second
    return Formula((*kept, *ahead), first.offset, first, None, second)


def leads_of(formula: Formula, cycles: float, among: Container[Variable]) -> dict[Variable, float]:
    """By how much `formula` plus `cycles` is sure to follow each variable.

    Negative leads are dropped: they rarely decide anything, and would keep states from recurring.
    """
    leads: dict[Variable, float] = {}
    for variable, own in formula.terms:
        own += formula.offset + cycles
        for other, lead in variable.leads.items():
            if (lead := lead + own) >= leads.get(other, 0.0) and other in among:
                leads[other] = lead
    return leads


def origin(formula: Formula) -> Formula:
    """The formula that this one only adds cycles to."""
    while formula.limit is not None and formula.earlier:
        formula = formula.earlier
    return formula


def _cycles_after(formula: Formula, variable: Variable) -> float:
    return next((cycles + formula.offset for each, cycles in formula.terms if each is variable), NEVER)


def stretches(formula: Formula, variable: Variable) -> Iterator[tuple[int, float]]:
    """Backwards from a formula to the variable of one of its terms: each limit on the way, and its cycles."""
    while formula is not variable.formula and (earlier := formula.earlier):
        if formula.limit is not None:
            yield formula.limit, formula.offset - earlier.offset
        elif formula.rival and _cycles_after(formula.rival, variable) > _cycles_after(earlier, variable):
            earlier = formula.rival
        formula = earlier
