#include "kernel_operator.h"

using namespace AscendC;

__aicore__ inline void CopyBlock(GM_ADDR to, GM_ADDR from) {
  GlobalTensor<uint8_t> source, target;
  source.SetGlobalBuffer(from);
  target.SetGlobalBuffer(to);
  LocalTensor<uint8_t> block(TPosition::VECCALC, 0, 32);
  DataCopy(block, source, 32);
  PipeBarrier<PIPE_ALL>();
  DataCopy(target, block, 32);
  PipeBarrier<PIPE_ALL>();
}

// Copies 32 bytes from x to y through the workspace.
extern "C" __global__ __aicore__ void probe(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIC_ONLY);
  KERNEL_TASK_TYPE(7, KERNEL_TYPE_AIV_ONLY);
  if (TILING_KEY_IS(7)) {
    CopyBlock(workspace, x);
    CopyBlock(y, GetUserWorkspace(workspace));
  }
}
