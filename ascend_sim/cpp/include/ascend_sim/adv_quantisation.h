// The vector library's quantising calls. Results are of type D, sources of type T and scales of type S.
#pragma once
#include "ascend_sim/adv_forms.h"

namespace AscendC {

struct AscendQuantConfig {
  constexpr AscendQuantConfig(uint32_t calc, uint32_t offsets, uint32_t scales, uint32_t work, bool hasOffset = false,
                              int32_t kDim = 1, RoundMode mode = RoundMode::CAST_RINT)
      : calcCount(calc),
        offsetCount(offsets),
        scaleCount(scales),
        workLocalSize(work),
        hasOffset(hasOffset),
        kDim(kDim),
        roundMode(mode) {}
  constexpr AscendQuantConfig(bool hasOffset, int32_t kDim = 1, RoundMode mode = RoundMode::CAST_RINT)
      : AscendQuantConfig(0, 0, 0, 0, hasOffset, kDim, mode) {}
  uint32_t calcCount, offsetCount, scaleCount, workLocalSize;
  bool hasOffset;
  int32_t kDim;
  RoundMode roundMode;
  SIM_FIELDS(QuantConfig, calcCount, offsetCount, scaleCount, workLocalSize)
};
inline constexpr AscendQuantConfig ASCEND_QUANT_DEFAULT_CFG{false};

#define SIM_QUANT(head, D, config)                                                                               \
  SIM_QUANT_FORM(head, D, config, (float scale, float offset), (uint32_t calCount), calCount, nullptr)           \
  SIM_QUANT_FORM(head, D, config, (SIM_OF(T, scale), PrimT<T> offset), (uint32_t scaleCount, uint32_t calCount), \
                 calCount, scaleCount)                                                                           \
  SIM_QUANT_FORM(head, D, config, (SIM_OF(T, scale), SIM_OF(T, offset)),                                         \
                 (uint32_t scaleCount, uint32_t, uint32_t calCount), calCount, scaleCount)
#define SIM_QUANT_FORM(head, D, config, factors, counts, count, scales)                                            \
  SIM_ADV(AscendQuant, "quant", head, (SIM_OF(D, dst), SIM_OF(T, src)), (, SIM_SPREAD factors),                    \
          (dst, src, scale, offset, nullptr, sharedTmpBuffer, false, config))                                      \
  SIM_ADV(AscendQuant, "quant", head, (SIM_OF(D, dst), SIM_OF(T, src)), (, SIM_SPREAD factors, SIM_SPREAD counts), \
          (dst, src, scale, offset, count, sharedTmpBuffer, false, config, scales))
SIM_QUANT((SIM_REUSE, const AscendQuantConfig& config = ASCEND_QUANT_DEFAULT_CFG), int8_t, config)
#if __NPU_ARCH__ == 3510
SIM_QUANT((typename D, SIM_REUSE), D, nullptr)
#endif
#undef SIM_QUANT
#undef SIM_QUANT_FORM

enum class DeQuantMode : uint8_t { DEQUANT_WITH_SINGLE_ROW, DEQUANT_WITH_MULTI_ROW };
struct DequantParams {
  uint32_t m, n, calCount;
  SIM_FIELDS(DequantParams, m, n, calCount)
};

#define SIM_DEQUANT(scaleParameter, last, extent)                                                                      \
  SIM_ADV(AscendDequant, "dequant", (typename D, typename S, DeQuantMode mode = DeQuantMode::DEQUANT_WITH_SINGLE_ROW), \
          (SIM_OF(D, dst), SIM_OF(int32_t, src), scaleParameter), last,                                                \
          (dst, src, scale, extent, sharedTmpBuffer, mode == DeQuantMode::DEQUANT_WITH_SINGLE_ROW))
SIM_DEQUANT(SIM_OF(S, scale), (), nullptr)
SIM_DEQUANT(SIM_OF(S, scale), (, uint32_t calCount), calCount)
SIM_DEQUANT(SIM_OF(S, scale), (, DequantParams params), params)
SIM_DEQUANT(S scale, (, DequantParams params), params)
#undef SIM_DEQUANT

struct AntiQuantShapeInfo {
  uint32_t offsetHeight = 0, offsetWidth = 0, scaleHeight = 0, scaleWidth = 0;
  SIM_FIELDS(AntiQuantShapeInfo, offsetHeight, offsetWidth, scaleHeight, scaleWidth)
};

}  // namespace AscendC

namespace sim {
// The shape that a call is given for its scales, or else the one that they carry.
template <typename Scale>
AscendC::AntiQuantShapeInfo scalesOf(const Scale& scale, const AscendC::AntiQuantShapeInfo& given) {
  if constexpr (isTensor<Scale>) {
    if (!given.scaleHeight && scale.simShape) return {0, 0, scale.simShape->shape[0], scale.simShape->shape[1]};
  }
  return given;
}
}  // namespace sim

