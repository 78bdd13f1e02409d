"""Sorting by falling score.

A *record* is a score with what belongs to it. On the 310P it is a *proposal* of eight elements, whose fifth is the
score. Elsewhere it is a *pair* of eight bytes: the score, and in the last four its index.
"""

from collections.abc import Sequence

from msgspec import Struct

from ascend_sim.hardware.dtypes import BLOCK_BYTES, UINT16, UINT32, DType
from ascend_sim.isa.formulas import PAIR_BYTES, PROPOSAL_FIELDS, PROPOSAL_SCORE
from ascend_sim.isa.view import View
from ascend_sim.lang.call_cache import cached
from ascend_sim.lang.checks import check_range, check_tensor
from ascend_sim.lang.faults import fault
from ascend_sim.lang.matrices import compute
from ascend_sim.lang.recorder import active
from ascend_sim.lang.repeats import MAX_REPEATS
from ascend_sim.lang.results import check_intact, last_of, read_result, result_register
from ascend_sim.lang.tensors import Tensor
from ascend_sim.lang.vector import check_call
from ascend_sim.lang.vector_rules import as_codes, need_vector_unit, vector_barrier

__all__ = [
    "MrgSort4Info", "MrgSortSrcList", "concat", "extract", "get_mrg_sort_result", "get_sort_len", "get_sort_offset",
    "mrg_sort", "mrg_sort4", "proposal_concat", "proposal_extract", "rp_sort16", "sort", "sort32",
]  # fmt: skip

_PAIRS, _PROPOSALS = 32, 16
"""Those of one repeat."""
_WAYS, _LONGEST_LIST = 4, 4095
_INDEX_FIELDS = (5, 1)
"""Where `sort` keeps a proposal's index: its label, and for the high half of a float16 one its y1."""


class MrgSort4Info(Struct):
    """`valid_bit` has a bit for each list. Repeats count only with four equal lists that follow each other."""

    element_lengths: Sequence[int]
    if_exhausted_suspension: bool = False
    valid_bit: int = 15
    repeat_times: int = 1


class MrgSortSrcList:
    """The four lists of a merge. pyasc gives their type first."""

    def __init__(
        self, dtype: DType | Tensor | None = None, src1: Tensor | None = None, src2: Tensor | None = None,
        src3: Tensor | None = None, src4: Tensor | None = None,
    ) -> None:  # fmt: skip
        lists = (dtype, src1, src2, src3) if isinstance(dtype, Tensor) else (src1, src2, src3, src4)
        self.src1, self.src2, self.src3, self.src4 = lists


def _has_proposals() -> bool:
    return "rp_sort16" in active().chip.vector_calls


def _record_elements(dtype: DType, proposals: bool) -> int:
    return PROPOSAL_FIELDS if proposals else PAIR_BYTES // dtype.sizeof()


def _mode(dtype: DType, proposals: bool) -> str:
    return f"{dtype} {'proposals' if proposals else 'pairs'}"


def _records(tensor: Tensor, rows: int, count: int, proposals: bool, pitch: int = 0) -> View:
    """`rows` of `count` records each, `pitch` records apart."""
    fields = _record_elements(tensor.dtype, proposals)
    return as_codes(tensor).nd(rows, count * fields, (pitch or count) * fields)


def _field(records: Tensor, field: int, count: int, stride: int) -> View:
    return as_codes(records)[field:].view(1, count, 0, 1, stride)


def get_sort_len(elem_count: int, dtype: DType | None = None) -> int:
    """The elements of `dtype`, or else of float32, that so many records take."""
    return elem_count * _record_elements(dtype or UINT32, _has_proposals())


def get_sort_offset(elem_offset: int, dtype: DType | None = None) -> int:
    """The element of `dtype`, or else of float32, at which that record starts."""
    return get_sort_len(elem_offset, dtype)


@cached
def sort32(dst: Tensor, src0: Tensor, src1: Tensor, repeat_time: int) -> None:
    """Each repeat makes pairs of 32 scores of `src0` and 32 indices of `src1`, and sorts them."""
    check_call("sort32", (dst, src0))
    check_range("repeat_time", repeat_time, MAX_REPEATS)
    count, indices = repeat_time * _PAIRS, src1.reinterpret_cast(UINT32)
    check_tensor("dst", dst, count * _record_elements(dst.dtype, proposals=False))
    check_tensor("src0", src0, count)
    check_tensor("src1", indices, count)
    sources = as_codes(src0).nd(repeat_time, _PAIRS), indices.nd(repeat_time, _PAIRS)
    compute(
        "sort_pairs",
        _records(dst.reinterpret_cast(UINT32), repeat_time, _PAIRS, False),
        *sources,
        mode=_mode(dst.dtype, False),
    )


