// TPipe, TQue, TBuf and TBufPool. A queue's Python object is made when it is given memory.
#pragma once
#include "ascend_sim/std.h"
#include "ascend_sim/sync.h"

namespace AscendC {

struct TQueConfig {
  bool nd2nz = false, nz2nd = false, scmBlockGroup = false;
  uint32_t bufferLen = 0, bufferNumber = 0, consumerSize = 0;
  TPosition consumer[8] = {};
  bool enableStaticEvtId = false, enableLoopQueue = false;
};

constexpr TQueConfig GetTQueConfig(bool nd2nz, bool nz2nd, bool scmBlockGroup, uint32_t bufferLen,
                                   uint32_t bufferNumber, uint32_t consumerSize, const TPosition[],
                                   bool enableStaticEvtId = false, bool enableLoopQueue = false) {
  return {nd2nz, nz2nd, scmBlockGroup, bufferLen, bufferNumber, consumerSize, {}, enableStaticEvtId, enableLoopQueue};
}

using TBufHandle = uint8_t*;

// How a pool of the user's own hands a queue or a TBuf its buffers, one by one.
#define SIM_PLACED_BY_HAND                                                                    \
  void InitStartBufHandle(TBufHandle, uint8_t num, uint32_t) { simMake(), simBuffers = num; } \
  template <typename Pool>                                                                    \
  void InitBufHandle(Pool* pool, uint32_t, TBufHandle, uint32_t address, uint32_t len) {      \
    sim::record(".place_buffer", pool->simPool, this->simQueue, simBuffers, address, len);    \
  }                                                                                           \
  uint8_t simBuffers = 0;

template <TPosition src, TPosition dst, int32_t depth, auto mask = 0>
class TQueBind {
 public:
  template <typename T>
  LocalTensor<T> AllocTensor() {
    return sim::askOnce<LocalTensor<T>>(".alloc_tensor", simQueue, sim::type<PrimT<T>>());
  }
  template <typename T>
  void AllocTensor(LocalTensor<T>& tensor) {
    tensor = AllocTensor<T>();
  }
  template <typename T>
  bool EnQue(const LocalTensor<T>& tensor) {
    return sim::askOnce<void>(".enque", simQueue, tensor), true;
  }
  template <TPosition from, TPosition to, typename T>
  bool EnQue(const LocalTensor<T>& tensor) {
    return sim::askOnce<void>(".enque", simQueue, tensor, from, to), true;
  }
  template <typename T>
  LocalTensor<T> DeQue() {
    return sim::askOnce<LocalTensor<T>>(".deque", simQueue, sim::type<PrimT<T>>());
  }
  void DeQue() { DeQue<uint8_t>(); }
  template <typename T>
  void DeQue(LocalTensor<T>& tensor) {
    tensor = DeQue<T>();
  }
  template <TPosition from, TPosition to, typename T>
  LocalTensor<T> DeQue() {
    return sim::askOnce<LocalTensor<T>>(".deque", simQueue, sim::type<PrimT<T>>(), from, to);
  }
  template <typename T>
  void FreeTensor(const LocalTensor<T>& tensor) {
    sim::askOnce<void>(".free_tensor", simQueue, tensor);
  }
  void FreeAllEvent() { sim::record(".free_all_event", simQueue); }

  bool VacantInQue() { return sim::askOnce<bool>(".vacant_in_que", simQueue); }
  bool HasTensorInQue() { return sim::askOnce<bool>(".has_tensor_in_que", simQueue); }
  bool HasIdleBuffer() { return sim::askOnce<bool>(".has_idle_buffer", simQueue); }
  int32_t GetTensorCountInQue() { return sim::askOnce<int32_t>(".get_tensor_count_in_que", simQueue); }

  SIM_PLACED_BY_HAND
  void simMake() { simQueue.make("TQueBind", src, dst, depth); }
  sim::Object simQueue;
};

template <TPosition pos, int32_t depth, auto mask = 0>
class TQue : public TQueBind<pos, pos, depth, mask> {
 public:
  SIM_PLACED_BY_HAND
  void simMake() { this->simQueue.make("TQue", pos, depth); }
};

template <TPosition pos, int32_t depth = 1, auto mask = 0>
using TSCM = TQueBind<pos, TPosition::TSCM, depth, mask>;

template <TPosition pos = TPosition::LCM>
class TBuf {
 public:
  template <typename T>
  LocalTensor<T> Get() {
    return sim::askOnce<LocalTensor<T>>(".get", simQueue, sim::type<PrimT<T>>());
  }
  template <typename T>
  LocalTensor<T> Get(uint32_t len) {
    return GetWithOffset<T>(len, 0);
  }
  template <typename T>
  LocalTensor<T> GetWithOffset(uint32_t size, uint32_t bufOffset) {
    LocalTensor<T> part = Get<uint8_t>()[bufOffset].template ReinterpretCast<T>();
    part.SetSize(size);
    return part;
  }

