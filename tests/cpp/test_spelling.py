"""A C++ kernel's findings name calls and fields as Ascend C does."""

import pytest

from ascend_sim.cpp.spelling import in_cpp


@pytest.mark.parametrize(
    ("python", "cpp"),
    [
        (
            "call free_tensor first, or give pipe.init_buffer more",
            "call FreeTensor first, or give pipe.InitBuffer more",
        ),
        ("use data_copy_pad.", "use DataCopyPad."),
        ("DataCopyExtParams.block_len, dst_stride", "DataCopyExtParams.blockLen, dstStride"),
        ("give cmatrix_init_val=True", "give cmatrixInitVal=true"),
        ("get_value, sync_all, set_flag, set_tensor_b", "GetValue, SyncAll, SetFlag, SetTensorB"),
        ("enque and deque; pipe_barrier(PIPE_V)", "EnQue and DeQue; PipeBarrier<PIPE_V>()"),
        ("guard it with ascend_is_aic()", "guard it with ASCEND_IS_AIC"),
    ],
)
def test_names_are_spelt_as_in_the_vendors_manual(python, cpp):
    assert in_cpp(python) == cpp


def test_the_users_own_names_stay():
    message = "block_len at data_copy.asc:3 in float8_e5m2"
    assert in_cpp(message, {"block_len"}) == message
