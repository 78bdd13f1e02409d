// The vector library's calls that reduce, sort, mask or rearrange a matrix.
#pragma once
#include <tuple>

#include "ascend_sim/adv_forms.h"

namespace AscendC {

// Reductions.

struct SumParams {
  uint32_t outter = 1, inner, n;
  SIM_FIELDS(SumParams, outter, inner, n)
};
using MeanParams = SumParams;
SIM_ADV(Sum, "sum", (typename T, int32_t reduceDim = -1, bool isReuseSource = false, bool isBasicBlock = false),
        (SIM_DST_SRC(T)), (, const SumParams& params), (dst, src, params, sharedTmpBuffer))
SIM_ADV(Mean, "mean",
        (typename T, typename Acc = T, bool isReuseSource = false, bool isBasicBlock = false, int32_t reduceDim = -1),
        (SIM_DST_SRC(T)), (, const MeanParams& params), (dst, src, params, sharedTmpBuffer, sim::type<Acc>()))
SIM_ADV(ReduceXorSum, "reduce_xor_sum", (SIM_REUSE), (SIM_DST_SRC0_SRC1(T)), (, uint32_t calCount),
        (dst, src0, src1, calCount, sharedTmpBuffer))

namespace Pattern::Reduce {
using AR = std::integral_constant<ReducePattern, ReducePattern::AR>;
using RA = std::integral_constant<ReducePattern, ReducePattern::RA>;
}  // namespace Pattern::Reduce

#define SIM_BY_PATTERN(Name, python)                                                               \
  SIM_ADV(Name, python, (typename T, typename Axes, bool isReuseSource = false), (SIM_DST_SRC(T)), \
          (, const uint32_t srcShape[], bool srcInnerPad),                                         \
          (dst, src, sim::array(srcShape, 2), Axes::value, sharedTmpBuffer, isReuseSource, srcInnerPad))
SIM_BY_PATTERN(ReduceSum, "reduce_sum")
SIM_BY_PATTERN(ReduceMean, "reduce_mean")
SIM_BY_PATTERN(ReduceMax, "reduce_max")
SIM_BY_PATTERN(ReduceMin, "reduce_min")
SIM_BY_PATTERN(ReduceProd, "reduce_prod")
SIM_BY_PATTERN(ReduceAny, "reduce_any")
SIM_BY_PATTERN(ReduceAll, "reduce_all")
#undef SIM_BY_PATTERN

enum class CumSumAlgorithm { CUMSUM_ALGORITHM_LINEBYLINE, CUMSUM_ALGORITHM_SKLANSKY };
struct CumSumConfig {
  bool isLastAxis = true, isReuseSource = false, outputLastRow = false;
  CumSumAlgorithm algorithm{};
  SIM_FIELDS(cumsum_config, isLastAxis, outputLastRow, algorithm)
};
inline constexpr CumSumConfig defaultCumSumConfig{true, false, true};
struct CumSumInfo {
  uint32_t outter = 0, inner = 0;
  SIM_FIELDS(CumSumInfo, outter, inner)
};
SIM_ADV(CumSum, "cumsum", (typename T, const CumSumConfig& config = defaultCumSumConfig),
        (SIM_OF(T, dst), SIM_OF(T, lastRow), SIM_OF(T, src)), (, const CumSumInfo& info),
        (dst, lastRow, src, info, config, sharedTmpBuffer))

// Sorting. The forms that work on records are in rearranging.h.

struct TopKInfo {
  int32_t outter = 1, inner, n;
  SIM_FIELDS(TopKInfo, outter, inner, n)
};
SIM_ADV(TopK, "topk",
        (typename T, bool isInitIndex = false, bool isHasfinish = false, bool isReuseSrc = false,
         TopKMode mode = TopKMode::TOPK_NORMAL, const TopKConfig& config = defaultTopKConfig),
        (SIM_OF(T, dst), SIM_OF(int32_t, dstIndex), SIM_OF(T, src), SIM_OF(int32_t, srcIndex), SIM_OF(bool, finish)),
        (, int32_t k, const TopkTiling&, const TopKInfo& info, bool isLargest = true),
        (dst, dstIndex, src, k, info, config.order == TopKOrder::UNSET ? isLargest : config.order == TopKOrder::LARGEST,
         sim::Wanted<int32_t>{srcIndex, isInitIndex}, sim::Wanted<bool>{finish, isHasfinish}, sharedTmpBuffer,
         mode == TopKMode::TOPK_NSMALL))

#if __NPU_ARCH__ == 3510
#define SIM_SORT(head, first, dstIndex, srcIndex)                                                                      \
  SIM_ADV(Sort, "sort", (SIM_SPREAD head, bool isReuseSource = false, const SortConfig& config = DEFAULT_SORT_CONFIG), \
          first, (, uint32_t calCount), (dst, dstIndex, src, calCount, config.isDescend, srcIndex, sharedTmpBuffer))
SIM_SORT((typename T), (SIM_DST_SRC(T)), nullptr, nullptr)
SIM_SORT((typename T), (SIM_OF(T, dst), SIM_OF(uint32_t, dstIndex), SIM_OF(T, src)), dstIndex, nullptr)
SIM_SORT((typename T, typename U), (SIM_OF(T, dst), SIM_OF(U, dstIndex), SIM_OF(T, src), SIM_OF(U, srcIndex)), dstIndex,
         srcIndex)
#undef SIM_SORT
#endif

// Masks and indices.

constexpr uint32_t DROPOUT_MODE_BYTE_MISALIGN = 1, DROPOUT_MODE_BYTE_ALIGN = 2;
constexpr uint32_t DROPOUT_MODE_BIT_ALIGN = 3, DROPOUT_MODE_BIT_MISALIGN = 4;
struct DropOutShapeInfo {
  uint32_t firstAxis = 0, srcLastAxis = 0, maskLastAxis = 0;
  SIM_FIELDS(MaskShapeInfo, firstAxis, srcLastAxis, maskLastAxis)
};
using SelectWithBytesMaskShapeInfo = DropOutShapeInfo;
SIM_ADV(DropOut, "dropout", (typename T, bool isInitBitMode = false, uint32_t mode = 0),
        (SIM_DST_SRC(T), SIM_OF(uint8_t, mask)), (, float keepProb, const DropOutShapeInfo& info),
        (dst, src, mask, keepProb, info, sharedTmpBuffer, mode))

template <typename T>
void DropOutBitModeInit(SIM_OF(T, sharedTmpBuffer)) {
  sim::record("adv_dropout_bit_mode_init", sharedTmpBuffer);
}
inline void DropOutBitModeInit() { sim::record("adv_dropout_bit_mode_init"); }

#define SIM_SELECT(Name, ...)                                                               \
  template <typename T, typename U, bool isReuseMask = true>                                \
  void Name(SIM_OF(T, dst), __VA_ARGS__, SIM_OF(U, mask), SIM_OF(uint8_t, sharedTmpBuffer), \
            const SelectWithBytesMaskShapeInfo& info) {                                     \
    sim::record("adv_select", dst, src0, src1, mask, info, sharedTmpBuffer);                \
  }
SIM_SELECT(Select, SIM_OF(T, src0), PrimT<T> src1)
SIM_SELECT(Select, PrimT<T> src0, SIM_OF(T, src1))
SIM_SELECT(SelectWithBytesMask, SIM_OF(T, src0), PrimT<T> src1)
SIM_SELECT(SelectWithBytesMask, PrimT<T> src0, SIM_OF(T, src1))
#undef SIM_SELECT

#define SIM_ARANGE(Name)                                                                                          \
  SIM_ADV_PLAIN(Name, "arange", (typename T), (SIM_OF(T, dst)), (, PrimT<T> first, PrimT<T> step, int32_t count), \
                (dst, first, step, count))
SIM_ARANGE(Arange)
SIM_ARANGE(ArithProgression)
#undef SIM_ARANGE

// Layouts.

#define SIM_BROADCAST(Name)                                                                       \
  SIM_ADV(Name, "broadcast", (typename T, int32_t dim, int32_t axis, bool isReuseSource = false), \
          (SIM_DST_SRC(T), const uint32_t dstShape[], const uint32_t srcShape[]), (),             \
          (dst, src, sim::array(dstShape, dim), sim::array(srcShape, dim), sharedTmpBuffer))
SIM_BROADCAST(Broadcast)
SIM_BROADCAST(BroadCast)
#undef SIM_BROADCAST

#if __NPU_ARCH__ == 3510
struct BroadcastTiling {
  uint32_t oriRank = 0, rank = 0;
  bool srcInnerPad = false;
};
#define SIM_CONST_SHAPES int constRank = -1, uint32_t *constDstShape = nullptr, uint32_t *constSrcShape = nullptr
template <typename T, SIM_CONST_SHAPES>
void GetBroadcastTilingInfo(uint32_t rank, const uint32_t*, const uint32_t*, bool srcInnerPad,
                            BroadcastTiling& tiling) {
  tiling = {rank, rank, srcInnerPad};
}
SIM_ADV_PLAIN(Broadcast, "broadcast_by_tiling", (typename T, SIM_CONST_SHAPES, bool constSrcInnerPad = false),
              (SIM_DST_SRC(T), const uint32_t* dstShape, const uint32_t* srcShape), (, BroadcastTiling* tiling),
              (dst, src, sim::array(dstShape, tiling->rank), sim::array(srcShape, tiling->rank), tiling->srcInnerPad))
#undef SIM_CONST_SHAPES
#endif

struct PadParams {
  uint16_t leftPad = 0, rightPad = 0;
  int32_t padValue = 0;
  constexpr PadParams(uint16_t left = 0, uint16_t right = 0, int32_t value = 0)
      : leftPad(left), rightPad(right), padValue(value) {}
  SIM_FIELDS(PadParams, leftPad, rightPad, padValue)
};
using UnPadParams = PadParams;
SIM_ADV(Pad, "pad", (typename T), (SIM_DST_SRC(T), const PadParams& params), (, const PadTiling& tiling),
        (dst, src, params, tiling))
SIM_ADV(UnPad, "unpad", (typename T), (SIM_DST_SRC(T), const UnPadParams& params), (, const UnPadTiling& tiling),
        (dst, src, params, tiling))

#define SIM_TRANSPOSE(Name)                                            \
  SIM_ADV(Name, "transpose_by_tiling", (typename T), (SIM_DST_SRC(T)), \
          (, TransposeType type, const ConfusionTransposeTiling& tiling), (dst, src, type, tiling, sharedTmpBuffer))
SIM_TRANSPOSE(Transpose)
SIM_TRANSPOSE(ConfusionTranspose)
#undef SIM_TRANSPOSE

template <typename T, typename U>
struct TransDataParams {
  T srcLayout;
  U dstLayout;
};
template <const TransDataConfig& config, typename T, typename U, typename S>
void TransData(SIM_DST_SRC(T), const TransDataParams<U, S>& params) {
  auto send = [&](auto... lengths) {
    const int64_t shape[] = {int64_t(lengths)...};
    sim::record("adv_trans_data", dst, src, config.srcFormat, config.dstFormat, shape);
  };
  if constexpr (config.srcFormat == DataFormat::NCDHW) {
    std::apply(send, params.srcLayout.GetShape());
  } else {
    std::apply(send, params.dstLayout.GetShape());
  }
}
template <const TransDataConfig& config, typename T, typename U, typename S>
void TransData(SIM_DST_SRC(T), const LocalTensor<uint8_t>&, const TransDataParams<U, S>& params) {
  TransData<config>(dst, src, params);
}

}  // namespace AscendC
