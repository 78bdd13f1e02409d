// The clock, the control register, and the marks for the vendor's tools.
#pragma once
#include "ascend_sim/sync.h"

namespace AscendC {

inline int64_t GetSystemCycle() { return sim::ask<int64_t>("get_system_cycle"); }
inline uint32_t GetRuntimeUBSize() { return ASCEND_SIM_UB_BYTES; }

template <int8_t startBit, int8_t endBit>
void SetCtrlSpr(int64_t value) {
  sim::record("set_ctrl_spr", startBit, endBit, value);
}
template <int8_t startBit, int8_t endBit>
int64_t GetCtrlSpr() {
  return sim::ask<int64_t>("get_ctrl_spr", startBit, endBit);
}
template <int8_t startBit, int8_t endBit>
void ResetCtrlSpr() {
  sim::record("reset_ctrl_spr", startBit, endBit);
}

SIM_ENUM(SaturationMode, uint8_t, FLOAT, CAST)
template <SaturationMode mode>
void SetSaturationFlag(bool enableSat) {
  sim::record("set_saturation_flag", mode, enableSat);
}
template <SaturationMode mode>
bool GetSaturationFlag() {
  return sim::ask<bool>("get_saturation_flag", mode);
}

SIM_ENUM(AtomicDtype, int, ATOMIC_NONE = 0, ATOMIC_F32, ATOMIC_F16, ATOMIC_S16, ATOMIC_S32, ATOMIC_S8, ATOMIC_BF16)
SIM_ENUM(AtomicOp, int, ATOMIC_SUM = 0)
template <AtomicDtype type, AtomicOp op>
void SetStoreAtomicConfig() {
  sim::record("set_store_atomic_config", type, op);
}
inline void GetStoreAtomicConfig(uint16_t& atomicType, uint16_t& atomicOp) {
  atomicType = sim::ask<uint16_t>("store_atomic_field", 0), atomicOp = sim::ask<uint16_t>("store_atomic_field", 1);
}

template <int count = 1>
void Nop() {
  if (count > 0) PipeBarrier<PIPE_ALL>();
}

enum class EngineType : int32_t { AIC = 1, AIV = 2 };
template <EngineType engine, auto function, typename... Arguments>
void Async(Arguments... arguments) {
  if (sim::ask<bool>(engine == EngineType::AIC ? "ascend_is_aic" : "ascend_is_aiv")) function(arguments...);
}

// They do something only once kernels are fused into a SuperKernel.
template <pipe_t aivPipe = PIPE_MTE3, pipe_t aicPipe = PIPE_FIX, bool force = false>
void SetNextTaskStart() {}
template <bool force = false>
void WaitPreTaskEnd() {}

// They mark stretches for the vendor's profiler. Here the whole launch is always timed and traced.
inline void MetricsProfStart() {}
inline void MetricsProfStop() {}
template <pipe_t pipe, uint16_t index>
void MarkStamp() {}
template <pipe_t pipe>
void MarkStamp(uint16_t) {}

}  // namespace AscendC

// Ours: a grouped kernel says that it turns to the next entry of its list, whose arithmetic would be free otherwise.
#define ASCEND_SIM_NEXT_GROUP() sim::record("next_group")

#define TRACE_START(...)
#define TRACE_STOP(...)
inline void asc_prof_start() {}
inline void asc_prof_stop() {}

// The compiler's own forms.
inline int64_t get_sys_cnt() { return AscendC::GetSystemCycle(); }
inline int64_t get_ctrl() { return AscendC::GetCtrlSpr<0, 63>(); }
inline void set_ctrl(uint64_t word) { AscendC::SetCtrlSpr<0, 63>(word); }
constexpr uint64_t sbitset0(uint64_t word, int64_t bit) { return word & ~(uint64_t(1) << bit); }
constexpr uint64_t sbitset1(uint64_t word, int64_t bit) { return word | uint64_t(1) << bit; }

inline void set_atomic_none() { sim::record("set_atomic_none"); }
inline void set_atomic_add() { sim::record("set_atomic_add"); }
inline void set_atomic_max() { sim::record("set_atomic_max"); }
inline void set_atomic_min() { sim::record("set_atomic_min"); }
// Naming a type is what turns atomics on.
inline void set_atomic_f32() { AscendC::SetCtrlSpr<6, 8>(1); }
inline void set_atomic_f16() { AscendC::SetCtrlSpr<6, 8>(2); }
inline void set_atomic_s16() { AscendC::SetCtrlSpr<6, 8>(3); }
inline void set_atomic_s32() { AscendC::SetCtrlSpr<6, 8>(4); }
inline void set_atomic_s8() { AscendC::SetCtrlSpr<6, 8>(5); }
inline void set_atomic_bf16() { AscendC::SetCtrlSpr<6, 8>(6); }
