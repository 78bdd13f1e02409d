import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import ascend_sim as sim
from ascend_sim.errors import SimError
from ascend_sim.isa.instructions import CrossSet, Move, Scope, accesses
from ascend_sim.isa.program import straight_runs
from ascend_sim.operators.matmul import slices
from ascend_sim.operators.matmul.plan import make_plan
from ascend_sim.operators.matmul.scenario import parse_scenario
from strategies import scenarios, seeded


def unrolled(program):
    """Every instruction, with the addresses that its global views come to."""
    return [
        (each, [bases[view.base] for views in accesses(each) for view in views] if isinstance(each, Move) else None)
        for stream in program.streams
        for run, bases in straight_runs(stream.nodes)
        for each in run
    ]


def calls(program):
    return sum(len(stream.nodes) for stream in program.streams)


def test_folded_slices_are_the_instructions_of_slices_recorded_one_by_one(monkeypatch):
    saved = []

    @seeded(40)
    @given(scenarios(ops=("matmul", "batch_matmul", "grouped_matmul")), st.integers(1800, 2400), st.integers(1, 2))
    def check(mapping, k, ways):
        given_keys = {} if mapping["schedule"] == "library" else mapping["schedule"]
        operands = {name: mapping[name] | {"pitch": None} for name in "ab"}
        schedule = {"single_core_m": 128, "single_core_n": 128} | given_keys | {"single_core_k": 128, "split_k": ways}
        try:
            plan = make_plan(parse_scenario(mapping | operands | {"k": k // 64 * 64, "schedule": schedule}))
        except SimError:
            assume(False)
        folded = plan.record()[0]
        with monkeypatch.context() as patch:
            patch.setattr(slices, "_slices_like", lambda block, later: 0)
            plain = plan.record()[0]
        assert unrolled(folded) == unrolled(plain)
        saved.append(calls(plain) - calls(folded))

    check()
    assert sum(count > 0 for count in saved) >= 10


@pytest.mark.parametrize("chip", ["A2", "950"])
def test_each_block_becomes_c_while_the_cube_does_the_next(chip):
    schedule = {"base_m": 32, "base_n": 32, "base_k": 32, "single_core_k": 64, "split_k": 1, "used_core_num": 1}
    result = sim.run({"chip": chip, "m": 150, "n": 120, "k": 200, "c": "float16", "schedule": schedule}, check=True)
    assert result.check.passed and not result.failed
    assert {each.flag.scope for each, _ in result.program.census() if isinstance(each, CrossSet)} == {Scope.GROUP}