  // As a queue it hands out its one buffer, and orders nothing.
  template <typename T>
  LocalTensor<T> AllocTensor() {
    return Get<T>();
  }
  template <typename T>
  LocalTensor<T> DeQue() {
    return Get<T>();
  }
  template <typename T>
  void EnQue(const LocalTensor<T>&) {}
  template <typename T>
  void FreeTensor(const LocalTensor<T>&) {}

  SIM_PLACED_BY_HAND
  void simMake() { simQueue.make("TBuf", pos); }
  sim::Object simQueue;
};

}  // namespace AscendC

namespace sim {

// What a TPipe and a TBufPool both do.
struct Pool {
  template <typename Queue>
  bool InitBuffer(Queue& que, Field num, Field len) {
    return que.simMake(), record(".init_buffer", simPool, que.simQueue, num, len), true;
  }
  template <AscendC::TPosition pos>
  bool InitBuffer(AscendC::TBuf<pos>& buf, Field len) {
    return InitBuffer(buf, 1, len);
  }
  // Each tuple is a buffer's address and length.
  template <typename Queue, typename... Addresses, typename... Lengths>
  bool InitBuffer(Queue& que, const std::tuple<Addresses, Lengths>&... buffers) {
    Field addresses[] = {Field(std::get<0>(buffers))...}, lengths[] = {Field(std::get<1>(buffers))...};
    return que.simMake(), record(".place", simPool, que.simQueue, addresses, lengths), true;
  }
  template <typename Part>
  bool InitBufPool(Part& bufPool, Field len) {
    return bufPool.simMake(), record(".init_buf_pool", simPool, bufPool.simPool, len), true;
  }
  template <typename Part, typename Shared>
  bool InitBufPool(Part& bufPool, Field len, Shared& shareBuf) {
    return bufPool.simMake(), record(".init_buf_pool", simPool, bufPool.simPool, len, shareBuf.simPool), true;
  }
  void Reset() { record(".reset", simPool); }

  Object simPool;
};

}  // namespace sim

namespace AscendC {

template <TPosition pos, uint32_t bufIDSize = 4>
class TBufPool : public sim::Pool {
 public:
  void simMake() { simPool.make("TBufPool", pos, bufIDSize); }
};

// Makes a class a pool whose own InitBuffer places the buffers.
#define EXTERN_IMPL_BUFPOOL(Name, position, mostBuffers)                                    \
 public:                                                                                    \
  static constexpr AscendC::TPosition poolPos = position;                                   \
  void Init() { simUsed = simCount = 0; }                                                   \
  void Reset() { Init(), sim::record(".reset", simPool); }                                  \
  uint32_t GetCurAddr() { return sim::ask<uint32_t>(".first_address", simPool) + simUsed; } \
  void SetCurAddr(uint32_t address) { simUsed += address - GetCurAddr(); }                  \
  uint8_t GetCurBufSize() { return simCount; }                                              \
  void SetCurBufSize(uint8_t count) { simCount = count; }                                   \
  AscendC::TBufHandle GetBufHandle(uint8_t index) { return simHandles + index; }            \
  void simMake() { Init(), simPool.make("TBufPool", poolPos, mostBuffers); }                \
  sim::Object simPool;                                                                      \
  uint32_t simUsed = 0;                                                                     \
  uint8_t simCount = 0, simHandles[mostBuffers]

// Every TPipe stands for the block's one pipe, which is its first object.
class TPipe : public sim::Pool {
 public:
  TPipe() : TPipe(nullptr) { Init(); }
  explicit constexpr TPipe(decltype(nullptr)) : Pool{{1}} {}
  void Init() { sim::record("start_pipe", simPool); }
  void Destroy() { Reset(); }
  void DestroyWithoutPipeAll() { sim::record(".release", simPool); }

  TEventID FetchEventID(HardEvent event) { return sim::askOnce<TEventID>(".fetch_event_id", simPool, event); }
  template <HardEvent event>
  TEventID FetchEventID() {
    return FetchEventID(event);
  }
  template <HardEvent event>
  TEventID AllocEventID() {
    return sim::askOnce<TEventID>(".alloc_event_id", simPool, event);
  }
  template <HardEvent event>
  void ReleaseEventID(TEventID id) {
    sim::askOnce<void>(".release_event_id", simPool, id, event);
  }

  template <TPosition pos, typename T>
  LocalTensor<T> GetAbsAddr(int32_t offset, int32_t size) const {
    return {pos, uint32_t(offset * sizeof(T)), uint32_t(size)};
  }
};

template <pipe_t src, pipe_t dst>
class TQueSync {
 public:
  void SetFlag(TEventID id) { sim::record("set_flag_between", src, dst, id); }
  void WaitFlag(TEventID id) { sim::record("wait_flag_between", src, dst, id); }
};

template <typename T, TPosition pos>
bool PopStackBuffer(LocalTensor<T>& popBuffer) {
  return popBuffer = sim::ask<LocalTensor<T>>("pop_stack_buffer", sim::type<PrimT<T>>(), pos), true;
}

}  // namespace AscendC

inline AscendC::TPipe* GetTPipePtr() {
  static AscendC::TPipe pipe(nullptr);
  return &pipe;
}

namespace AscendC {
using ::GetTPipePtr;
}
