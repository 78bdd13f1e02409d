// A launch project as older toolkits had them, with a half for the vendor's CPU debugger.
#include <iostream>

#ifdef ASCENDC_CPU_DEBUG
#include "tikicpulib.h"
extern "C" __global__ __aicore__ void doubling(GM_ADDR x, GM_ADDR unused, float zero);

int main() {
  auto* x = (uint8_t*)AscendC::GmAlloc(32);
  *(half*)x = 1.25;
  AscendC::SetKernelMode(KernelMode::AIV_MODE);
  ICPU_RUN_KF(doubling, 1, x, nullptr, 0);
  printf("x is %.2f\n", *(half*)x);
  AscendC::GmFree(x);
}
#else
#include "acl/acl.h"
template <typename T>
void doubling_do(uint32_t blocks, void* l2ctrl, void* stream, T* x);
extern "C" uint32_t aclrtlaunch_shifting(uint32_t, aclrtStream stream, void*, const float* tiling);

int main() {
  uint8_t* x;
  half values[2] = {1.25, 9};
  float by = 0.5;
  aclrtMalloc((void**)&x, 32, ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtMemcpy2d(x, 16, values, 2, 2, 2, ACL_MEMCPY_HOST_TO_DEVICE);
  doubling_do(1, nullptr, nullptr, x);
  aclrtlaunch_shifting(1, nullptr, x, &by);
  aclrtSynchronizeDevice();
  aclrtMemcpy2d(values, 2, x, 16, 2, 2, ACL_MEMCPY_DEVICE_TO_HOST);
  std::cout << "x is " << values[0] << " and " << values[1] << aclGetRecentErrMsg() << "\n";
}
#endif
