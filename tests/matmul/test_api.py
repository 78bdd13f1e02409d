"""The Matmul object and the host tiler, driven through `lang` alone, as a front end other than Python's does."""

import numpy as np
import pytest

from ascend_sim.hardware.catalog import load_chip
from ascend_sim.hardware.dtypes import FLOAT16, FLOAT32
from ascend_sim.lang import launch
from ascend_sim.lang.blocks import get_block_idx
from ascend_sim.lang.tensors import GlobalTensor
from ascend_sim.matmul.api.host import MultiCoreTiler
from ascend_sim.matmul.api.matmul import MatmulObject
from ascend_sim.matmul.cube_tiling import TCubeTiling
from matmul_kernels import clean, kind, product, small


@pytest.mark.parametrize(("kernel_type", "blocks"), [(launch.KernelType.AIC_ONLY, 2), (None, 1)], ids=["cube", "mix"])
def test_two_cores_each_iterate_over_their_rows(kernel_type, blocks):
    settings, tiling = launch.LaunchSettings(load_chip("A2")), TCubeTiling()
    tiler = MultiCoreTiler(settings.chip)
    tiler.set_shape(128, 64, 96)
    tiler.set_single_shape(64, 64)
    tiler.set_fix_split(32, 32)
    assert tiler.get_tiling(tiling) == 0
    arrays = {"a": small(128, 96), "b": small(96, 64), "c": np.zeros((128, 64), np.float32)}

    def bind(recorder, memory):
        tensors = []
        for (name, array), dtype in zip(arrays.items(), (FLOAT16, FLOAT16, FLOAT32)):
            memory.bind(address := recorder.allocate(name, dtype, array.size), array)
            tensors.append(GlobalTensor(address, dtype))

        def body():
            (a, b, c), row = tensors, get_block_idx() * 64
            mm = MatmulObject(kind(), kind(), kind("float32"))
            mm.init(tiling)
            mm.set_tensor_a(a[row * 96 :])
            mm.set_tensor_b(b)
            while mm.next_tile():
                mm.get_tensor_c(c[row * 64 :])
            mm.end()

        return body

    clean(launch.run("product", launch.record(bind, blocks, settings, kernel_type), settings))
    np.testing.assert_array_equal(arrays["c"], product(arrays["a"], arrays["b"]))
