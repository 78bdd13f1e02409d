import pytest

import ascend_sim as sim

HEADS = {"op": "batch_matmul", "batch": [1, 2, 1], "m": 16, "n": 16, "k": 32768}


@pytest.mark.parametrize(
    ("changes", "flagged"),
    [
        ({"b": {"pitch": 65535}}, []),
        ({"b": {"pitch": 65536}}, ["b"]),
        ({"b": {"pitch": 65536}, "chip": "350"}, []),
        ({"c": {"pitch": 65536}}, []),
        ({"a": {"pitch": 65536}}, ["a"]),
        ({"a": {"pitch": 65536}, "m": 1}, []),
        (HEADS, []),
        (HEADS | {name: {"layout": "BSNGD"} for name in "abc"}, ["a"]),
    ],
)
def test_an_input_pitch_that_one_copy_cannot_state_is_noted(changes, flagged):
    result = sim.run({"m": 16, "n": 16, "k": 32} | changes)
    notes = [each.message for each in result.findings if each.code == "long_pitch"]
    assert [note[0] for note in notes] == flagged
    assert all("65,536" in note for note in notes) and not result.failed
