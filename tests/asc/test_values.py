import numpy as np
import pytest

from ascend_sim import asc
from lang.harness import POS, attempt, codes, drain, noise, run


def test_a_launch_input_steers_the_kernel():
    def kernel(dst, sizes):
        dst.set_value(asc.get_block_idx(), sum(range(sizes.get_value(asc.get_block_idx()))))

    dst = np.zeros(3, np.float32)
    run(kernel, dst, np.int64([3, 0, 5]), blocks=3)
    assert list(dst) == [3, 0, 10]


def test_values_that_the_core_computed_and_stored_are_fresh():
    def kernel(data, seen):
        local, total = asc.LocalTensorAuto(data.dtype, 64), asc.LocalTensorAuto(data.dtype, 8)
        seen.append(data.get_value(1))
        asc.data_copy(local, data, 64)
        asc.reduce_sum(total, local, local, 64)
        asc.adds(local, local, total.get_value(0), 64)
        local.set_value(index=0, value=7)
        drain()
        asc.data_copy(data, local, 64)
        drain()
        seen += [data(0), data.get_value(offset=1)]

    data = noise(64, np.float32)
    before = data.copy()
    run(kernel, data, seen := [])
    assert list(data) == [7, *(before + before.sum())[1:]]
    assert seen == [before[1], 7, data[1]]


@pytest.mark.parametrize("numerics", [True, False])
@pytest.mark.parametrize("writer", [0, 1])
def test_another_cores_value_is_refused_rather_than_stale(writer, numerics):
    @asc.jit
    def kernel(board):
        if asc.get_block_idx() == writer:
            board.set_value(0, 5)
        asc.sync_all()
        board.get_value(0)

    with asc.simulate(numerics=numerics):
        (finding,) = kernel[2](np.zeros(8, np.int32)).findings
    assert (finding.code, finding.severity) == ("race", "error")
    assert "get_value" in finding.message


def test_polling_and_bad_places_are_refused(monkeypatch):
    def poll(flag):
        while not flag.get_value(0):
            pass

    monkeypatch.setattr("ascend_sim.lang.values.POLLING_READS", 100)
    assert "polling" in attempt(poll, np.zeros(8, np.int32)).findings[0].message
    run(lambda data: [data.set_value(i, data.get_value(0)) for i in range(1, 200)], np.zeros(200, np.int32))
    assert codes(lambda data: data.get_value(8), np.zeros(8, np.int32)) == ["out_of_bounds"]
    assert codes(lambda: asc.LocalTensor(asc.half, POS.A2).get_value(0)) == ["no_path"]


def test_scalar_has_to_wait_for_the_copy_that_it_reads():
    def kernel(data, waits):
        local = asc.LocalTensor(data.dtype, POS.VECIN, 0, 8)
        asc.data_copy(local, data, 8)
        if waits:
            asc.set_flag(asc.HardEvent.MTE2_S)
            asc.wait_flag(asc.HardEvent.MTE2_S)
        local.get_value(0)

    assert [codes(kernel, np.zeros(8, np.int32), waits, auto_sync=False) for waits in (False, True)] == [["race"], []]


def test_dump_tensor(capsys):
    run(lambda data: asc.dump_tensor(data, 1, 3), np.arange(8, dtype=np.int32))
    assert "[0, 1, 2]" in capsys.readouterr().out
