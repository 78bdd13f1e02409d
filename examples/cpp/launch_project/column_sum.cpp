#include "kernel_operator.h"
#include "tiling.h"

class RowAdder {
 public:
  __aicore__ inline RowAdder(AscendC::TPipe& pipe, uint32_t columns) : columns(columns) {
    pipe.InitBuffer(inputs, 2, columns * sizeof(float));
    pipe.InitBuffer(outputs, 1, columns * sizeof(float));
  }

  // Writes the sum of `count` rows of `source` to `target`.
  __aicore__ inline void Sum(__gm__ float* target, __gm__ float* source, uint32_t count) {
    AscendC::GlobalTensor<float> sourceGm, targetGm;
    sourceGm.SetGlobalBuffer(source, count * columns);
    targetGm.SetGlobalBuffer(target, columns);

    AscendC::LocalTensor<float> total = outputs.AllocTensor<float>();
    AscendC::Duplicate(total, 0.0f, columns);
    for (uint32_t i = 0; i < count; i++) {
      AscendC::LocalTensor<float> row = inputs.AllocTensor<float>();
      AscendC::DataCopy(row, sourceGm[i * columns], columns);
      inputs.EnQue(row);
      row = inputs.DeQue<float>();
      AscendC::Add(total, total, row, columns);
      inputs.FreeTensor(row);
    }
    outputs.EnQue(total);
    total = outputs.DeQue<float>();
    AscendC::DataCopy(targetGm, total, columns);
    outputs.FreeTensor(total);
  }

 private:
  uint32_t columns;
  AscendC::TQue<AscendC::TPosition::VECIN, 1> inputs;
  AscendC::TQue<AscendC::TPosition::VECOUT, 1> outputs;
};

// Each core sums its rows into the workspace, and the first core then sums those.
extern "C" __global__ __aicore__ void column_sum(GM_ADDR matrix, GM_ADDR sums, GM_ADDR workspace, GM_ADDR tilingGm) {
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIV_1_0);  // vector cores that can wait for each other
  const auto* tiling = (__gm__ ColumnSumTiling*)tilingGm;
  const uint32_t core = AscendC::GetBlockIdx(), columns = tiling->columns;
  const uint32_t first = core * tiling->rowsPerCore, left = tiling->rows - first;
  const uint32_t count = left < tiling->rowsPerCore ? left : tiling->rowsPerCore;
  auto* partials = (__gm__ float*)workspace;

  AscendC::TPipe pipe;
  RowAdder adder(pipe, columns);
  adder.Sum(partials + core * columns, (__gm__ float*)matrix + first * columns, count);
  AscendC::SyncAll();
  if (core == 0) adder.Sum((__gm__ float*)sums, partials, tiling->cores);
}
