// Flags between pipes and between cores, and barriers.
#pragma once
#include "ascend_sim/tensors.h"

namespace AscendC {

SIM_ENUM(HardEvent, uint8_t, MTE2_MTE1, MTE1_MTE2, MTE1_M, M_MTE1, MTE2_V, V_MTE2, MTE3_V, V_MTE3, M_V, V_M, V_V,
         MTE3_MTE1, MTE1_MTE3, MTE1_V, MTE2_M, M_MTE2, V_MTE1, M_FIX, FIX_M, MTE3_MTE2, MTE2_MTE3, S_V, V_S, S_MTE2,
         MTE2_S, S_MTE3, MTE3_S, MTE2_FIX, FIX_MTE2, FIX_S, M_S, FIX_MTE3, MTE1_FIX, FIX_MTE1, FIX_FIX, MAX)
using TEventID = int8_t;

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
template <bool isAIVOnly = true>
void SyncAll() {
  sim::record("sync_all", isAIVOnly);
}

}  // namespace AscendC
