// DataCopy and DataCopyPad, and the registers that bear on them.
#pragma once
#include "ascend_sim/fixpipe.h"

enum pad_t : int { PAD_NONE, PAD_MODE1, PAD_MODE2, PAD_MODE3, PAD_MODE4, PAD_MODE5, PAD_MODE6, PAD_MODE7, PAD_MODE8 };

namespace sim {

// A vector core may have to ask its cube core for a copy into L1, and such a message is never skipped.
template <typename Dst, typename Src, typename... Arguments>
SIM_INLINE void copy(const char* name, const Dst& dst, const Src& src, const Arguments&... arguments) {
  using AscendC::TPosition;
  if constexpr (std::is_same_v<decltype(dst.simPlace), LocalPlace>) {
    auto position = TPosition(dst.GetPosition());
    bool local = std::is_same_v<decltype(src.simPlace), LocalPlace>;
    if (position == TPosition::TSCM || (local && (position == TPosition::A1 || position == TPosition::B1))) {
      return ask<void>(name, dst, src, arguments...);
    }
  }
  record(name, dst, src, arguments...);
}

}  // namespace sim

namespace AscendC {

SIM_ENUM(BlockMode, uint8_t, BLOCK_MODE_NORMAL = 0, BLOCK_MODE_MATRIX, BLOCK_MODE_VECTOR, BLOCK_MODE_SMALL_CHANNEL,
         BLOCK_MODE_DEPTHWISE)
SIM_ENUM(DeqScale, uint8_t, DEQ_NONE = 0, DEQ, VDEQ, DEQ8, VDEQ8, DEQ16, VDEQ16)
SIM_ENUM(PaddingMode, uint8_t, Normal = 0, Compact)
SIM_ENUM(DataCopyMVType, uint8_t, UB_TO_OUT = 0, OUT_TO_UB)
constexpr uint32_t K_MAX_DIM = 8;

struct DataCopyParams {
  DataCopyParams() = default;
  DataCopyParams(sim::Field blockCount, sim::Field blockLen, sim::Field srcStride, sim::Field dstStride)
      : blockCount(blockCount), blockLen(blockLen), srcStride(srcStride), dstStride(dstStride) {}
  sim::Field blockCount = 1, blockLen = 0;
  union {
    sim::Field srcStride = 0, srcGap;
  };
  union {
    sim::Field dstStride = 0, dstGap;
  };
  SIM_FIELDS(DataCopyParams, blockCount, blockLen, srcStride, dstStride)
};

struct DataCopyExtParams {
  DataCopyExtParams() = default;
  DataCopyExtParams(sim::Field blockCount, sim::Field blockLen, sim::Field srcStride, sim::Field dstStride,
                    sim::Field rsv)
      : blockCount(blockCount), blockLen(blockLen), srcStride(srcStride), dstStride(dstStride), rsv(rsv) {}
  sim::Field blockCount = 1, blockLen = 0, srcStride = 0, dstStride = 0, rsv = 0;
  SIM_FIELDS(DataCopyExtParams, blockCount, blockLen, srcStride, dstStride, rsv)
};

struct DataCopyPadParams {
  DataCopyPadParams() = default;
  DataCopyPadParams(bool isPad, sim::Field leftPadding, sim::Field rightPadding, uint64_t paddingValue)
      : isPad(isPad), leftPadding(leftPadding), rightPadding(rightPadding), paddingValue(paddingValue) {}
  bool isPad = false;
  sim::Field leftPadding = 0, rightPadding = 0;
  uint64_t paddingValue = 0;
  SIM_FIELDS(DataCopyPadParams, isPad, leftPadding, rightPadding, paddingValue)
};

template <typename T>
struct DataCopyPadExtParams {
  DataCopyPadExtParams() = default;
  DataCopyPadExtParams(bool isPad, sim::Field leftPadding, sim::Field rightPadding, T paddingValue)
      : isPad(isPad), leftPadding(leftPadding), rightPadding(rightPadding), paddingValue(paddingValue) {}
  bool isPad = false;
  sim::Field leftPadding = 0, rightPadding = 0;
  T paddingValue = T();
  SIM_FIELDS(DataCopyPadExtParams, isPad, leftPadding, rightPadding, paddingValue)
};

struct DataCopyEnhancedParams {
  DataCopyEnhancedParams() = default;
  DataCopyEnhancedParams(BlockMode blockMode, DeqScale deqScale, uint64_t deqValue, sim::Field sidStoreMode,
                         bool isRelu, pad_t padMode, uint64_t padValue)
      : blockMode(blockMode),
        deqScale(deqScale),
        deqValue(deqValue),
        sidStoreMode(sidStoreMode),
        isRelu(isRelu),
        padMode(padMode),
        padValue(padValue) {}
  BlockMode blockMode = BlockMode::BLOCK_MODE_NORMAL;
  DeqScale deqScale = DeqScale::DEQ_NONE;
  uint64_t deqValue = 0;
  sim::Field sidStoreMode = 0;
  bool isRelu = false;
  pad_t padMode = PAD_NONE;
  uint64_t padValue = 0, deqTensorAddr = 0;
  SIM_FIELDS(enhanced_params, blockMode, deqScale, deqValue, isRelu, deqTensorAddr)
};

struct Nd2NzParams {
  Nd2NzParams() = default;
  Nd2NzParams(sim::Field ndNum, sim::Field nValue, sim::Field dValue, sim::Field srcNdMatrixStride,
              sim::Field srcDValue, sim::Field dstNzC0Stride, sim::Field dstNzNStride, sim::Field dstNzMatrixStride)
      : ndNum(ndNum),
        nValue(nValue),
        dValue(dValue),
        srcNdMatrixStride(srcNdMatrixStride),
        srcDValue(srcDValue),
        dstNzC0Stride(dstNzC0Stride),
        dstNzNStride(dstNzNStride),
        dstNzMatrixStride(dstNzMatrixStride) {}
  sim::Field ndNum = 0, nValue = 0, dValue = 0, srcNdMatrixStride = 0, srcDValue = 0, dstNzC0Stride = 0,
             dstNzNStride = 0, dstNzMatrixStride = 0;
  SIM_FIELDS(Nd2NzParams, ndNum, nValue, dValue, srcNdMatrixStride, srcDValue, dstNzC0Stride, dstNzNStride,
             dstNzMatrixStride)
};

struct Dn2NzParams {
  Dn2NzParams() = default;
  Dn2NzParams(sim::Field dnNum, sim::Field nValue, sim::Field dValue, sim::Field srcDnMatrixStride,
              sim::Field srcDValue, sim::Field dstNzC0Stride, sim::Field dstNzNStride, sim::Field dstNzMatrixStride)
      : dnNum(dnNum),
        nValue(nValue),
        dValue(dValue),
        srcDnMatrixStride(srcDnMatrixStride),
        srcDValue(srcDValue),
        dstNzC0Stride(dstNzC0Stride),
        dstNzNStride(dstNzNStride),
        dstNzMatrixStride(dstNzMatrixStride) {}
  sim::Field dnNum = 0, nValue = 0, dValue = 0, srcDnMatrixStride = 0, srcDValue = 0, dstNzC0Stride = 0,
             dstNzNStride = 0, dstNzMatrixStride = 0;
  SIM_FIELDS(Dn2NzParams, dnNum, nValue, dValue, srcDnMatrixStride, srcDValue, dstNzC0Stride, dstNzNStride,
             dstNzMatrixStride)
};

struct Nz2NdParamsFull {
  Nz2NdParamsFull() = default;
  Nz2NdParamsFull(sim::Field ndNum, sim::Field nValue, sim::Field dValue, sim::Field srcNdMatrixStride,
                  sim::Field srcNStride, sim::Field dstDStride, sim::Field dstNdMatrixStride)
      : ndNum(ndNum),
        nValue(nValue),
        dValue(dValue),
        srcNdMatrixStride(srcNdMatrixStride),
        srcNStride(srcNStride),
        dstDStride(dstDStride),
        dstNdMatrixStride(dstNdMatrixStride) {}
  sim::Field ndNum = 1, nValue = 0, dValue = 0, srcNdMatrixStride = 1, srcNStride = 0, dstDStride = 0,
             dstNdMatrixStride = 1;
  SIM_FIELDS(Nz2NdParamsFull, ndNum, nValue, dValue, srcNdMatrixStride, srcNStride, dstDStride, dstNdMatrixStride)
};

struct SliceInfo {
  SliceInfo() = default;
  SliceInfo(sim::Field startIndex, sim::Field endIndex, sim::Field stride, sim::Field burstLen,
            sim::Field shapeValue = 0)
      : startIndex(startIndex), endIndex(endIndex), stride(stride), burstLen(burstLen), shapeValue(shapeValue) {}
  sim::Field startIndex = 0, endIndex = ONE_BLK_SIZE - 1, stride = 0, burstLen = ONE_BLK_SIZE, shapeValue = 0;
  SIM_FIELDS(SliceInfo, startIndex, endIndex, stride, burstLen, shapeValue)
};

struct LoopModeParams {
  LoopModeParams() = default;
  LoopModeParams(sim::Field loop1Size, sim::Field loop2Size, sim::Field loop1SrcStride, sim::Field loop1DstStride,
                 sim::Field loop2SrcStride, sim::Field loop2DstStride)
      : loop1Size(loop1Size),
        loop2Size(loop2Size),
        loop1SrcStride(loop1SrcStride),
        loop1DstStride(loop1DstStride),
        loop2SrcStride(loop2SrcStride),
        loop2DstStride(loop2DstStride) {}
  sim::Field loop1Size = 0, loop2Size = 0, loop1SrcStride = 0, loop1DstStride = 0, loop2SrcStride = 0,
             loop2DstStride = 0;
  SIM_FIELDS(LoopModeParams, loop1Size, loop2Size, loop1SrcStride, loop1DstStride, loop2SrcStride, loop2DstStride)
};

struct NdDmaConfig {
  static constexpr uint16_t unsetPad = 0xffff;
  bool isNearestValueMode = false;
  uint16_t loopLpSize = unsetPad, loopRpSize = unsetPad;
  bool ascOptimize = false;
  SIM_FIELDS(NdDmaConfig, isNearestValueMode, loopLpSize, loopRpSize)
};
using MultiCopyConfig = NdDmaConfig;
inline constexpr NdDmaConfig kDefaultNdDmaConfig, kDefaultMultiCopyConfig;

template <uint8_t dim>
struct MultiCopyLoopInfo {
  uint64_t loopSrcStride[dim] = {};
  uint32_t loopDstStride[dim] = {}, loopSize[dim] = {};
  uint8_t loopLpSize[dim] = {}, loopRpSize[dim] = {};
  SIM_FIELDS(NdDmaLoopInfo, loopSrcStride, loopDstStride, loopSize, loopLpSize, loopRpSize)
};
template <uint8_t dim>
using NdDmaLoopInfo = MultiCopyLoopInfo<dim>;

template <typename T, uint8_t dim>
struct MultiCopyParams {
  MultiCopyLoopInfo<dim> loopInfo;
  T constantValue;
  SIM_FIELDS(NdDmaParams, loopInfo, constantValue)
};
template <typename T, uint8_t dim>
using NdDmaParams = MultiCopyParams<T, dim>;

// The forms that go every way. Between local buffers some of them convert.
#define SIM_COPIES(Dst, Src)                                                                                    \
  template <typename T>                                                                                         \
  void DataCopy(const Dst<T>& dst, const Src<T>& src, sim::Field count) {                                       \
    sim::copy("data_copy", dst, src, count);                                                                    \
  }                                                                                                             \
  template <typename T, typename U>                                                                             \
  void DataCopy(const Dst<T>& dst, const Src<U>& src, const DataCopyParams& params) {                           \
    sim::copy("data_copy", dst, src, params);                                                                   \
  }                                                                                                             \
  template <typename T, typename U>                                                                             \
  void DataCopy(const Dst<T>& dst, const Src<U>& src, const DataCopyParams& params,                             \
                const DataCopyEnhancedParams& enhanced) {                                                       \
    sim::copy("data_copy", dst, src, params, enhanced);                                                         \
  }                                                                                                             \
  template <typename T>                                                                                         \
  void DataCopy(const Dst<T>& dst, const Src<T>& src, const SliceInfo dstSlices[], const SliceInfo srcSlices[], \
                uint32_t dimValue = 1) {                                                                        \
    sim::copy("data_copy", dst, src, sim::array(dstSlices, min(dimValue, K_MAX_DIM)),                           \
              sim::array(srcSlices, min(dimValue, K_MAX_DIM)), dimValue);                                       \
  }
SIM_COPIES(LocalTensor, GlobalTensor)
SIM_COPIES(GlobalTensor, LocalTensor)
SIM_COPIES(LocalTensor, LocalTensor)
#undef SIM_COPIES

template <typename T, bool enableSmallC0 = false>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const Nd2NzParams& params) {
  sim::copy("data_copy", dst, src, params, sim::named("enable_small_c0", enableSmallC0));
}
template <typename T>
void DataCopy(const LocalTensor<T>& dst, const LocalTensor<T>& src, const Nd2NzParams& params) {
  sim::copy("data_copy", dst, src, params);
}
// Its last type is deduced, so that eight numbers in braces still mean Nd2NzParams.
template <typename T, bool enableSmallC0 = false, typename Params>
std::enable_if_t<std::is_same_v<Params, Dn2NzParams>> DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src,
                                                               const Params& params) {
  sim::copy("data_copy", dst, src, params, sim::named("enable_small_c0", enableSmallC0));
}
template <typename T>
void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const Nz2NdParamsFull& params) {
  sim::record("data_copy", dst, src, params);
}
template <typename T, typename U>
void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<U>& src, const DataCopyCO12DstParams& params) {
  sim::record("data_copy", dst, src, params);
}
template <typename T, typename U>
void DataCopy(const LocalTensor<T>& dst, const LocalTensor<U>& src, const DataCopyCO12DstParams& params) {
  sim::record("data_copy", dst, src, params);
}
template <typename T, uint8_t dim, const NdDmaConfig& config = kDefaultNdDmaConfig>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const NdDmaParams<T, dim>& params) {
  sim::record("data_copy", dst, src, params, sim::named("config", config));
}
inline void NdDmaDci() { sim::record("nd_dma_dci"); }

