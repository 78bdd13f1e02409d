// The host half of a project that is built with ASCENDC_CPU_DEBUG. Its kernels are launched and timed as any others.
#pragma once
#include <iostream>
#include <string>
#include <vector>

#include "acl/acl.h"
#include "kernel_operator.h"

enum class KernelMode { MIX_MODE = 0, AIC_MODE, AIV_MODE };

namespace AscendC {

using ::KernelMode;
// A kernel gets the kinds of core that it declares or has work for.
inline void SetKernelMode(KernelMode) {}

inline void* GmAlloc(size_t size) {
  void* pointer;
  return aclrtMalloc(&pointer, size, ACL_MEM_MALLOC_HUGE_FIRST), pointer;
}
inline void GmFree(void* pointer) { aclrtFree(pointer); }

}  // namespace AscendC

// clang-format off
#define ICPU_RUN_KF(kernel, blocks, ...) kernel<<<blocks>>>(__VA_ARGS__)
// clang-format on

// A kernel that reads the key does not compile without TILING_KEY_VAR.
#ifdef TILING_KEY_VAR
#define ICPU_SET_TILING_KEY(key) ascendc_assert(TILING_KEY_IS(key) && "give this key as -D TILING_KEY_VAR=KEY")
#else
#define ICPU_SET_TILING_KEY(key) void(key)
#endif
