"""Changes of layout: attention's heads, plain transposes, and the five- and six-axis formats of convolutions."""

from collections.abc import Sequence
from enum import Enum
from itertools import pairwise, product
from math import prod

from ascend_sim.adv import steps as v
from ascend_sim.adv.arguments import CallTensors, demand, need_registers, sequence
from ascend_sim.adv.scratch import Scratch
from ascend_sim.hardware.units import FRACTAL_ROWS, ceil_div, round_up
from ascend_sim.lang.faults import unsupported
from ascend_sim.lang.tensors import Tensor

__all__ = ["trans_data", "transpose"]

_SIDE = FRACTAL_ROWS
_HEAD_LAYOUTS = {
    "NZ2ND_0213": ("split_nz", "by_token"), "NZ2NZ_0213": ("split_nz", "by_token_nz"),
    "NZ2NZ_012_WITH_N": ("joined_nz", "split_nz"), "NZ2ND_012_WITH_N": ("joined_nz", "split"),
    "NZ2ND_012_WITHOUT_N": ("split_nz", "joined"), "NZ2NZ_012_WITHOUT_N": ("split_nz", "joined_nz"),
}  # fmt: skip
"""Of the source and of the result. Heads are each a matrix, or joined side by side, or a matrix for each token."""


def _head_place(layout: str, heads: int, rows: int, depth: int, head: int, col: int) -> tuple[int, int, int]:
    """The elements of one batch, where this column of this head starts, and the elements from one row to the next."""
    padded = round_up(depth, _SIDE)
    if layout.startswith("joined"):
        col, head, heads, padded = head * depth + col, 0, 1, round_up(heads * depth, _SIDE)
    size, (fractal, inside) = heads * rows * padded, divmod(col, _SIDE)
    match layout:
        case "split" | "joined":
            return size, head * rows * padded + col, padded
        case "by_token":
            return size, head * padded + col, heads * padded
        case "by_token_nz":
            return size, (fractal * heads + head) * _SIDE + inside, heads * padded
    return size, (head * padded + fractal * _SIDE) * rows + inside, _SIDE


def _move_heads(dst: Tensor, src: Tensor, layouts: Sequence[str], shape: Sequence[int], scratch: Scratch) -> None:
    """As on the chip, each strip of a fractal's width is transposed into scratch and back out."""
    batches, heads, rows, depth = shape[0], shape[1], round_up(shape[2], _SIDE), shape[3]
    given, sizes = CallTensors("transpose"), [_head_place(layout, heads, rows, depth, 0, 0)[0] for layout in layouts]
    given.matrix("src", src, (dst.dtype,), batches, sizes[0])
    whole = given.matrix("dst", dst, None, batches, sizes[1])
    if depth % _SIDE:
        v.fill(whole, 0)
    for first, count, (spare,) in scratch.rounds(rows // _SIDE, (_SIDE * _SIDE, dst.dtype)):
        for batch, head in product(range(batches), range(heads)):
            edges = {*range(0, depth, _SIDE), *range(-head * depth % _SIDE, depth, _SIDE), depth}
            for col, end in pairwise(sorted(edges)):
                places = (_head_place(layout, heads, rows, depth, head, col) for layout in layouts)
                strip, result = (
                    tensor[batch * size + start + first * _SIDE * pitch].nd(count * _SIDE, end - col, pitch)
                    for tensor, (size, start, pitch) in zip((src, dst), places, strict=True)
                )
                turned = v.reshaped(spare, strip.cols, strip.rows)
                v.transpose(turned, strip)
                v.transpose(result, turned)


@sequence
def transpose(
    dst: Tensor, src: Tensor, transpose_type: Enum | str, shape: Sequence[int], temp_buffer: Tensor | None = None
) -> None:
    """Change the layout as a `TransposeType` says. `shape` is [B, N, S, H/N] for heads, and else that of `src`."""
    kind, given = (
        str(getattr(transpose_type, "name", transpose_type)).removeprefix("TRANSPOSE_"),
        CallTensors("transpose"),
    )
    axes = (4,) if kind in _HEAD_LAYOUTS else (2, 3)
    demand(
        len(shape) in axes and min(shape) > 0, f"transpose {kind} is given {list(shape)}; it needs {axes[-1]} lengths"
    )
    if kind in _HEAD_LAYOUTS:
        _move_heads(dst, src, _HEAD_LAYOUTS[kind], shape, Scratch("transpose", temp_buffer))
        return
    if kind not in ("ND2ND_ONLY", "ND2ND_021", "ND2ND_102", "ND2ND_210"):
        unsupported(f"transpose {kind}")
    if kind != "ND2ND_ONLY":
        need_registers(f"transpose {kind}")
    given.matrix("src", src, (dst.dtype,), 1, prod(shape))
    given.matrix("dst", dst, None, 1, prod(shape))
    a, b, c = (1, *shape)[-3:]
    for at in range(b if kind == "ND2ND_210" else a):
        if kind == "ND2ND_102":
            v.pack(dst[at * c].nd(b, c, a * c), src[at * b * c].nd(b, c))
        elif kind == "ND2ND_210":
            v.transpose(dst[at * a].nd(c, a, b * a), src[at * c].nd(a, c, b * c))
        else:
            v.transpose(dst[at * b * c].nd(c, b), src[at * b * c].nd(b, c))


@sequence
def trans_data(
    dst: Tensor, src: Tensor, src_format: Enum | str, dst_format: Enum | str, shape: Sequence[int],
    temp_buffer: Tensor | None = None,
) -> None:  # fmt: skip
    """From NCDHW to NDC1HWC0 or FRACTAL_Z_3D, or back. `shape` is that in NCDHW, whose H x W is padded to blocks."""
    names = [str(getattr(each, "name", each)) for each in (src_format, dst_format)]
    forwards = names[0] == "NCDHW"
    if sorted(names) not in (["NCDHW", "NDC1HWC0"], ["FRACTAL_Z_3D", "NCDHW"]):
        unsupported(f"trans_data from {names[0]} to {names[1]}")
    demand(len(shape) == 5 and min(shape) > 0, f"trans_data is given the shape {list(shape)}; it needs N, C, D, H, W")
    (n, c, d), area, fractal = shape[:3], shape[3] * shape[4], "FRACTAL_Z_3D" in names
    c1, pitch, images = ceil_div(c, _SIDE), round_up(area, src.dtype.c0), round_up(n, _SIDE) if fractal else n
    plain, packed = (src, dst) if forwards else (dst, src)
    given, sizes = CallTensors("trans_data"), {plain: n * c * d * pitch, packed: images * d * c1 * area * _SIDE}
    given.matrix("src", src, (dst.dtype,), 1, sizes[src])
    whole = given.matrix("dst", dst, None, 1, sizes[dst])
    if sizes[dst] > n * c * d * area:
        v.fill(whole, 0)
    for image, layer, group in product(range(n), range(d), range(c1)):
        channels, plane = min(_SIDE, c - group * _SIDE), (layer * c1 + group) * area
        one = plain[((image * c + group * _SIDE) * d + layer) * pitch].nd(channels, area, d * pitch)
        start, step = (plane * images + image, images) if fractal else (image * d * c1 * area + plane, 1)
        other = packed[start * _SIDE].nd(area, channels, step * _SIDE)
        v.transpose(*((other, one) if forwards else (one, other)))
