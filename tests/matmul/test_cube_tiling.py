"""`mxTypePara` as the vendor's MDL loop takes it: a scale copy covers factor x stepK x baseK, for A and for B."""

import numpy as np
import pytest

import ascend_sim as sim
from ascend_sim.asc import adv
from matmul_kernels import clean, kind, launch, matmul, moves, tiling

M, N, K = 32, 48, 2048
FIELDS = {"step_k_a": 4, "step_k_b": 2, "depth_a1": 8, "depth_b1": 4}


def pasted(packed, template):
    schedule = vars(tiling(M, N, K, (M, N, 64), used_core_num=1, mx_type_para=packed, **FIELDS))
    schedule = {key: value for key, value in schedule.items() if value} | {"template": template}
    return sim.run({"chip": "950", "m": M, "n": N, "k": K, "a": "mxfp8", "schedule": schedule}, check=True)


def called(packed, template):
    def body(a, b, c, a_scale, b_scale):
        plan = tiling(M, N, K, (M, N, 64), mx_type_para=packed, **FIELDS)
        mm = matmul(plan, kind("e4m3"), kind("e4m3"), config=adv.get_mdl_config() if template == "mdl" else None)
        mm.set_tensor_a(a)
        mm.set_tensor_b(b)
        mm.set_tensor_scale_a(a_scale)
        mm.set_tensor_scale_b(b_scale)
        mm.iterate_all(c)

    data, scales = np.zeros(N * K, np.uint8), np.full(N * K // 32, 127, np.uint8)
    return launch(body, data, data, np.zeros(M * N, np.float32), scales, scales, chip="950")


@pytest.mark.parametrize("run", [pasted, called])
@pytest.mark.parametrize(
    ("packed", "template", "covered"),
    [
        (0x01010101, "mdl", (256, 128)),
        (0x01010204, "mdl", (1024, 256)),
        (0x01010801, "mdl", (256, 1024)),
        (0x00000002, "mdl", (512, 512)),
        (0x01010204, "norm", (256, 128)),
    ],
)
def test_each_operands_scales_follow_its_own_factor_under_mdl(run, packed, template, covered):
    copies = moves(clean(result := run(packed, template)), "gm", "l1")
    assert not result.failed
    assert [copies[rows * k // 32] for rows, k in zip((M, N), covered)] == [K // k for k in covered]


def test_factors_along_m_and_n_are_not_dropped_in_silence():
    with pytest.raises(sim.SimError, match="use 0x01010204"):
        pasted(0x02010204, "mdl")
    assert [each.code for each in called(0x02010204, "mdl").findings] == ["approximate"]
