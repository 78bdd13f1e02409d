// Only the cube core reads the tiling. Each vector core multiplies 16 rows of its own.
#include "kernel_operator.h"
#include "lib/matmul_intf.h"
using namespace AscendC;

template <typename T>
__aicore__ inline GlobalTensor<T> At(GM_ADDR memory, int offset) {
  GlobalTensor<T> tensor;
  tensor.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(memory) + offset);
  return tensor;
}

extern "C" __global__ __aicore__ void product(GM_ADDR a, GM_ADDR b, GM_ADDR c) {
#ifdef DECLARED
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_2);
#endif
  TCubeTiling own, *tiling = nullptr;
#ifdef __DAV_C220_CUBE__
  own.M = own.singleCoreM = own.baseM = own.N = own.singleCoreN = own.baseN = own.baseK = 16;
  own.Ka = own.Kb = 32;
  own.singleCoreK = 16 * (1 + GetBlockIdx());
  own.depthA1 = own.depthB1 = own.stepM = own.stepN = own.stepKa = own.stepKb = own.usedCoreNum = 1;
  own.dbL0A = own.dbL0B = own.dbL0C = 1;
  tiling = &own;
#endif
  using Half = MatmulType<TPosition::GM, CubeFormat::ND, half>;
  TPipe pipe;
  Matmul<Half, Half, MatmulType<TPosition::GM, CubeFormat::ND, float>> unused, mm;
  REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), unused, mm, tiling);
  mm.SetTensorA(At<half>(a, GetBlockIdx() * 16 * 32));
  mm.SetTensorB(At<half>(b, 0));
  mm.IterateAll(At<float>(c, GetBlockIdx() * 16 * 16));
  mm.End();
}
