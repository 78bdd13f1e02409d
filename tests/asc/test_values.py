from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ascend_sim import asc
from ascend_sim.asc.lib import host
from ascend_sim.lang.polling import PATIENT_ROUNDS, Polls
from lang.harness import POS, attempt, codes, drain, noise, run


def test_a_launch_input_steers_the_kernel():
    def kernel(dst, sizes):
        dst.set_value(16 * asc.get_block_idx(), sum(range(sizes.get_value(asc.get_block_idx()))))

    dst = np.zeros(48, np.float32)  # a cache line for each block
    run(kernel, dst, np.int64([3, 0, 5]), blocks=3)
    assert list(dst[::16]) == [3, 0, 10]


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
        asc.data_cache_clean_and_invalid(entire_type=asc.CacheLine.SINGLE_CACHE_LINE, dst=data)
        seen += [data(0), data.get_value(offset=1)]

    data = noise(64, np.float32)
    before = data.copy()
    run(kernel, data, seen := [])
    assert list(data) == [7, *(before + before.sum())[1:]]
    assert seen == [before[1], 7, data[1]]


def clean(tensor):
    asc.data_cache_clean_and_invalid(tensor, asc.CacheLine.SINGLE_CACHE_LINE)


@pytest.mark.parametrize("numerics", [True, False])
@pytest.mark.parametrize("writer", [0, 1, 2])
def test_a_core_branches_on_what_another_computed_before_a_barrier(writer, numerics):
    @asc.jit(kernel_type="MIX_AIV_1_0")
    def kernel(data, total, seen):
        local = asc.LocalTensorAuto(data.dtype, 64)
        if asc.get_block_idx() == writer:
            asc.data_copy(local, data, 64)
            asc.reduce_sum(local, local, local, 64)
            asc.data_copy(total, local, 8)
        asc.sync_all()
        seen.append(total.get_value(0))

    with asc.simulate(numerics=numerics):
        result = kernel[3](np.arange(64, dtype=np.float32), np.zeros(8, np.float32), seen := [])
    assert (seen, result.findings) == ([2016] * 3, [])


@pytest.mark.parametrize("writer", [0, 1])
def test_a_read_that_has_not_waited_is_a_race(writer):
    def kernel(board):
        if asc.get_block_idx() == writer:
            board.set_value(0, 5)
            clean(board)
        else:
            board.get_value(0)

    assert set(codes(kernel, np.zeros(8, np.int32), blocks=2)) == {"race"}


_BLOCKS = 3
_STEP = st.tuples(st.integers(0, _BLOCKS - 1), st.integers(-3, 3), st.booleans())


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.lists(_STEP, min_size=_BLOCKS, max_size=_BLOCKS), min_size=1, max_size=4), st.booleans())
def test_blocks_that_steer_by_each_others_rows_agree_with_a_plain_model(phases, through_memory):
    """In a phase each block reads a row, and stores it in its own with an addend that depends on the first element."""

    def kernel(rows, workspace):
        local, counts = asc.LocalTensor(rows.dtype, POS.VECIN, 0, 16), asc.LocalTensor(rows.dtype, POS.VECIN, 64, 32)
        barrier = partial(asc.sync_all, workspace, counts) if through_memory else asc.sync_all
        for phase in phases:
            source, addend, by_copy = phase[asc.get_block_idx()]
            asc.data_copy(local, rows[16 * source :], 16)
            first = local.get_value(0) if by_copy else asc.read_gm_by_pass_dcache(rows[16 * source :])
            barrier()
            asc.adds(local, local, addend if first & 1 else 1, 16)
            drain()
            asc.data_copy(rows[16 * asc.get_block_idx() :], local, 16)
            barrier()

    expected = noise((_BLOCKS, 16), np.int32)
    run(kernel, rows := expected.copy(), np.zeros(32, np.int32), blocks=_BLOCKS, kernel_type="MIX_AIV_1_0")
    for phase in phases:
        expected = np.array([expected[row] + (addend if expected[row, 0] & 1 else 1) for row, addend, _ in phase])
    assert (rows == expected).all()


