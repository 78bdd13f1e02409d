"""The parameters of DataCopy and DataCopyPad, in the vendor's units."""

from enum import Enum, IntEnum

from msgspec import Struct

from ascend_sim.hardware.dtypes import DType

__all__ = [
    "BlockMode", "DataCopyEnhancedParams", "DataCopyExtParams", "DataCopyMVType", "DataCopyPadExtParams",
    "DataCopyPadParams", "DataCopyParams", "DeqScale", "Dn2NzParams", "LoopModeParams", "Nd2NzParams",
    "Nz2NdParamsFull", "PaddingMode", "SliceInfo", "pad_t",
]  # fmt: skip


class BlockMode(Enum):
    """The unit of a copy between L0C and UB: a 16 x 16 fractal under NORMAL and MATRIX, its first row under VECTOR."""

    BLOCK_MODE_NORMAL, BLOCK_MODE_MATRIX, BLOCK_MODE_VECTOR = range(1, 4)
    BLOCK_MODE_SMALL_CHANNEL, BLOCK_MODE_DEPTHWISE = range(4, 6)


class DeqScale(Enum):
    """Quantisation on the way from L0C to UB. DEQ takes the bits of a float16 scale, and the rest quant words.

    Those with a V take 16 words for each burst, from UB. VDEQ is not simulated.
    """

    DEQ_NONE, DEQ, VDEQ, DEQ8, VDEQ8, DEQ16, VDEQ16 = range(1, 8)


class pad_t(IntEnum):
    """The values of `pad_mode_in`, which the chip ignores."""

    PAD_NONE, PAD_MODE1, PAD_MODE2, PAD_MODE3, PAD_MODE4, PAD_MODE5, PAD_MODE6, PAD_MODE7, PAD_MODE8 = range(9)


class PaddingMode(IntEnum):
    """Whether `data_copy_pad` gives each burst whole blocks, or on the 950 packs them and pads only the last."""

    Normal = 0
    Compact = 1


class DataCopyMVType(IntEnum):
    """The direction that a loop mode is for."""

    UB_TO_OUT = 0
    OUT_TO_UB = 1


class DataCopyParams(Struct):
    """`block_count` bursts of `block_len`. A stride is the gap from one burst's end to the next one's start.

    In `data_copy` all three count 32-byte blocks; but 16 x 16 fractals in L0C, 128 bytes into the Fixpipe buffer
    and 64 into the bias table (32 with `half_size_table_copies`). In `data_copy_pad` see DataCopyExtParams.
    """

    block_count: int = 1
    block_len: int = 0
    src_stride: int = 0
    dst_stride: int = 0


class DataCopyExtParams(DataCopyParams):
    """For `data_copy_pad`: `block_len` and the gap in global memory count bytes, and the gap in UB 32-byte blocks."""

    rsv: int = 0


class DataCopyPadParams(Struct):
    """Elements to add on each side of a burst, 32 bytes at most. With `is_pad` they hold `padding_value`.

    As on the chip, an integer there gives the bits of an element.
    """

    is_pad: bool = False
    left_padding: int = 0
    right_padding: int = 0
    padding_value: float = 0

    cache_key = repr


class DataCopyPadExtParams(Struct):
    """DataCopyPadParams, led by the type of `padding_value`, which is a number here. Paddings count elements."""

    dtype: DType | None = None
    is_pad: bool = False
    left_padding: int = 0
    right_padding: int = 0
    padding_value: float = 0

    cache_key = repr


class DataCopyEnhancedParams(Struct):
    """What a copy from L0C to UB does on the way: ReLU, and scaling by the 64-bit quant word `deq_value_in`."""

    block_mode: BlockMode = BlockMode.BLOCK_MODE_NORMAL
    deq_scale: DeqScale = DeqScale.DEQ_NONE
    deq_value_in: int = 0
    sid_store_mode_in: int = 0
    is_relu_in: bool = False
    pad_mode_in: int = 0
    pad_value_in: int = 0
    deq_tensor_addr: int = 0
    """Bytes from the start of UB."""


class Nd2NzParams(Struct):
    """`nd_num` row-major matrices of `n_value` rows by `d_value` elements, into fractals.

    `src_d_value` (the row pitch) and both matrix strides count elements. `dst_nz_c0_stride`, between columns of
    fractals, and `dst_nz_n_stride`, between rows, count 32-byte blocks. All run from start to start.
    """

    nd_num: int = 1
    n_value: int = 0
    d_value: int = 0
    src_nd_matrix_stride: int = 0
    src_d_value: int = 0
    dst_nz_c0_stride: int = 0
    dst_nz_n_stride: int = 1
    dst_nz_matrix_stride: int = 0


class Dn2NzParams(Struct):
    """Nd2NzParams for matrices that lie column by column, on the 950. `src_d_value` is the pitch of the columns."""

    dn_num: int = 1
    n_value: int = 0
    d_value: int = 0
    src_dn_matrix_stride: int = 0
    src_d_value: int = 0
    dst_nz_c0_stride: int = 0
    dst_nz_n_stride: int = 1
    dst_nz_matrix_stride: int = 0


class Nz2NdParamsFull(Struct):
    """`nd_num` matrices in fractals, of `n_value` rows by `d_value` elements, into rows.

    `src_nd_matrix_stride` counts 256 elements, and `src_n_stride` the rows from one column of fractals to the next.
    `dst_d_stride` (the row pitch) and `dst_nd_matrix_stride` count elements.
    """

    nd_num: int = 1
    n_value: int = 0
    d_value: int = 0
    src_nd_matrix_stride: int = 1
    src_n_stride: int = 0
    dst_d_stride: int = 0
    dst_nd_matrix_stride: int = 1


class SliceInfo(Struct):
    """One dimension of a slice, innermost first: elements `start_index` to `end_index` of `shape_value`.

    The innermost takes bursts of `burst_len` 32-byte blocks, and the others one index. `stride` is the gap between two.
    """

    start_index: int = 0
    end_index: int = 31
    stride: int = 0
    burst_len: int = 32
    shape_value: int = 0


class LoopModeParams(Struct):
    """Two loops round a copy, of which the first is the inner. Strides count bytes from start to start."""

    loop1_size: int = 0
    loop2_size: int = 0
    loop1_src_stride: int = 0
    loop1_dst_stride: int = 0
    loop2_src_stride: int = 0
    loop2_dst_stride: int = 0
