#include "kernel_operator.h"

template <typename T, bool withResidual>
class ScaleAdd {
 public:
  __aicore__ inline ScaleAdd(GM_ADDR x, GM_ADDR residual, GM_ADDR y, const ScaleAddTilingData& tiling)
      : tiling(tiling) {
    xGm.SetGlobalBuffer((__gm__ T*)x, tiling.total);
    yGm.SetGlobalBuffer((__gm__ T*)y, tiling.total);
    pipe.InitBuffer(xQueue, 2, tiling.tile * sizeof(T));
    pipe.InitBuffer(yQueue, 2, tiling.tile * sizeof(T));
    if constexpr (withResidual) {
      residualGm.SetGlobalBuffer((__gm__ T*)residual, tiling.total);
      pipe.InitBuffer(residualQueue, 2, tiling.tile * sizeof(T));
    }
  }

  __aicore__ inline void Process() {
    const uint32_t start = AscendC::GetBlockIdx() * tiling.share;
    const uint32_t end = start + tiling.share < tiling.total ? start + tiling.share : tiling.total;
    for (uint32_t at = start; at < end; at += tiling.tile) Step(at, end - at < tiling.tile ? end - at : tiling.tile);
  }

 private:
  using InputQueue = AscendC::TQue<AscendC::TPosition::VECIN, 1>;

  // DataCopyPad moves any number of bytes, so the last tile may be ragged.
  __aicore__ inline static AscendC::DataCopyExtParams Burst(uint32_t count) {
    return {1, static_cast<uint32_t>(count * sizeof(T)), 0, 0, 0};
  }

  __aicore__ inline AscendC::LocalTensor<T> Fetch(InputQueue& queue, const AscendC::GlobalTensor<T>& source,
                                                  uint32_t count) {
    AscendC::LocalTensor<T> local = queue.AllocTensor<T>();
    AscendC::DataCopyPad(local, source, Burst(count), AscendC::DataCopyPadExtParams<T>{false, 0, 0, 0});
    queue.EnQue(local);
    return queue.DeQue<T>();
  }

  __aicore__ inline void Step(uint32_t at, uint32_t count) {
    AscendC::LocalTensor<T> x = Fetch(xQueue, xGm[at], count);
    AscendC::LocalTensor<T> y = yQueue.AllocTensor<T>();
    AscendC::Muls(y, x, static_cast<T>(tiling.scale), count);
    xQueue.FreeTensor(x);
    if constexpr (withResidual) {
      AscendC::LocalTensor<T> residual = Fetch(residualQueue, residualGm[at], count);
      AscendC::Add(y, y, residual, count);
      residualQueue.FreeTensor(residual);
    }
    yQueue.EnQue(y);
    y = yQueue.DeQue<T>();
    AscendC::DataCopyPad(yGm[at], y, Burst(count));
    yQueue.FreeTensor(y);
  }

  const ScaleAddTilingData& tiling;
  AscendC::TPipe pipe;
  InputQueue xQueue, residualQueue;
  AscendC::TQue<AscendC::TPosition::VECOUT, 1> yQueue;
  AscendC::GlobalTensor<T> xGm, residualGm, yGm;
};

// The build defines DTYPE_X, and makes the struct ScaleAddTilingData from its definition in op_host.
extern "C" __global__ __aicore__ void scale_add(GM_ADDR x, GM_ADDR residual, GM_ADDR y, GM_ADDR workspace,
                                                GM_ADDR tiling) {
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
  GET_TILING_DATA(tilingData, tiling);
  if (TILING_KEY_IS(0)) {
    ScaleAdd<DTYPE_X, false>(x, residual, y, tilingData).Process();
  } else if (TILING_KEY_IS(1)) {
    ScaleAdd<DTYPE_X, true>(x, residual, y, tilingData).Process();
  }
}
