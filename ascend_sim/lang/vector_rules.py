"""What a chip demands of a vector call: its types, where its operands lie, and scratch."""

from ascend_sim.hardware.catalog import families_where
from ascend_sim.hardware.chip import Chip, VectorQuirk
from ascend_sim.hardware.dtypes import UINT8, UINT16, UINT32, UINT64, DType
from ascend_sim.hardware.units import REPEAT_BYTES, CoreKind, Pipe, Space, round_down
from ascend_sim.isa.instructions import Barrier
from ascend_sim.isa.view import View
from ascend_sim.lang.checks import check_tensor
from ascend_sim.lang.faults import fault, report, wrong_core
from ascend_sim.lang.matrices import compute
from ascend_sim.lang.recorder import active, where
from ascend_sim.lang.tensors import Tensor

_UNSIGNED = {each.bits: each for each in (UINT8, UINT16, UINT32, UINT64)}


def has_quirk(quirk: VectorQuirk) -> bool:
    return quirk in active().chip.vector_quirks


def as_codes(tensor: Tensor) -> Tensor:
    """For calls that only move elements, so that every NaN keeps its bits."""
    return tensor.reinterpret_cast(_UNSIGNED.get(tensor.dtype.bits, tensor.dtype))


def need_vector_unit() -> None:
    """Before any other check, since the vendor's calls do nothing at all on a cube core."""
    if active().core.kind is CoreKind.CUBE:
        wrong_core("UB")


def _takes(chip: Chip, call: str, pair: tuple[str, str], mode: str) -> bool:
    modes = chip.vector_calls.get(call, {}).get(pair)
    return modes is not None and (not modes or mode in modes)


def check_types(call: str, source: DType, target: DType | None = None, mode: str = "") -> None:
    """Stop the kernel unless its chip has this call for these types. A chip file with no table allows them all."""
    need_vector_unit()
    chip, pair = active().chip, (source.name, (target or source).name)
    if not chip.vector_types or _takes(chip, call, pair, mode):
        return
    pairs = chip.vector_calls.get(call, {})
    types = f"on {source}" if pair[0] == pair[1] else f"from {source} to {target}"
    if pair in pairs:
        what, has = f"{call} {types} in mode {mode}", f"its modes are {', '.join(pairs[pair])}; "
    elif targets := [each for first, each in pairs if first == source.name]:
        what, has = f"{call} {types}", f"from {source} it gives {', '.join(targets)}; "
    elif pairs:
        what, has = f"{call} {types}", f"it takes {', '.join(dict.fromkeys(first for first, _ in pairs))}; "
    else:
        what, has = call, ""
    hint = families_where(lambda other: _takes(other, call, pair, mode))
    fault("unsupported" if hint.startswith("it works") else "dtype_mismatch", f"{chip.soc} has no {what}; {has}{hint}")


def check_masked_form(call: str, dtype: DType, by_count_only: tuple[int, ...] = (8, 64)) -> None:
    """For a call that was given a mask. `by_count_only` are widths in bits (asc-devkit, dav_3510)."""
    if max(dtype.bits, 8) in by_count_only and has_quirk("outer_widths_by_count"):
        fault("unsupported", f"{active().chip.soc} has no {call} on {dtype} with a mask; give it a count")


def check_overlap(dst: View, source: View, in_repeats: bool) -> None:
    """The unit reads a repeat and then writes it, so `dst` may be a source exactly, or trail it."""
    ahead = dst.address - source.address
    written, read = dst.dtype.bytes_of(dst.cols), source.dtype.bytes_of(source.cols)
    if dst.group or source.group or not -written < ahead < read or source.cols != dst.cols:
        return
    if ahead and written == read:
        message = f"dst starts {abs(ahead):,} B {'after' if ahead > 0 else 'before'} a source that it overlaps"
        report("overlap", f"{message}; make them the same or keep them apart", "error" if ahead > 0 else "warning")
    elif written > max(read, REPEAT_BYTES) and not in_repeats:
        last = round_down(written - 1, REPEAT_BYTES)  # where the last repeat starts in dst
        if ahead + last > last * read // written:
            advice = "keep them apart, or let the source end where dst does"
            report("overlap", f"dst is wider than the source that it overlaps, and overwrites it unread; {advice}")


def vector_barrier() -> None:
    """The barrier that the vendor's calls have between their own steps."""
    active().nodes.append(Barrier(Pipe.VECTOR, where()))


def use_as_scratch(tensor: Tensor, size_bytes: int) -> None:
    """Overwrite the start of `tensor` with nothing in particular."""
    compute("scratch", tensor.reinterpret_cast(UINT8).nd(1, size_bytes))


def check_scratch(call: str, tensor: Tensor, size_bytes: int) -> None:
    check_tensor("shared_tmp_buffer", tensor)
    if 0 < tensor.size_bytes < size_bytes:
        message = f"{call} needs {size_bytes:,} B of shared_tmp_buffer here, and is given {tensor.size_bytes:,} B"
        report("out_of_bounds", f"{message}; make it larger")


def use_chips_scratch(size_bytes: int) -> None:
    """Some calls keep things at the top of UB, whatever the kernel has there."""
    chip = active().chip
    if chip.ub_scratch_bytes:
        use_as_scratch(Tensor(Space.UB, chip.ub_bytes - chip.ub_scratch_bytes, UINT8), size_bytes)
        vector_barrier()
