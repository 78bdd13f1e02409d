// Its class has the name of the one in shifting.cpp.
#include "kernel_operator.h"
using namespace AscendC;

struct Kernel {
  __aicore__ __attribute__((noinline)) inline void Process(GM_ADDR x) {
    GlobalTensor<half> values;
    values.SetGlobalBuffer((__gm__ half*)x);
    values.SetValue(0, 2 * float(values.GetValue(0)));
  }
};

extern "C" __global__ __aicore__ void doubling(GM_ADDR x, GM_ADDR unused, float zero) {
  if (!unused && zero == 0) Kernel().Process(x);
}

#ifndef ASCENDC_CPU_DEBUG
template <typename T>
void doubling_do(uint32_t blocks, void* l2ctrl, void* stream, T* x) {
  doubling<<<blocks, l2ctrl, stream>>>(x, NULL, 0);
  doubling<<<blocks, 0, stream>>>(x, 0, 0);
}
template void doubling_do(uint32_t, void*, void*, uint8_t*);
#endif