namespace AscendC {

#define SIM_ANTIQUANT(factors, offset)                                                                               \
  SIM_ADV(AscendAntiQuant, "antiquant", (typename T, typename D, bool isTranspose),                                  \
          (SIM_OF(D, dst), SIM_OF(T, src), SIM_SPREAD factors), (, uint32_t k, const AntiQuantShapeInfo& info = {}), \
          (dst, src, offset, scale, k, sharedTmpBuffer, isTranspose, sim::scalesOf(scale, info)))
SIM_ANTIQUANT((SIM_OF(D, offset), SIM_OF(D, scale)), offset)
SIM_ANTIQUANT((PrimT<D> offset, PrimT<D> scale), offset)
SIM_ANTIQUANT((SIM_OF(D, scale)), nullptr)
SIM_ANTIQUANT((SIM_OF(fp8_e8m0_t, scale)), nullptr)
template <typename T, typename D, bool isTranspose>
void AscendAntiQuant(SIM_OF(D, dst), SIM_OF(T, src), PrimT<D> scale, SIM_OF(uint8_t, sharedTmpBuffer), uint32_t k,
                     const AntiQuantShapeInfo& = {}) {
  sim::record("adv_antiquant", dst, src, nullptr, scale, k, sharedTmpBuffer, isTranspose);
}
#undef SIM_ANTIQUANT

#if __NPU_ARCH__ == 3510
// The calls that take a policy. Python has one enum, one config and one shape for them all.
SIM_ENUM(QuantizePolicy, int32_t, PER_TENSOR, PER_CHANNEL, PER_TOKEN, PER_GROUP, PER_CHANNEL_PER_GROUP,
         PER_TOKEN_PER_GROUP)
using DequantizePolicy = QuantizePolicy;
using AntiQuantizePolicy = QuantizePolicy;
using AscendQuantPolicy = QuantizePolicy;
using AscendDeQuantPolicy = QuantizePolicy;
using AscendAntiQuantPolicy = QuantizePolicy;

struct QuantizeConfig {
  QuantizePolicy policy;
  bool hasOffset = false;
  RoundMode roundMode = RoundMode::CAST_RINT;
  int32_t kDim = 1;
  SIM_FIELDS(QuantizeConfig, policy, hasOffset, roundMode, kDim)
};
struct DequantizeConfig {
  QuantizePolicy policy;
  bool hasOffset = false;
  int32_t kDim = 1;
  SIM_FIELDS(QuantizeConfig, policy, hasOffset, kDim)
};
using AntiQuantizeConfig = DequantizeConfig;
struct AscendDeQuantConfig {
  bool hasOffset;
  int32_t kDim = 1;
};
struct AscendAntiQuantConfig {
  bool hasOffset, isTranspose;
  int32_t kDim = 1;
};

struct QuantizeParams {
  uint32_t m, n, groupSize = 0;
  SIM_FIELDS(QuantizeParams, m, n, groupSize)
};
using DequantizeParams = QuantizeParams;
using AntiQuantizeParams = QuantizeParams;
struct AscendQuantParam {
  uint32_t m, n, calCount, groupSize = 0;
  SIM_FIELDS(counted_quantize_params, m, n, calCount, groupSize)
};
using AscendDeQuantParam = AscendQuantParam;
using AscendAntiQuantParam = AscendQuantParam;

#define SIM_DATA SIM_OF(D, dst), SIM_OF(T, src)
#define SIM_TYPES typename D, typename T, typename S
SIM_ADV(Quantize, "quantize", (const QuantizeConfig& config, SIM_TYPES, typename O), (SIM_DATA),
        (, const S& scale, const O& offset, const QuantizeParams& params),
        (dst, src, scale, offset, params, config, sharedTmpBuffer))
SIM_ADV(Dequantize, "dequantize", (const DequantizeConfig& config, SIM_TYPES, typename O),
        (SIM_DATA, const S& scale, const O&), (, const DequantizeParams& params),
        (dst, src, scale, params, config, sharedTmpBuffer))
SIM_ADV(AntiQuantize, "antiquantize", (const AntiQuantizeConfig& config, SIM_TYPES, typename O),
        (SIM_DATA, const S& scale, const O& offset), (, const AntiQuantizeParams& params),
        (dst, src, scale, offset, params, config, sharedTmpBuffer))
SIM_ADV(AscendQuant, "quantize",
        (SIM_TYPES, bool isReuseSource, const AscendQuantConfig& config, const AscendQuantPolicy& policy, typename O),
        (SIM_DATA), (, SIM_OF(S, scale), const O& offset, const AscendQuantParam& para),
        (dst, src, scale, offset, para, QuantizeConfig{policy, config.hasOffset, config.roundMode, config.kDim},
         sharedTmpBuffer))
SIM_ADV(AscendDequant, "dequantize", (SIM_TYPES, const AscendDeQuantConfig& config, const AscendDeQuantPolicy& policy),
        (SIM_DATA, SIM_OF(S, scale), const LocalTensor<S>&), (, const AscendDeQuantParam& para),
        (dst, src, scale, para, DequantizeConfig{policy, false, config.kDim}, sharedTmpBuffer))
SIM_ADV(AscendAntiQuant, "antiquantize",
        (SIM_TYPES, const AscendAntiQuantConfig& config, const AscendAntiQuantPolicy& policy),
        (SIM_DATA, SIM_OF(S, scale), SIM_OF(S, offset)), (, const AscendAntiQuantParam& para),
        (dst, src, scale, offset, para, DequantizeConfig{policy, config.hasOffset, config.kDim != config.isTranspose},
         sharedTmpBuffer))
#undef SIM_DATA
#undef SIM_TYPES
#endif

}  // namespace AscendC
