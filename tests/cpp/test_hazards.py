"""Faults of a C++ program are found, and named at their lines."""

import linecache
from pathlib import Path

import pytest

from ascend_sim import asc
from ascend_sim.cpp.program import LoadedProgram
from ascend_sim.cpp.sources import Sources

SOURCE = Path(__file__).parent / "programs" / "hazards.asc"


@pytest.fixture(scope="module")
def launches():
    with asc.simulate("A2") as simulation:
        assert LoadedProgram(Sources.checked([SOURCE], (), {}), simulation.chip).run_main() == 0
    return [result.findings for result in simulation.results]


def marked(findings):
    return [
        (each.severity, each.code, linecache.getline(each.file, each.line).split("// ")[1].strip()) for each in findings
    ]


def test_fresh_device_memory_is_not_zero(launches):
    assert marked(launches[0]) == [
        ("warning", "uninitialized", "loads fresh memory"),
        ("warning", "uninitialized", "adds to fresh memory"),
    ]
    assert launches[1] == []


def test_stores_through_a_pointer_go_through_scalars_cache(launches):
    assert marked(launches[2]) == [("error", "race", "shares a line")]
    assert launches[3] == []


def test_a_flag_that_one_late_round_lacks(launches):
    assert marked(launches[4]) == [("error", "race", "refills too early")]
    assert "(round 901" in launches[4][0].message
    assert "SetFlag of MTE3_MTE2" in launches[4][0].message
    assert launches[5] == []


def test_a_fault_of_a_librarys_kernel_is_named_at_the_line_that_ran_it(launches):
    assert marked(launches[6]) == [("error", "race", "calls a library")]
    assert "racing.h:8" in launches[6][0].message


def test_memory_from_a_helper_is_named_after_the_kernels_parameter(launches):
    (finding,) = launches[7]
    assert "of to, which has 128,000" in finding.message


def test_the_host_has_to_wait_before_it_copies_what_a_kernel_writes(launches):
    assert marked(launches[8]) == [("warning", "host_race", "does not wait")]
    assert launches[9:] == [[], [], []]
