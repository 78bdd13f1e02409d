// A vector kernel that names no type, asks which core it is on, and has its blocks meet.
#include "kernel_operator.h"
using namespace AscendC;

extern "C" __global__ __aicore__ void countBlocks(GM_ADDR out) {
  TPipe pipe;
  GlobalTensor<float> sum;
  sum.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(out));
  LocalTensor<float> ones(TPosition::VECCALC, 16384, 8);
  if (GetBlockIdx() == 0) InitOutput<float>(sum, 8, 0);
  SyncAll();
  if ASCEND_IS_AIV {
    Duplicate(ones, 1.0f, 8);
    PipeBarrier<PIPE_ALL>();
    SetAtomicAdd<float>();
    DataCopy(sum, ones, 8);
    SetAtomicNone();
  }
}
