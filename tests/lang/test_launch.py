"""What a front end builds on: the driver, call chains, and bodies that are recorded once."""

import linecache
import pickle
import traceback

import msgspec
import numpy as np
import pytest

from ascend_sim import SimError, asc
from ascend_sim.hardware.catalog import load_chip
from ascend_sim.hardware.dtypes import FLOAT32
from ascend_sim.isa.location import SourceLine, as_chain, call_chain
from ascend_sim.lang import blocks, copies, launch, vector
from ascend_sim.lang.automatic import automatic_tensor
from ascend_sim.lang.recorder import active, where
from ascend_sim.lang.tensors import GlobalTensor
from lang.harness import POS, attempt, codes, run

EVENT = asc.HardEvent


def in_main(*lines):
    """A chain as a C++ front end would give it, through a library's header into main.cpp."""
    chain = [SourceLine("copy.hpp", 88), *(SourceLine("main.cpp", line) for line in lines)]
    return call_chain(chain, is_users=lambda file: file == "main.cpp")


def launch_without_asc(array, insert_sync):
    def bind(recorder, memory):
        address = recorder.allocate("x", FLOAT32, array.size)
        memory.bind(address, array)

        def body():
            core, mine = active(), GlobalTensor(address, FLOAT32)[blocks.get_block_idx() * 64 :]
            core.location = in_main(10, 50)
            local = automatic_tensor("a site", FLOAT32, 64)
            copies.data_copy(local, mine, 64)
            core.location = in_main(11, 50)
            vector.adds(local, local, blocks.get_block_idx(), 64)
            core.location = in_main(12, 50)
            copies.data_copy(mine, local, 64)

        return body

    settings = launch.LaunchSettings(load_chip("A2"))
    recording = launch.record(bind, len(array), settings, launch.KernelType.AIV_ONLY, insert_sync)
    return launch.run("add_index", recording, settings)


def test_another_front_end_launches_in_waves_with_inserted_flags():
    array = np.zeros((100, 64), np.float32)
    result = launch_without_asc(array, insert_sync=None)
    assert not result.findings and len(result.program.cores) == 48
    assert (array == np.arange(100)[:, None]).all()
    with pytest.raises(SimError, match="from 1 to 65,535"):
        launch_without_asc(array[:0], None)


def test_a_finding_names_the_users_line_and_its_callers_and_not_the_librarys():
    race = launch_without_asc(np.zeros((1, 64), np.float32), insert_sync=False).findings[0]
    shown = msgspec.json.decode(msgspec.json.encode(race))
    assert (shown["file"], shown["line"], shown["callers"]) == ("main.cpp", 11, [{"file": "main.cpp", "line": 50}])
    assert "main.cpp:10 (round 0, inside copy.hpp:88, called from main.cpp:50)" in race.message


def test_chains_are_equal_only_with_equal_callers_and_survive_pickling():
    assert in_main(10, 50) == pickle.loads(pickle.dumps(in_main(10, 50))) != in_main(10, 51)


def marks(finding):
    """The comments that end a finding's line and its callers'."""
    return [linecache.getline(each.file, each.line).split("# ")[-1].strip() for each in (finding, *finding.callers)]


@pytest.mark.parametrize("wrap", [lambda function: function, asc.jit, asc.template])
@pytest.mark.parametrize("code", ["misaligned", "uninitialized"])
def test_callers_run_outwards_through_helpers_and_templates(wrap, code):
    @wrap
    def inner(tensor):
        asc.relu(tensor, tensor, 8)  # inner

    def outer(tensor):
        inner(tensor)  # outer

    def kernel():
        tensor = asc.LocalTensor(asc.float32, POS.VECIN, 4 if code == "misaligned" else 0, 8)
        outer(tensor)  # kernel
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        tensor.get_value(0)

    (finding,) = attempt(kernel).findings
    assert (finding.code, marks(finding)) == (code, ["inner", "outer", "kernel"])


def test_remembered_frames_give_the_chains_that_a_walk_of_the_stack_does():
    def check():
        chain, stack = as_chain(where()), traceback.extract_stack()
        top = max(index for index, each in enumerate(stack) if each.name == "kernel")
        assert [each.line for each in chain.callers] == [each.lineno for each in reversed(stack[top:-1])]

    def endless():
        while True:
            where()
            check()
            yield

    def descend(depth, choices, generator):
        for _ in range(3):
            choice = choices.integers(5)
            if choice == 0:
                check()
            elif choice == 1:
                next(generator)
            elif choice == 2:
                where()
                next(generator)
            elif (depth and choice == 3) or depth:
                descend(depth - 1, choices, generator)

    def kernel():
        choices, generator = np.random.default_rng(0), endless()
        for _ in range(30):
            descend(4, choices, generator)

    run(kernel)


def test_event_ids_and_tags_are_part_of_a_templates_state():
    @asc.template
    def take_an_id(tensor):
        number = asc.get_tpipe_ptr().alloc_event_id(EVENT.MTE2_V)
        tensor.set_user_tag(number)
        asc.set_flag(EVENT.MTE2_V, number)

    def kernel():
        tensor = asc.LocalTensor()
        for _ in range(3):
            take_an_id(tensor)
        assert asc.get_tpipe_ptr().fetch_event_id(EVENT.MTE2_V) == 3 and tensor.get_user_tag() == 2
        for number in range(3):
            asc.wait_flag(EVENT.MTE2_V, number)

    def leaking():
        for _ in asc.repeat(2):
            asc.get_tpipe_ptr().alloc_event_id(EVENT.MTE2_V)

    run(kernel, blocks=2)
    assert codes(leaking) == ["invalid_loop"]


def test_what_numerics_find_names_the_callers_and_is_one_finding_a_line():
    def overflow(tensor):
        asc.muls(tensor, tensor, 60000, 16)

    def kernel():
        tensor = asc.LocalTensor(asc.half, POS.VECIN, 0, 16)
        asc.duplicate(tensor, 2, 16)
        overflow(tensor)  # first
        overflow(tensor)

    (note,) = attempt(kernel, chip="310P").findings
    assert note.message.startswith("32 elements") and "muls" in linecache.getline(note.file, note.line)
    assert [linecache.getline(each.file, each.line).split("# ")[-1] for each in note.callers] == ["first\n"]
