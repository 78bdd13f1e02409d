"""Launches on one device share its addresses and its L2."""

import pytest

from ascend_sim.hardware.catalog import load_chip
from ascend_sim.hardware.dtypes import FLOAT32
from ascend_sim.hardware.units import Space
from ascend_sim.lang import launch
from ascend_sim.lang.matrices import move
from ascend_sim.lang.tensors import GlobalTensor, LocalTensor
from ascend_sim.operators.registry import parse_scenario
from ascend_sim.operators.run import run_scenario
from ascend_sim.runner.device import Device

ROWS, COLS = 64, 512
SIZE = 4 * ROWS * COLS


def copy(device, tensor, writes=False, rows=ROWS, cols=COLS, pitch=COLS):
    """Launch a kernel that reads or writes part of a tensor. Return its traffic."""

    def bind(recorder, _):
        remote = GlobalTensor(recorder.use(tensor), FLOAT32).nd(rows, cols, pitch)
        local = LocalTensor(FLOAT32, Space.UB).nd(rows, cols)
        return lambda: move(remote, local) if writes else move(local, remote)

    settings = launch.LaunchSettings(device.chip, numerics=False, hazards=False)
    return launch.run("copy", launch.record(bind, 1, settings, device=device), settings).timeline.traffic


def device_with(names, l2_bytes=2 * SIZE):
    device = Device(load_chip({"extends": "A2", "l2_bytes": l2_bytes}))
    return device, *(device.allocate(name, FLOAT32, ROWS * COLS) for name in names)


@pytest.mark.parametrize("writes", [False, True])
def test_a_launch_hits_what_the_last_one_touched_in_any_shape(writes):
    device, x = device_with("x")
    copy(device, x, writes, cols=COLS // 2)
    assert copy(device, x, rows=1, cols=ROWS * COLS, pitch=ROWS * COLS).dram_read == SIZE // 2


def test_the_least_recently_used_goes_first_across_launches_and_is_written_back_if_dirty():
    device, x, y, z = device_with("xyz")
    assert copy(device, x, writes=True).dram_bytes == 0
    assert copy(device, y).dram_bytes == SIZE
    third = copy(device, z)
    assert (third.dram_read, third.dram_written) == (SIZE, SIZE)
    assert [copy(device, each).dram_bytes for each in (y, x, y, z)] == [0, SIZE, 0, SIZE]


def test_operators_on_one_device_get_new_addresses_and_meet_each_others_dirty_lines():
    scenario = parse_scenario({"m": 1024, "n": 1024, "k": 64, "chip": {"extends": "A2", "l2_bytes": 6 << 20}})
    device = Device(scenario.chip)
    first, second = (run_scenario(scenario, check=True, device=device) for _ in range(2))
    assert first.cycles == run_scenario(scenario).cycles and second.check.passed
    assert second.program.allocations[0].address > first.program.allocations[-1].address
    assert first.breakdown.dram_written_bytes == 0 and second.breakdown.dram_written_bytes > 2 << 20


def test_the_start_does_not_follow_from_what_is_in_l2():
    device, x = device_with("x")
    copy(device, x)
    scenario = parse_scenario({"m": 16, "n": 16, "k": 16})
    assert run_scenario(scenario, device=device).cycles == run_scenario(scenario).cycles
