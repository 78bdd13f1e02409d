#include "add_step_tiling.h"
#include "kernel_basic_intf.h"

using namespace AscendC;

template <typename T, int STEP, bool TWICE>
__global__ __aicore__ void add_step(__gm__ T* x, __gm__ T* out, GM_ADDR workspace, GM_ADDR tilingGm) {
  REGISTER_TILING_DEFAULT(AddStepTiling);
  GET_TILING_DATA(tiling, tilingGm);
  GlobalTensor<T> xGm, outGm;
  xGm.SetGlobalBuffer(x);
  outGm.SetGlobalBuffer(out);
  LocalTensor<T> tile(TPosition::VECCALC, 0, kShare);
  for (int64_t at = GetBlockIdx() * kShare; at < tiling.total; at += GetBlockNum() * kShare) {
    DataCopy(tile, xGm[at], kShare);
    PipeBarrier<PIPE_ALL>();
    Adds(tile, tile, T(TWICE ? 2 * STEP : STEP), kShare);
    PipeBarrier<PIPE_ALL>();
    DataCopy(outGm[at], tile, kShare);
    PipeBarrier<PIPE_ALL>();
  }
}