@cached
def rp_sort16(dst: Tensor, src: Tensor, repeat_time: int) -> None:
    """Each repeat sorts 16 proposals."""
    check_call("rp_sort16", (dst, src))
    check_range("repeat_time", repeat_time, MAX_REPEATS)
    for name, tensor in ("dst", dst), ("src", src):
        check_tensor(name, tensor, repeat_time * _PROPOSALS * PROPOSAL_FIELDS)
    views = (_records(tensor, repeat_time, _PROPOSALS, True) for tensor in (dst, src))
    compute("sort_records", *views, mode=_mode(dst.dtype, True))


def _of_proposals(call: str, proposals: Tensor, values: Tensor, repeat_time: int, field: int) -> tuple[View, View]:
    check_call(call, (proposals, values))
    check_range("repeat_time", repeat_time, MAX_REPEATS)
    check_range("mode_number", field, 5, "name one of a proposal's six fields")
    check_tensor("the proposals", proposals, (count := repeat_time * _PROPOSALS) * PROPOSAL_FIELDS)
    check_tensor("the values", values, count)
    return _field(proposals, field, count, PROPOSAL_FIELDS), as_codes(values).nd(1, count)


@cached
def proposal_concat(dst: Tensor, src: Tensor, repeat_time: int, mode_number: int) -> None:
    """Each repeat puts 16 elements into a field of 16 proposals: x1, y1, x2, y2, score or label, from 0 to 5."""
    compute("copy", *_of_proposals("proposal_concat", dst, src, repeat_time, mode_number))


@cached
def proposal_extract(dst: Tensor, src: Tensor, repeat_time: int, mode_number: int) -> None:
    """Each repeat takes a field from 16 proposals, numbered as for `proposal_concat`."""
    compute("copy", *_of_proposals("proposal_extract", src, dst, repeat_time, mode_number)[::-1])


def _merge(
    dst: Tensor, lists: Sequence[tuple[Tensor, int]], proposals: bool, repeats: int = 1, suspends: bool = False
) -> None:
    """Each list is a tensor and its number of records."""
    total = sum(length for _, length in lists)
    sources = [_records(tensor, repeats, length, proposals, total) for tensor, length in lists if length]
    mode = _mode(dst.dtype, proposals) + (" until_exhausted" if suspends else "")
    compute("merge", _records(dst, repeats, total, proposals), *sources, mode=mode)


def _merge_given(call: str, dst: Tensor, src: MrgSortSrcList, params: MrgSort4Info, proposals: bool) -> None:
    need_vector_unit()
    if params.valid_bit not in (1, 3, 7, 15):
        fault("out_of_range", f"valid_bit is {params.valid_bit}; it is 3, 7 or 15 for two, three or four lists")
    check_range("repeat_times", params.repeat_times, MAX_REPEATS)
    each = _record_elements(dst.dtype, proposals)
    record_bytes, lists = dst.dtype.bytes_of(each), []
    given = src.src1, src.src2, src.src3, src.src4
    for number, tensor, length in zip(range(params.valid_bit.bit_length()), given, params.element_lengths):
        if tensor is None:
            fault("out_of_range", f"valid_bit is {params.valid_bit}, and there is no src{number + 1}; give one")
        check_call(call, (dst, tensor))
        check_range(f"the length of src{number + 1}", length, _LONGEST_LIST)
        check_tensor(f"src{number + 1}", tensor, length * each, align=record_bytes)
        lists.append((tensor, int(length)))
    alike = len(lists) == _WAYS and len({length for _, length in lists}) == 1 and not params.if_exhausted_suspension
    repeats = params.repeat_times if alike else min(params.repeat_times, 1)
    written = 0 if params.if_exhausted_suspension else repeats * sum(length for _, length in lists)
    check_tensor("dst", dst, written * each, align=record_bytes if proposals else BLOCK_BYTES)
    _merge(dst, lists, proposals, repeats, params.if_exhausted_suspension)


def mrg_sort4(dst: Tensor, src: MrgSortSrcList, params: MrgSort4Info) -> None:
    """Merge up to four sorted lists of proposals. With `if_exhausted_suspension`, only until one runs out."""
    _merge_given("mrg_sort4", dst, src, params, proposals=True)


