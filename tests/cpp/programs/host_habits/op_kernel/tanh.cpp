// It has the name of a function of the C library, includes the host's headers, and names its workspace again.
#include "kernel_operator.h"
#include "platform/platform_infos_def.h"
#include "tiling/tiling_api.h"

using namespace AscendC;

extern "C" __global__ __aicore__ void tanh(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tilingGm) {
  GET_TILING_DATA(tiling, tilingGm);
  SetSysWorkspace(workspace);
  GlobalTensor<float> source, scratch, target;
  source.SetGlobalBuffer((__gm__ float*)x);
  scratch.SetGlobalBuffer((__gm__ float*)GetUserWorkspace(workspace));
  target.SetGlobalBuffer((__gm__ float*)y);
#if ORIG_DTYPE_X == DT_FLOAT
  LocalTensor<float> tile(TPosition::VECCALC, 0, 64);
  DataCopy(tile, source, tiling.count);
  PipeBarrier<PIPE_ALL>();
  DataCopy(scratch, tile, 64);  // with whatever lies behind the data
  PipeBarrier<PIPE_ALL>();
  DataCopy(tile, scratch, 64);
  PipeBarrier<PIPE_ALL>();
  DataCopy(target, tile, 48);
#endif
}
