// Which core a kernel is on, what type of kernel it is, and its workspace.
#pragma once
#include "ascend_sim/builtin.h"

namespace AscendC {
constexpr int32_t MIX = 0, AIC = 1, AIV = 2;
}

// For users' code only. A program that never asks is built once for both kinds of core, so our headers must not.
#if defined(__DAV_CUBE__)
#define SPLIT_CORE_CUBE
constexpr int32_t g_coreType = AscendC::AIC;
#elif defined(__DAV_VEC__)
#define SPLIT_CORE_VEC
constexpr int32_t g_coreType = AscendC::AIV;
#else
constexpr int32_t g_coreType = AscendC::MIX;
#endif
#define ASCEND_IS_AIC constexpr(g_coreType == AscendC::AIC)
#define ASCEND_IS_AIV constexpr(g_coreType == AscendC::AIV)
#define ASCEND_IS_NOT_AIC constexpr(g_coreType != AscendC::AIC)
#define ASCEND_IS_NOT_AIV constexpr(g_coreType != AscendC::AIV)

SIM_PLAIN_ENUM(KernelMetaType, uint8_t, KERNEL_TYPE_AIV_ONLY, KERNEL_TYPE_AIC_ONLY, KERNEL_TYPE_MIX_AIV_1_0,
               KERNEL_TYPE_MIX_AIC_1_0, KERNEL_TYPE_MIX_AIC_1_1, KERNEL_TYPE_MIX_AIC_1_2, KERNEL_TYPE_AICORE,
               KERNEL_TYPE_VECTORCORE, KERNEL_TYPE_MIX_AICORE, KERNEL_TYPE_MIX_VECTOR_CORE)
namespace sim {
// Outside a function, it is kept for the kernels of this source.
template <KernelMetaType type, bool forKey>
static inline __attribute__((always_inline)) bool declareKernelType(bool applies) {
  if (applies && ascend_sim_in_kernel()) {
    ask<void>("declare_kernel_type", type, forKey);
  } else if (applies && (forKey || !declareSourcesType)) {
    declareSourcesType = [] { ask<void>("declare_kernel_type", type, forKey); };
  }
  return applies;
}
}  // namespace sim
#define SIM_KERNEL_TYPE(type, forKey, applies) \
  [[maybe_unused]] const bool SIM_NUMBERED(simKernelType, __COUNTER__) = ::sim::declareKernelType<type, forKey>(applies)
#define KERNEL_TASK_TYPE_DEFAULT(type) SIM_KERNEL_TYPE(type, false, true)
#ifndef SIM_SCAN  // load_operator reads the keys from its uses
#define TILING_KEY_IS(key) (TILING_KEY_VAR == (key))
#endif

inline uint8_t* GetSysWorkSpacePtr() { return sim::ask<uint8_t*>("get_sys_workspace"); }

namespace AscendC {

inline int64_t GetBlockIdx() { return ascend_sim_block.index; }
inline int64_t GetBlockNum() { return ascend_sim_block.count; }
inline int64_t GetSubBlockIdx() { return ascend_sim_block.subIndex; }
inline int64_t GetSubBlockNum() { return ascend_sim_block.ratio; }
inline int64_t GetTaskRatio() { return ascend_sim_block.ratio; }
inline int64_t GetTaskRation() { return ascend_sim_block.ratio; }

using ::GetSysWorkSpacePtr;
inline void SetSysWorkspace(uint8_t* workspace) { sim::ask<void>("offer_sys_workspace", workspace); }
inline void SetSysWorkSpace(uint8_t* workspace) { SetSysWorkspace(workspace); }
inline void SetSysWorkspaceForce(uint8_t* workspace) { sim::systemWorkspace(workspace); }
inline uint8_t* GetUserWorkspace(uint8_t* workspace) { return sim::ask<uint8_t*>("get_user_workspace", workspace); }

// The simulated cores start in their default state, and need no address to signal each other.
inline void InitSocState() {}
inline void clearWorkspace(uint8_t*) {}
inline void SetSyncBaseAddr(uint64_t) {}

}  // namespace AscendC

using AscendC::SetSysWorkspace;
inline void set_ffts_base_addr(uint64_t) {}
