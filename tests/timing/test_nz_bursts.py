"""A load of fractals costs the same whether the kernel calls them NZ or copies them as plain bursts."""

from ascend_sim.hardware.catalog import load_chip
from ascend_sim.hardware.dtypes import FLOAT16
from ascend_sim.hardware.units import Pipe, Space
from ascend_sim.isa.instructions import Move
from ascend_sim.lang.tensors import GlobalTensor, LocalTensor
from ascend_sim.timing import costs


def test_plain_bursts_of_whole_fractals_into_l1_cost_what_an_nz_load_does():
    chip, remote, local = load_chip("A2"), GlobalTensor(0, FLOAT16), LocalTensor(FLOAT16, Space.L1)
    as_nz = Move(Pipe.MTE2, local.nz(64, 128), remote.nz(64, 128, 1024), ("", 0))
    as_bursts = Move(Pipe.MTE2, local.nd(8, 64 * 16), remote.nd(8, 64 * 16, 1024 * 16), ("", 0))
    nz, bursts = (costs.transfer_cost(costs.transfer_shape(each, chip, 1), 0, chip) for each in (as_nz, as_bursts))
    assert bursts == nz
