// Ways of writing that the vendor's own operators have, and its manual does not show.
#include "kernel_operator.h"
#include "lib/matmul_intf.h"
using namespace AscendC;

KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_1);
constexpr float FLT_MAX = 3e38f;

template <typename IMPL, typename INPUT>
class OwnCopy {
  MATMUL_USE_MODULE_ON(CubeInBuffer, INPUT::TAG);
  void Reset() { MATMUL_MODULE(CubeInBuffer)->Reset(); }
};
template <const auto& config, typename IMPL, typename A, typename B, typename C, typename Bias>
struct OwnPolicy : Impl::Detail::MatmulPolicy<config, IMPL, A, B, C, Bias> {
  using CopyCubeInA = OwnCopy<IMPL, MatmulInputAType<A, typename A::T>>;
};

extern "C" __global__ __aicore__ void habits(GM_ADDR out, bool ownPolicy) {
  if (ownPolicy) {
    using Half = MatmulType<TPosition::GM, CubeFormat::ND, half>;
    MatmulImpl<Half, Half, Half, Half, CFG_NORM, MatmulCallBackFunc<>, OwnPolicy> product;
    TCubeTiling tiling;
    product.Init(&tiling);
  }
  GlobalTensor<float> whole, rest;
  whole.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(out));
  rest.SetGlobalBuffer(whole[3].address_);
  if ASCEND_IS_AIV
    rest.SetValue(0, FLT_MAX);
}
