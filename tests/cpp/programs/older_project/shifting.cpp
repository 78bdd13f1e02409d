#include "kernel_operator.h"

struct Kernel {
  __aicore__ __attribute__((noinline)) inline void Process(GM_ADDR x) { *(__gm__ half*)x += half(by); }
  float by;
};

extern "C" __global__ __aicore__ void shifting(GM_ADDR x, Kernel tiling) { tiling.Process(x); }
