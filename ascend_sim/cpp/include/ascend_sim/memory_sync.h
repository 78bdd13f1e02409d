// Synchronisation through global memory, and Scalar's ways to it: its caches, and the calls that go past them.
#pragma once
#include "ascend_sim/sync.h"

namespace sim {

// Cleaning and reading again is how a kernel polls, so it counts as many reads.
template <typename... Arguments>
SIM_INLINE void cleanCache(const Arguments&... arguments) {
  Word reads = *ascend_sim_direct_reads();
  record("data_cache_clean_and_invalid", arguments...);
  *ascend_sim_direct_reads() = reads ? reads + 1024 : 0;
}

}  // namespace sim

namespace AscendC {

using SimGlobalCounts = const GlobalTensor<int32_t>&;
using SimLocalCounts = const LocalTensor<int32_t>&;

template <bool isAIVOnly = true>
void SyncAll(SimGlobalCounts gmWorkspace, SimLocalCounts ubWorkspace, int32_t usedCores = 0) {
  sim::ask<void>("soft_sync_all", gmWorkspace, ubWorkspace, usedCores, isAIVOnly);
}
template <bool isAIVOnly = true>
void IBSet(SimGlobalCounts gmWorkspace, SimLocalCounts ubWorkspace, int32_t blockIdx, int32_t eventID) {
  sim::ask<void>("ib_set", gmWorkspace, ubWorkspace, blockIdx, eventID, isAIVOnly);
}
template <bool isAIVOnly = true>
void IBWait(SimGlobalCounts gmWorkspace, SimLocalCounts ubWorkspace, int32_t blockIdx, int32_t eventID) {
  sim::ask<void>("ib_wait", gmWorkspace, ubWorkspace, blockIdx, eventID, isAIVOnly);
}

#define SIM_IN_TURN(Name, python)                                             \
  inline void Name(SimGlobalCounts gmWorkspace, SimLocalCounts ubWorkspace) { \
    sim::ask<void>(python, gmWorkspace, ubWorkspace);                         \
  }
SIM_IN_TURN(InitDetermineComputeWorkspace, "init_determine_compute_workspace")
SIM_IN_TURN(WaitPreBlock, "wait_pre_block")
SIM_IN_TURN(NotifyNextBlock, "notify_next_block")
#undef SIM_IN_TURN

enum class PipeMode : uint8_t { SCALAR_MODE, MTE3_MODE, MAX };

template <PipeMode pipeMode>
class GroupBarrier {
  static_assert(pipeMode == PipeMode::MTE3_MODE, "GroupBarrier has only PipeMode::MTE3_MODE");

 public:
  GroupBarrier(GM_ADDR groupWorkspace, uint32_t arriveSize, uint32_t waitSize) {
    simBarrier.make("GroupBarrier", groupWorkspace, arriveSize, waitSize);
  }
  void Arrive(uint32_t arriveIndex) { sim::ask<void>(".arrive", simBarrier, arriveIndex); }
  void Wait(uint32_t waitIndex) { sim::ask<void>(".wait", simBarrier, waitIndex); }
  uint64_t GetWorkspaceLen() { return sim::ask<uint64_t>(".get_workspace_len", simBarrier); }

 private:
  sim::Object simBarrier;
};

// These ask, since the UB that they use depends on what has been reserved.
template <typename T>
void InitOutput(GlobalTensor<T> dst, uint32_t size, T value = 0) {
  sim::ask<void>("init_output", dst, size, value);
}
template <typename T>
void InitGlobalMemory(const GlobalTensor<T>& dst, uint64_t size, T value) {
  sim::ask<void>("init_global_memory", dst, size, value);
}
template <typename T>
void Fill(const GlobalTensor<T>& dst, uint64_t size, T value) {
  InitGlobalMemory(dst, size, value);
}

SIM_ENUM(CacheLine, uint64_t, SINGLE_CACHE_LINE = 0, ENTIRE_DATA_CACHE)
SIM_ENUM(DcciDst, uint64_t, CACHELINE_ALL = 0, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC)
SIM_ENUM(MemDsbT, int, ALL = 0, DDR, UB, SEQ)

template <typename T, CacheLine entireType, DcciDst dcciDst = DcciDst::CACHELINE_OUT>
void DataCacheCleanAndInvalid(const GlobalTensor<T>& dst) {
  // The whole cache is often cleaned through a tensor that points nowhere.
  if constexpr (entireType == CacheLine::ENTIRE_DATA_CACHE) {
    sim::cleanCache(entireType, dcciDst);
  } else {
    sim::cleanCache(dst, entireType, dcciDst);
  }
}
template <typename T, CacheLine entireType, DcciDst dcciDst>
void DataCacheCleanAndInvalid(const LocalTensor<T>& dst) {
  sim::cleanCache(dst, entireType, dcciDst);
}
template <typename T>
void DataCachePreload(const GlobalTensor<uint64_t>& src, T cacheOffset) {
  sim::record("data_cache_preload", src, cacheOffset);
}
inline void ICachePreLoad(int64_t preFetchLen) { sim::record("icache_preload", preFetchLen); }
inline int64_t GetICachePreloadStatus() { return sim::ask<int64_t>("get_icache_preload_status"); }
template <MemDsbT arg0>
void DataSyncBarrier() {
  sim::record("data_sync_barrier", arg0);
}

template <typename T>
T ReadGmByPassDCache(T* addr) {
  return sim::ask<std::remove_cv_t<T>>("read_gm_by_pass_dcache", addr);
}
template <typename T>
void WriteGmByPassDCache(T* addr, T value) {
  sim::record("write_gm_by_pass_dcache", addr, value);
}

#define SIM_SCALAR_ATOMIC(Name, python)         \
  template <typename T>                         \
  T Name(T* address, T value) {                 \
    return sim::ask<T>(python, address, value); \
  }
SIM_SCALAR_ATOMIC(AtomicAdd, "atomic_add")
SIM_SCALAR_ATOMIC(AtomicMax, "atomic_max")
SIM_SCALAR_ATOMIC(AtomicMin, "atomic_min")
SIM_SCALAR_ATOMIC(AtomicExch, "atomic_exch")
#undef SIM_SCALAR_ATOMIC
template <typename T>
T AtomicCas(T* address, T value1, T value2) {
  return sim::ask<T>("atomic_cas", address, value1, value2);
}

}  // namespace AscendC

// The compiler's own forms.
enum cache_line_t : uint64_t { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum dcci_dst_t : uint64_t { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };
enum mem_dsb_t { DSB_ALL, DSB_DDR, DSB_UB, DSB_SEQ };

inline void icache_preload(int64_t length) { AscendC::ICachePreLoad(length); }
inline void dcci(const volatile void* address, uint64_t entire, uint64_t dst = CACHELINE_OUT) {
  auto* line = entire ? nullptr : static_cast<uint8_t*>(const_cast<void*>(address));
  sim::cleanCache(line, AscendC::CacheLine(entire), AscendC::DcciDst(dst));
}
inline void dsb(mem_dsb_t memory) { sim::record("data_sync_barrier", AscendC::MemDsbT(memory)); }
inline void dc_preload(const volatile void*, int64_t offset) { sim::record("data_cache_preload", nullptr, offset); }
