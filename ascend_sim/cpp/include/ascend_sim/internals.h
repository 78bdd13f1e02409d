// Undocumented parts of the vendor's headers that operators call all the same, each as its documented equal.
#pragma once
#include "ascend_sim/adv.h"
#include "ascend_sim/copies.h"
#include "ascend_sim/rearranging.h"
#include "ascend_sim/reductions.h"
#include "ascend_sim/system.h"

namespace AscendC {

constexpr uint32_t VECTOR_REG_WIDTH = GetVecLen(), F32_INF = 0x7f800000, F32_NEG_INF = 0xff800000;
constexpr size_t RESERVED_WORKSPACE = 16 << 20;

struct AscendCUtils {
  static constexpr int32_t GetBitSize(int32_t bytes) { return 8 * bytes; }
  static constexpr int32_t GetC0Size() { return DEFAULT_C0_SIZE; }
  static constexpr int32_t GetC0Count(int32_t elementBytes) { return DEFAULT_C0_SIZE / elementBytes; }
  template <typename T, bool isSetMask = true, typename... Mask>
  static void SetMask(Mask... mask) {
    if (isSetMask) SetVectorMask<T>(mask...);
  }
  template <typename T>
  static void SetMaskCount() {
    AscendC::SetMaskCount();
  }
  template <typename T>
  static void SetMaskNorm() {
    AscendC::SetMaskNorm();
  }
  static void ResetMask() { AscendC::ResetMask(); }
  static void SetOverflow(uint64_t keepsInf) { SetCtrlSpr<48, 48>(keepsInf == 1); }
};

// The bits of the sum, in the low end.
inline int64_t GetAccVal() { return GetAccVal<uint32_t>(); }

template <pipe_t pipe>
void NotifyEvent(uint16_t flagId) {
  CrossCoreSetFlag<2, pipe>(flagId);
}
template <pipe_t pipe = PIPE_S>
void WaitEvent(uint16_t flagId) {
  CrossCoreWaitFlag<2, pipe>(flagId);
}

template <typename T, typename Params, typename PadParams>
void DataCopyPadGm2UBImpl(T* dst, const T* src, const Params& params, const PadParams& pad) {
  sim::record("data_copy_pad", dst, src, params, pad);
}
template <typename T, typename Params>
void DataCopyPadUB2GMImpl(T* dst, const T* src, const Params& params) {
  sim::record("data_copy_pad", dst, src, params);
}
template <typename T>
void TransDataTo5HDImpl(T* const dstList[], T* const srcList[], const TransDataTo5HDParams& params) {
  TransDataTo5HD<T>(reinterpret_cast<const uint64_t*>(dstList), reinterpret_cast<const uint64_t*>(srcList), params);
}
template <typename T>
void TransDataTo5HDImpl(const uint64_t dstList[], const uint64_t srcList[], const TransDataTo5HDParams& params) {
  TransDataTo5HD<T>(dstList, srcList, params);
}

#define SIM_UNDER_MASK(Name, python)                                                                                 \
  template <typename T>                                                                                              \
  void Name##IntrinsicsImpl(T* dst, const T* src, int32_t repeats, int32_t dstRep, int32_t srcBlk, int32_t srcRep) { \
    sim::record(python, dst, src, repeats, sim::VectorMask(MASK_PLACEHOLDER), dstRep, srcBlk, srcRep, false);        \
  }
SIM_UNDER_MASK(BlockReduceSum, "block_reduce_sum")
SIM_UNDER_MASK(BlockReduceMax, "block_reduce_max")
SIM_UNDER_MASK(BlockReduceMin, "block_reduce_min")
#undef SIM_UNDER_MASK

template <typename... Rest>
constexpr SoftMaxTiling SoftMaxFlashV2TilingFuncImpl(uint32_t srcM, uint32_t srcK, Rest... rest) {
  return SoftMaxFlashV2TilingFunc({srcM, srcK, srcM, srcK}, rest...);
}

// Dumps need no memory of their own here.
template <typename... Arguments>
void InitDump(Arguments...) {}

// It tells the vendor's checker of memory of a tensor. Ours knows them all.
inline void OOMCheckAddrRange(const void*, uint64_t) {}

}  // namespace AscendC

// It fetches instructions early, which are not timed.
#define PRELOAD(lines)