def mrg_sort(
    dst: Tensor, sort_list: MrgSortSrcList, element_count_list: Sequence[int] | MrgSort4Info = (),
    sorted_num: list[int] | None = None, valid_bit: int = 15, repeat_time: int = 1,
    is_exhausted_suspension: bool = False, *, params: MrgSort4Info | None = None,
) -> None:  # fmt: skip
    """Merge up to four sorted lists of pairs, as a MrgSort4Info says.

    Given its fields one by one, it merges the chip's own kind of record, and a merge that is suspended leaves in
    `sorted_num` how many it took from each list.
    """
    if isinstance(info := params or element_count_list, MrgSort4Info):
        _merge_given("mrg_sort", dst, sort_list, info, proposals=False)
        return
    info, proposals = MrgSort4Info(info, is_exhausted_suspension, valid_bit, repeat_time), _has_proposals()
    _merge_given("mrg_sort4" if proposals else "mrg_sort", dst, sort_list, info, proposals)
    if is_exhausted_suspension and sorted_num is not None:
        for index, count in enumerate(get_mrg_sort_result()):
            sorted_num[index] = count


def get_mrg_sort_result() -> tuple[int, ...]:
    """How many records the last merge took from each of its four lists."""
    call = "get_mrg_sort_result"
    last, written = last_of({"merge"}, call, "mrg_sort")
    check_intact(call, last.sources, written)
    compute("count_merged", counts := result_register(UINT16).nd(1, len(last.sources)), *last.sources, mode=last.mode)
    return (*read_result(counts, call), *[0] * (_WAYS - counts.cols))


def concat(src: Tensor, tmp: Tensor, repeat_time: int) -> Tensor:
    """The scores as `sort` takes them: as they are, or where it takes proposals, made into those in `tmp`."""
    if not _has_proposals():
        return src
    proposal_concat(tmp, src, repeat_time, PROPOSAL_SCORE)
    return tmp


def _index_parts(proposals: Tensor, indices: Tensor, count: int) -> list[tuple[View, View]]:
    """Each field that holds part of a proposal's index, and that part of `indices`."""
    parts = UINT32.bits // proposals.dtype.bits
    return [
        (
            _field(proposals, field, count, PROPOSAL_FIELDS),
            _field(indices.reinterpret_cast(proposals.dtype), part, count, parts),
        )
        for part, field in enumerate(_INDEX_FIELDS[:parts])
    ]


@cached
def sort(dst: Tensor, concat: Tensor, index: Tensor, tmp: Tensor, repeat_time: int, is_full_sort: bool = True) -> None:
    """Sort the records of each repeat, and with `is_full_sort` merge them all, to and fro between `dst` and `tmp`."""
    proposals = _has_proposals()
    length = _PROPOSALS if proposals else _PAIRS
    count, each = repeat_time * length, _record_elements(dst.dtype, proposals)
    if proposals:
        for field, part in _index_parts(concat, index, count) if index.size_bytes else ():
            compute("copy", field, part)
            vector_barrier()
        rp_sort16(dst, concat, repeat_time)
    else:
        sort32(dst, concat, index, repeat_time)
    source, target = dst, tmp.reinterpret_cast(dst.dtype)
    while is_full_sort and length < count:
        check_tensor("tmp", target, count * each)
        vector_barrier()
        whole, rest = divmod(count, _WAYS * length)
        _merge(target, [(source[way * length * each :], length) for way in range(_WAYS)], proposals, whole)
        starts = range(count - rest, count, length)
        _merge(
            target[(count - rest) * each :],
            [(source[at * each :], min(length, count - at)) for at in starts],
            proposals,
        )
        source, target, length = target, source, _WAYS * length
    if source is not dst:
        vector_barrier()
        compute("copy", *(_records(tensor, 1, count, proposals) for tensor in (dst, source)))


@cached
def extract(dst_value: Tensor, dst_index: Tensor, sorted: Tensor, repeat_time: int) -> None:
    """Take the records of `repeat_time` repeats of `sort` apart, into their scores and their indices."""
    proposals = _has_proposals()
    check_call("proposal_extract" if proposals else "sort32", (dst_value, sorted))
    count, each = repeat_time * (_PROPOSALS if proposals else _PAIRS), _record_elements(sorted.dtype, proposals)
    check_tensor("dst_value", dst_value, count)
    check_tensor("dst_index", dst_index, count if dst_index.size_bytes else 0)
    check_tensor("sorted", sorted, count * each)
    if proposals:
        proposal_extract(dst_value, sorted, repeat_time, PROPOSAL_SCORE)
        for field, part in _index_parts(sorted, dst_index, count) if dst_index.size_bytes else ():
            compute("copy", part, field)
        return
    for dst, pattern in (dst_value, 3 if each == 4 else 1), (dst_index.reinterpret_cast(UINT32), 2):
        pairs = as_codes(sorted.reinterpret_cast(dst.dtype)).nd(1, count * _record_elements(dst.dtype, proposals))
        compute("keep_pattern", as_codes(dst).nd(1, count), pairs, mode=str(pattern))