def test_a_read_behind_a_wait_that_nothing_meets_is_a_deadlock():
    def kernel(board):
        if asc.get_block_idx():
            asc.sync_all()
            board.get_value(0)

    assert codes(kernel, np.zeros(8, np.int32), blocks=2, kernel_type="MIX_AIV_1_0") == ["deadlock"]


@pytest.mark.parametrize("chip", ["A2", "950"])
def test_dumps_show_the_cubes_product_in_l0c_and_on_a_vector_core(chip, capsys):
    def kernel(a, c):
        if asc.ascend_is_aic():
            l1, l0a, l0b = (asc.LocalTensor(a.dtype, position, 0, 256) for position in (POS.A1, POS.A2, POS.B2))
            l0c = asc.LocalTensor(c.dtype, POS.CO1, 0, 256)
            asc.data_copy(l1, a, 256)
            drain()
            for l0 in l0a, l0b:
                asc.load_data(l0, l1, asc.LoadData2DParams(0, 1, 1))
            drain()
            asc.mmad(l0c, l0a, l0b, asc.MmadParams(16, 16, 16))
            asc.dump_tensor(l0c, 1, 256)
            asc.fixpipe(c, l0c, asc.FixpipeParamsV220(16, 16, 16, 16))
            asc.cross_core_set_flag(0, 2, asc.PipeID.PIPE_FIX)
        else:
            asc.cross_core_wait_flag(0)
            asc.data_copy(local := asc.LocalTensor(c.dtype, POS.VECIN, 0, 256), c, 256)
            asc.dump_acc_chk_point(local, 2, 16, 4)
            asc.printf("%.1f of %d%%, %x\n", local.get_value(1), 3, -1)

    a = noise((16, 16), np.float16)
    product = (a.astype(np.float32) @ a.T).ravel()
    result = run(kernel, a, np.zeros(256, np.float32), chip=chip, kernel_type="MIX_AIC_1_1")
    dumps = [(each.desc, each.core, each.position, list(each.values)) for each in result.dumps]
    assert dumps == [(1, "cube 0", "L0C", list(product)), (2, "vector 0.0", "UB", list(product[16:20]))]
    assert capsys.readouterr().out.endswith(f"{product[16:20].tolist()}\n{product[1]} of 3%, ffffffff\n")


def test_a_vector_core_reads_what_its_matmul_made():
    def kernel(a, c, workspace, tiling, seen):
        kinds = [asc.adv.MatmulType(POS.GM, asc.CubeFormat.ND, each.dtype) for each in (a, a, c)]
        asc.adv.register_matmul(asc.TPipe(), workspace, matmul := asc.adv.Matmul(*kinds), tiling)
        matmul.set_tensor_a(a)
        matmul.set_tensor_b(a)
        matmul.iterate_all(own := c + 1024 * asc.get_block_idx())
        seen.append(own.get_value(33))
        matmul.end()

    tiler = host.MatmulApiTiling(host.get_ascendc_platform())
    for set_type in tiler.set_a_type, tiler.set_b_type:
        set_type(host.TPosition.GM, host.CubeFormat.ND, host.DataType.DT_FLOAT16, False)
    tiler.set_c_type(host.TPosition.GM, host.CubeFormat.ND, host.DataType.DT_FLOAT)
    tiler.set_org_shape(32, 32, 32)
    tiler.set_shape(32, 32, 32)
    tiler.get_tiling(tiling := asc.adv.TCubeTiling())
    a = noise((32, 32), np.float16)
    run(kernel, a, np.zeros(2048, np.float32), np.zeros(1024, np.uint8), tiling, seen := [])
    assert seen == [(a.astype(np.float32) @ a)[1, 1]] * 2


def relay(data, flags, order, polls_by):
    """The cores double the data in `order`, each once the one before it has raised its flag."""
    local, word = asc.LocalTensor(data.dtype, POS.VECIN, 0, 4096), asc.LocalTensor(flags.dtype, POS.VECIN, 16384, 8)

    def raised(flag):
        if polls_by == "scalar":
            clean(flag)
            return flag.get_value(0)
        asc.data_copy(word, flag, 8)
        return word.get_value(0)

    turn = order.index(asc.get_block_idx())
    while turn and not raised(flags[16 * turn - 16 :]):
        pass
    asc.data_copy(local, data, 4096)
    drain()
    asc.adds(local, local, turn, 4096)
    asc.muls(local, local, 2, 4096)
    drain()
    asc.data_copy(data, local, 4096)
    drain()
    flags.set_value(16 * turn, 1)
    clean(flags[16 * turn :])


