// Flags between pipes and between cores, and barriers.
#pragma once
#include "ascend_sim/tensors.h"

namespace AscendC {

SIM_ENUM(HardEvent, uint8_t, MTE2_MTE1, MTE1_MTE2, MTE1_M, M_MTE1, MTE2_V, V_MTE2, MTE3_V, V_MTE3, M_V, V_M, V_V,
         MTE3_MTE1, MTE1_MTE3, MTE1_V, MTE2_M, M_MTE2, V_MTE1, M_FIX, FIX_M, MTE3_MTE2, MTE2_MTE3, S_V, V_S, S_MTE2,
         MTE2_S, S_MTE3, MTE3_S, MTE2_FIX, FIX_MTE2, FIX_S, M_S, FIX_MTE3, MTE1_FIX, FIX_MTE1, FIX_FIX, MAX)
using TEventID = int8_t;
constexpr TEventID INVALID_TEVENTID = -1;

template <HardEvent event>
void SetFlag(int32_t eventId) {
  sim::record("set_flag", event, eventId);
}
template <HardEvent event>
void WaitFlag(int32_t eventId) {
  sim::record("wait_flag", event, eventId);
}
template <pipe_t pipe>
void PipeBarrier() {
  sim::record("pipe_barrier", pipe);
}

template <uint8_t modeId, pipe_t pipe>
void CrossCoreSetFlag(uint16_t flagId) {
  sim::record("cross_core_set_flag", flagId, modeId, pipe);
}
template <uint8_t modeId = 0, pipe_t pipe = PIPE_S>
void CrossCoreWaitFlag(uint16_t flagId) {
  sim::record("cross_core_wait_flag", flagId, modeId, pipe);
}

struct SyncAllConfig {
  pipe_t triggerPipe, waitPipe;
};
inline constexpr SyncAllConfig DEFAULT_SYNC_ALL_CONFIG = {PIPE_ALL, PIPE_ALL};
template <bool isAIVOnly = true, const SyncAllConfig& config = DEFAULT_SYNC_ALL_CONFIG>
void SyncAll() {
  sim::record("hardware_sync_all", isAIVOnly, config.triggerPipe, config.waitPipe);
}

using MutexID = uint8_t;
struct Mutex {
  template <pipe_t pipe>
  static void Lock(MutexID id) {
    sim::record("mutex_lock", id, pipe);
  }
  template <pipe_t pipe>
  static void Unlock(MutexID id) {
    sim::record("mutex_unlock", id, pipe);
  }
};
inline MutexID AllocMutexID() { return sim::ask<MutexID>("alloc_mutex_id"); }
inline void ReleaseMutexID(MutexID id) { sim::record("release_mutex_id", id); }

constexpr uint16_t GetffstMsg(uint16_t mode, uint16_t flagId) { return 1 | (mode & 0x3) << 4 | (flagId & 0xf) << 8; }

}  // namespace AscendC

// The compiler's own forms.
inline void pipe_barrier(pipe_t pipe) { sim::record("pipe_barrier", pipe); }
inline void set_flag(pipe_t source, pipe_t target, int id) { sim::record("set_flag_between", source, target, id); }
inline void wait_flag(pipe_t source, pipe_t target, int id) { sim::record("wait_flag_between", source, target, id); }
inline void ffts_cross_core_sync(pipe_t pipe, uint64_t message) { sim::record("ffts_cross_core_sync", pipe, message); }
inline void wait_flag_dev(int64_t id) { sim::record("cross_core_wait_flag", id); }
inline void set_intra_block(pipe_t pipe, int64_t id) { sim::record("cross_core_set_flag", id, 4, pipe); }
inline void wait_intra_block(pipe_t pipe, int64_t id) { sim::record("cross_core_wait_flag", id, 4, pipe); }
