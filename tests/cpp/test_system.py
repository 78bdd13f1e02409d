"""Synchronisation, printing and the system calls, from C++."""

from pathlib import Path

import numpy as np
import pytest

import ascend_sim as sim
from ascend_sim import asc

SOURCE = Path(__file__).parent / "programs" / "system.asc"
WAYS = (
    "SyncAll",
    "soft SyncAll",
    "ffts",
    "IBSet",
    "GroupBarrier",
    "polling a pointer",
    "polling a tensor",
    "WaitPreBlock",
)


@pytest.fixture(scope="module")
def kernels():
    with asc.simulate("A2"):
        yield sim.load_kernels(SOURCE)


@pytest.mark.parametrize("way", WAYS)
def test_blocks_take_their_turns(kernels, way):
    digits = np.zeros(8, np.int32)
    assert kernels.in_turn[4](digits, np.zeros(1024, np.int32), WAYS.index(way)).findings == []
    assert digits[0] == (1234 if way == "WaitPreBlock" else 4321)


def test_fills_dumps_and_prints(kernels, capsys):
    result = kernels.fill_and_show[1](out := np.zeros(20, np.int32), 19)
    assert (result.findings, list(out)) == ([], [7] * 3 + [0] * 5 + [-2] * 11 + [0])
    assert result.dumps[0].values.tolist() == [[7, 7], [7, 0]]
    assert capsys.readouterr().out.endswith("plain\nfound -2 1.5 1\n")


def test_a_failed_assertion_is_a_finding_at_its_line(kernels):
    (finding,) = kernels.fill_and_show[1](np.zeros(200, np.int32), 200).findings
    assert (finding.code, finding.message) == ("assertion", "size < 100 is false on vector 0.0: 200 is too many")
    assert "ascendc_assert" in SOURCE.read_text().splitlines()[finding.line - 1]


def test_the_950s_atomics_and_mutexes():
    words, rows = np.zeros(2, np.uint32), np.zeros((3, 8), np.int32)
    with asc.simulate("950"):
        assert sim.load_kernels(SOURCE).count[3](words, rows).findings == []
    assert (list(words), sorted(rows[:, 0])) == ([6, 3], [0, 2, 4])


def test_a_pool_of_the_kernels_own_places_its_buffers(kernels):
    assert kernels.own_pool[1](addresses := np.zeros(2, np.int32), 64).findings == []
    assert list(addresses) == [1024 + 32, 1024 + 128]
    assert [each.code for each in kernels.own_pool[1](addresses, 256).findings] == ["overflow"]


def test_the_compilers_atomic_modes(kernels):
    assert kernels.keep_larger[1](out := np.arange(16, dtype=np.int32)).findings == []
    assert list(out) == [3, 3, 3, 3, 4, 5, 6, 7] + [3] * 8