@pytest.mark.parametrize("polls_by", ["scalar", "copy"])
@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0), (1, 2, 0)])
def test_cores_that_poll_memory_take_their_turns(order, polls_by):
    data = np.ones(4096, np.float32)
    result = run(relay, data, np.zeros(48, np.int32), order, polls_by, blocks=3)
    assert (data == ((1 * 2 + 1) * 2 + 2) * 2).all()
    assert result.cycles > run(relay, data, np.ones(48, np.int32), (0,), polls_by).cycles


@pytest.mark.parametrize(("cleans", "cause"), [(True, "no other core stores"), (False, "through its data cache")])
def test_a_loop_that_polls_forever_is_a_deadlock(monkeypatch, cleans, cause):
    def poll(flag):
        while not flag.get_value(0):
            if cleans:
                clean(flag)

    monkeypatch.setattr("ascend_sim.lang.polling.ENDLESS_ROUNDS", 100)
    (finding,) = attempt(poll, np.zeros(8, np.int32), blocks=2).findings
    assert finding.code == "deadlock" and cause in finding.message


def test_counted_loops_do_not_poll_and_bad_places_are_refused():
    run(lambda data: [data.set_value(i, data.get_value(0)) for i in range(1, 200)], np.zeros(200, np.int32))
    run(lambda data: [clean(data) or data.get_value(0) for _ in range(100)], np.zeros(8, np.int32), blocks=2)
    assert codes(lambda data: data.get_value(8), np.zeros(8, np.int32)) == ["out_of_bounds"]
    assert codes(lambda: asc.LocalTensor(asc.half, POS.A2).get_value(0)) == ["no_path"]


@pytest.mark.parametrize("rounds", [1, 3, 4, 5, 66, 100, 256, 1000])
@pytest.mark.parametrize("reader", [0, 1])
def test_a_counted_loop_races_with_a_store_and_keeps_all_its_rounds(rounds, reader):
    def kernel(flag):
        if asc.get_block_idx() == reader:
            for _ in range(rounds):
                clean(flag)
                flag.get_value(0)
        else:
            flag.set_value(0, 1)
            clean(flag)

    result = attempt(kernel, np.zeros(16, np.int32), blocks=2)
    assert [each.code for each in result.findings] == ["race"]
    assert sum(times for _, times in result.program.census()) > 2 * rounds


@pytest.mark.parametrize("rounds", [2, 3, 4, 5, 66, 300])
def test_a_counted_loop_that_stores_races_too(rounds):
    def kernel(flag, out):
        if asc.get_block_idx():
            flag.set_value(0, 1)
            return clean(flag)
        for _ in range(rounds):
            clean(flag)
            out.set_value(0, flag.get_value(0))

    assert codes(kernel, *np.zeros((2, 16), np.int32), blocks=2) == ["race"]


def test_only_the_first_block_at_a_barrier_of_its_own_making_goes_through_many_rounds():
    def kernel(flags, rounds):
        (own := flags[16 * asc.get_block_idx() :]).set_value(0, 1)
        clean(own)
        while sum(clean(flags[16 * block :]) or flags.get_value(16 * block) for block in range(6)) < 6:
            rounds.append(None)

    run(kernel, np.zeros(96, np.int32), rounds := [], blocks=6)
    assert PATIENT_ROUNDS < len(rounds) < 2 * PATIENT_ROUNDS


@pytest.mark.parametrize("first_reads", [0, 16])
def test_a_short_counted_loop_races_even_if_another_block_counts_long_at_its_line(first_reads):
    def kernel(flags):
        if (block := asc.get_block_idx()) == 2:
            flags.set_value(0, 1)
            return clean(flags)
        flag = flags[0 if block else first_reads :]
        for _ in range(4 if block else 1000):
            clean(flag)
            flag.get_value(0)

    assert codes(kernel, np.zeros(32, np.int32), blocks=3) == ["race"]


