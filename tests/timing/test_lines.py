"""The quick ways of cutting tensors into groups of lines, against the general ones."""

from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import ascend_sim as sim
from ascend_sim.hardware.dtypes import UINT8
from ascend_sim.isa.program import Allocation
from ascend_sim.timing import lines
from ascend_sim.timing.lines import _cut_runs, _cut_tensor
from strategies import seeded


@seeded(200)
@given(
    st.sets(st.tuples(st.integers(0, 5000), st.integers(1, 1500)), min_size=1),
    st.sampled_from([32, 512]),
    st.booleans(),
)
def test_single_runs_are_cut_as_any_regions_are(spans, line, warm):
    def cut(way):
        regions = {(1024 + offset, 1, length, length): [] for offset, length in sorted(spans)}
        held = way(Allocation("x", 1024, 6500, UINT8, warm), regions, line)
        return [[group.as_cached() for group in groups] for groups in (held, *regions.values())]

    assert cut(_cut_runs) == cut(_cut_tensor)


@seeded(100)
@given(st.sets(st.tuples(st.integers(0, 600), st.integers(1, 5), st.integers(1, 100)), min_size=1), st.integers(0, 4))
def test_a_region_gets_the_lines_that_its_bytes_lie_in(spans, narrower):
    width, line = 100, 16
    regions = {(1024 + offset, runs, length, width): [] for offset, runs, length in spans}
    regions |= {(1024, 2, 8, width): [], (1030, 3, 8, width - narrower): []}
    _cut_tensor(Allocation("x", 1024, 2000, UINT8), regions, line)

    def offsets(address, runs, length, pitch):
        return [address - 1024 + run * pitch + byte for run in range(runs) for byte in range(length)]

    for region, groups in regions.items():
        touched = {(at // width, at % width // line) for at in offsets(*region)}
        held = [group.as_cached() for group in groups]
        assert {at for each in held for at in offsets(each.address, each.runs, each.length, each.pitch)} == {
            at for at in range(2000) if (at // width, at % width // line) in touched
        }


@pytest.mark.parametrize("seed", range(6))
def test_lines_that_a_step_does_not_touch_are_as_if_cut_again(seed, monkeypatch):
    rng = Random(seed)

    def step():
        rows, columns = rng.choice([1, 2, 40]), rng.choice([256, 300, 1000])
        matmul = {"m": rows, "n": columns, "k": rng.choice([130, 256]), "schedule": {"used_core_num": 2}}
        return rng.choice([matmul, matmul, {"op": "gelu", "rows": rows, "columns": columns}])

    def run():
        steps = sim.run(chain).steps
        left = [each.timeline.left_in_l2() for each in steps]
        return [(each.cycles, each.timeline.traffic) for each in steps], [
            [(each.address, each.runs, each.length, each.dirty) for each in some] for some in left
        ]

    chip = {"extends": "A2", "l2_bytes": 1 << 20}
    chain = {"op": "chain", "chip": chip, "cache": rng.choice(["cold", "dirty"]), "steps": [step() for _ in range(8)]}
    quick = run()
    monkeypatch.setattr(lines, "_to_cut_again", lambda program, line: {each.tensor.address for each in program.l2})
    assert quick == run()