template <typename T, uint8_t subBlockId = 0>
void DataCopyL1ToUB(const LocalTensor<T>& dst, const LocalTensor<T>& src, sim::Field count) {
  sim::record("data_copy_l1_to_ub", dst, src, count, subBlockId);
}
template <typename T, uint8_t subBlockId = 0>
void DataCopyL1ToUB(const LocalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyParams& params) {
  sim::record("data_copy_l1_to_ub", dst, src, params, subBlockId);
}

#define SIM_PADDED_COPIES(Params, PadParams)                                                      \
  template <typename T, PaddingMode mode = PaddingMode::Normal>                                   \
  void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const Params& params,   \
                   const PadParams& pad) {                                                        \
    sim::copy("data_copy_pad", dst, src, params, pad, sim::named("mode", mode));                  \
  }                                                                                               \
  template <typename T, PaddingMode mode = PaddingMode::Normal>                                   \
  void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const Params& params) { \
    sim::copy("data_copy_pad", dst, src, params, sim::named("mode", mode));                       \
  }                                                                                               \
  template <typename T>                                                                           \
  void DataCopyPad(const LocalTensor<T>& dst, const LocalTensor<T>& src, const Params& params,    \
                   const Nd2NzParams& nd2nz) {                                                    \
    sim::copy("data_copy_pad", dst, src, params, nd2nz);                                          \
  }
