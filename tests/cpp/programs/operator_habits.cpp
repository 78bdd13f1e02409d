// Ways of writing that the vendor's own operators have, and its manual does not show.
#include "kernel_operator.h"
#include "lib/matmul_intf.h"
using namespace AscendC;

KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_1);
constexpr float FLT_MAX = 3e38f;
static_assert(CeilDiv(33u, 16) == 3 && CeilAlign(33u, 16) == 48 && CeilAlign(70001, 16) == 70016);
static_assert(Align(70001u, 32u) == 70016);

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

using Tile = const LocalTensor<float>&;

// Only the 950 has a Neg, and a Copy that takes a count.
template <typename T>
__aicore__ inline void Copy(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count) {
  Adds(dst, src, T(0), count);
}
template <typename T>
__aicore__ inline void Neg(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count) {
  Muls(dst, src, T(-1), count);
}

// y = exp(x * x - x) + x, in repeats of 64.
extern "C" __global__ __aicore__ void byPointer(GM_ADDR x, int repeats) {
  if ASCEND_IS_AIC
    return;
  void (*const byCount)(Tile, Tile, Tile, const int32_t&) = Mul;
  void (*const byMask)(Tile, Tile, Tile, uint64_t, uint8_t, const BinaryRepeatParams&) = Sub;
  void (*const withOneSource)(Tile, Tile, const int32_t&) = Exp;
  GlobalTensor<float> data;
  data.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(x));
  LocalTensor<float> in(TPosition::VECCALC, 0, 20000), out(TPosition::VECCALC, 80000, 20000);
  DataCopy(in, data, 64);
  PipeBarrier<PIPE_ALL>();
  Copy(out, in, 64);
  Neg(out, out, 64);
  Neg(out, out, 64);
  byCount(out, out, in, 64);
  byMask(out, out, in, 64, 1, {});
  withOneSource(out, out, 64);
  Add(out, out, in, uint64_t(64), repeats, {});
  PipeBarrier<PIPE_ALL>();
  DataCopy(data, out, 64);
}

template <typename T>
__aicore__ inline T CeilDiv(T value, T step) {
  return (value + step - 1) / step;
}
namespace AscendC {
__aicore__ inline int OwnQuotient(int value) { return CeilDiv(value, 1000); }
}  // namespace AscendC

extern "C" __global__ __aicore__ void quotients(__gm__ int* out, int value) {
  if ASCEND_IS_AIC
    return;
  out[0] = OwnQuotient(value);
  out[1] = AscendC::CeilDiv(value, 1000u);
}