@pytest.mark.parametrize("short", [3, 4, 5])
def test_a_short_counted_loop_races_after_a_long_one_at_its_line_has_ended(short):
    def kernel(flags):
        if asc.get_block_idx():
            flags.set_value(0, 1)
            return clean(flags)
        for flag, rounds in (flags[16:], 300), (flags, short):
            for _ in range(rounds):
                clean(flag)
                flag.get_value(0)

    assert codes(kernel, np.zeros(32, np.int32), blocks=2) == ["race"]


class NoLine(set):
    def __contains__(self, line):
        return False


@pytest.mark.parametrize("seed", range(40))
def test_taking_another_blocks_word_that_a_loop_polls_changes_no_finding_or_value(monkeypatch, seed):
    rng = np.random.default_rng(seed)
    blocks = int(rng.integers(2, 5))
    # For each block: the word that it reads, and how often. 0 is until that word is set.
    loops = [(int(rng.integers(blocks + 1)), int(rng.choice([0, 0, 1, 3, 4, 5, 66, 300]))) for _ in range(blocks)]
    loops = [(word % blocks if not rounds else word, rounds) for word, rounds in loops]

    def kernel(flags, seen):
        word, rounds = loops[block := int(asc.get_block_idx())]
        (own := flags[16 * block :]).set_value(0, 1)
        clean(own)
        flag, done = flags[16 * word :], 0
        while True:
            value, done = clean(flag) or flag.get_value(0), done + 1
            if done == rounds or (value and not rounds):
                break
        if not rounds:
            seen.set_value(16 * block, value)

    def outcome():
        found = codes(kernel, np.zeros(96, np.int32), seen := np.zeros(96, np.int32), blocks=blocks)
        return set(found), seen.tolist()

    quick = outcome()
    monkeypatch.setattr(Polls, "patient", property(lambda _: NoLine(), lambda *_: None), raising=False)
    assert quick == outcome()


def test_a_poll_that_stores_is_timed_with_few_rounds():
    def kernel(flag, out):
        if asc.get_block_idx():
            flag.set_value(0, 1)
            return clean(flag)
        while clean(flag) or not flag.get_value(0):
            out.set_value(0, 5)

    assert run(kernel, *np.zeros((2, 16), np.int32), blocks=2).program.length < 40


@pytest.mark.parametrize(("rounds", "found"), [(900, []), (10**9, ["deadlock"])])
def test_a_loop_that_counts_gets_longer_before_it_is_a_deadlock(monkeypatch, rounds, found):
    def kernel(data):
        data.set_value(1, sum(data.get_value(0) for _ in range(rounds)))

    monkeypatch.setattr("ascend_sim.lang.polling.ENDLESS_ROUNDS", 100)
    assert codes(kernel, data := np.full(8, 3, np.int32)) == found
    assert found or data[1] == 3 * rounds


@pytest.mark.parametrize(("tries", "entries"), [(1000, 1), (10**6, 5)])
def test_a_poll_may_have_a_bound_and_be_entered_again(monkeypatch, tries, entries):
    def kernel(flag, seen):
        if asc.get_block_idx():
            flag.set_value(0, 7)
            return clean(flag)
        for _ in range(entries):
            for _ in range(tries):
                clean(flag)
                if value := flag.get_value(0):
                    break
        seen.append(value)

    monkeypatch.setattr("ascend_sim.lang.polling.ENDLESS_ROUNDS", 2000)
    run(kernel, np.zeros(16, np.int32), seen := [], blocks=2)
    assert seen[-1] == 7


def test_scalar_has_to_wait_for_the_copy_that_it_reads():
    def kernel(data, waits):
        local = asc.LocalTensor(data.dtype, POS.VECIN, 0, 8)
        asc.data_copy(local, data, 8)
        if waits:
            asc.set_flag(asc.HardEvent.MTE2_S)
            asc.wait_flag(asc.HardEvent.MTE2_S)
        local.get_value(0)

    assert [codes(kernel, np.zeros(8, np.int32), waits, auto_sync=False) for waits in (False, True)] == [["race"], []]