SIM_PADDED_COPIES(DataCopyParams, DataCopyPadParams)
SIM_PADDED_COPIES(DataCopyExtParams, DataCopyPadExtParams<PrimT<T>>)
#undef SIM_PADDED_COPIES

template <typename T, TPosition pos = TPosition::MAX>
void SetPadValue(T paddingValue) {
  sim::record("set_pad_value", paddingValue);
}
inline void SetLoopModePara(const LoopModeParams& params, DataCopyMVType type) {
  sim::record("set_loop_mode_para", params, type);
}
inline void ResetLoopModePara(DataCopyMVType type) { sim::record("reset_loop_mode_para", type); }

#define SIM_ATOMIC(Name, python)         \
  template <typename T>                  \
  void Name() {                          \
    sim::record(python, sim::type<T>()); \
  }
SIM_ATOMIC(SetAtomicAdd, "set_atomic_add")
SIM_ATOMIC(SetAtomicMax, "set_atomic_max")
SIM_ATOMIC(SetAtomicMin, "set_atomic_min")
SIM_ATOMIC(SetAtomicType, "set_atomic_type")
#undef SIM_ATOMIC
inline void SetAtomicNone() { sim::record("set_atomic_none"); }
inline void DisableDmaAtomic() { SetAtomicNone(); }

template <typename T, typename U>
void BroadCastVecToMM(const LocalTensor<T>& dst, const LocalTensor<U>& src, sim::Field blockCount, sim::Field blockLen,
                      sim::Field srcGap, sim::Field dstGap) {
  sim::record("broad_cast_vec_to_mm", dst, src, blockCount, blockLen, srcGap, dstGap);
}

}  // namespace AscendC
