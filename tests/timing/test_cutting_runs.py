"""The quick cut of a tensor into groups of lines, against the general one."""

from hypothesis import given
from hypothesis import strategies as st

from ascend_sim.hardware.dtypes import UINT8
from ascend_sim.isa.program import Allocation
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
