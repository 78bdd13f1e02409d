#include "kernel_operator.h"
#include "kernel_operator_list_tensor_intf.h"

using namespace AscendC;

// Adds each term's last row, from element `start` on, into the sum.
extern "C" __global__ __aicore__ void weighted_sum(GM_ADDR terms, GM_ADDR start, GM_ADDR sum, GM_ADDR workspace,
                                                   GM_ADDR tilingGm) {
  GET_TILING_DATA(tiling, tilingGm);
  ListTensorDesc list(terms);
  GlobalTensor<DTYPE_SUM> sumGm;
  sumGm.SetGlobalBuffer((__gm__ DTYPE_SUM*)sum);
  LocalTensor<DTYPE_TERMS> tile(TPosition::VECCALC, 0, 8);
  SetAtomicAdd<float>();
  for (uint32_t i = 0; i < list.GetSize() && i < tiling.weights.count; i++) {
    uint64_t shape[2];
    TensorDesc<DTYPE_TERMS> term;
    term.SetShapeAddr(shape);
    list.GetDesc(term, i);
    DataCopy(tile, term.GetDataObj()[(term.GetShape(0) - 1) * term.GetShape(1) + tiling.start], 8);
    PipeBarrier<PIPE_ALL>();
    Muls(tile, tile, tiling.negate ? -tiling.weights.values[i] : tiling.weights.values[i], 8);
    PipeBarrier<PIPE_ALL>();
    DataCopy(sumGm, tile, 8);
    PipeBarrier<PIPE_ALL>();
  }
  SetAtomicNone();
}
