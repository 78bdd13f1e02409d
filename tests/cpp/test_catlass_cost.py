"""Calls that come through a header at the place of CATLASS's blocks cost Scalar what `template: block` does."""

import pytest

import ascend_sim as sim
from ascend_sim import asc

BLOCK = """
inline void Steps(int count) {
  AscendC::LocalTensor<half> a(AscendC::TPosition::A2, 0, 256), b(AscendC::TPosition::B2, 0, 256);
  AscendC::LocalTensor<float> c(AscendC::TPosition::CO1, 0, 256);
  for (int step = 0; step < count; step++) {
    AscendC::Mmad(c, a, b, AscendC::MmadParams(16, 16, 16, 0, false, true));
    AscendC::PipeBarrier<PIPE_M>();
  }
}
"""
KERNELS = """
#include "kernel_operator.h"
namespace theirs {
#include "catlass/gemm/block/block_mmad_steps.hpp"
}
namespace own {
#include "steps.hpp"
}
__global__ __cube__ void library(int count) { theirs::Steps(count); }
__global__ __cube__ void by_hand(int count) { own::Steps(count); }
"""


def test_a_catlass_block_pays_to_start_and_every_kernel_pays_for_each_mmad(tmp_path):
    (blocks := tmp_path / "catlass" / "gemm" / "block").mkdir(parents=True)
    for path, text in {
        blocks / "block_mmad_steps.hpp": BLOCK,
        tmp_path / "steps.hpp": BLOCK,
        tmp_path / "k.asc": KERNELS,
    }.items():
        path.write_text(text)
    kernels = sim.load_kernels(tmp_path / "k.asc")
    with asc.simulate(chip="A2", numerics=False, hazards=False):
        library, by_hand = kernels.library[2](100), kernels.by_hand[2](100)
    costs = library.hardware.scalar_cycles
    busy = [sum(each.busy_us for each in run.hotspots if each.pipe == "scalar") for run in (library, by_hand)]
    assert busy[0] - busy[1] == pytest.approx(library.hardware.microseconds(costs["block_init"]), rel=0.02)
    steps = [each.busy_us for each in by_hand.hotspots if each.pipe == "scalar" and each.file.endswith("steps.hpp")]
    assert steps == [pytest.approx(library.hardware.microseconds(100 * costs["block_step"]), rel=0.02)]
