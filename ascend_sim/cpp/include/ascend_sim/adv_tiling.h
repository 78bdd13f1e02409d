// The vector library's host helpers, which size a call's scratch and fill its tiling.
#pragma once
#include "ascend_sim/adv_types.h"
#include "ascend_sim/graph.h"
#include "tiling/platform/platform_ascendc.h"

#define SIM_DIMS(shape) sim::array((shape).GetDims().data(), (shape).GetDimNum())
#define SIM_SET(name, value) sim::named(#name, value)

namespace sim {

struct TmpSizes {
  uint32_t most = 0, least = 0;
  bool fits = false;
  SIM_FIELDS(TmpSizes, most, least, fits)
  bool into(uint32_t& maxValue, uint32_t& minValue) const { return maxValue = most, minValue = least, fits; }
};

template <typename... Settings>
TmpSizes tmpSizes(const char* call, const ge::Shape& shape, uint32_t typeSize, const Settings&... settings) {
  return ask<TmpSizes>("adv_tmp_sizes", call, SIM_DIMS(shape), typeSize, settings...);
}

template <typename... Settings>
void tmpFactors(const char* call, uint32_t typeSize, uint32_t& copies, uint32_t& extra, const Settings&... settings) {
  ask<TmpSizes>("adv_tmp_factors", call, typeSize, settings...).into(copies, extra);
}

inline uint32_t sizeOf(ge::DataType type) { return ge::GetSizeInBytes(1, type); }

}  // namespace sim

namespace AscendC {

using TensorShape = ge::Shape;
using TensorDataType = ge::DataType;

#define SIM_SHAPE const TensorShape& shape
#define SIM_INPUT SIM_SHAPE, uint32_t typeSize
#define SIM_LIMITS uint32_t &maxValue, uint32_t &minValue
#define SIM_PLATFORM const platform_ascendc::PlatformAscendC&
#define SIM_REUSED SIM_SET(reuse, reuse)
#define SIM_SPREAD(...) __VA_ARGS__

// `first` has the helper's parameters before its two results, and `given` the arguments of sim::tmpSizes.
#define SIM_SIZES(Name, first, ...)                                    \
  inline bool Get##Name##MaxMinTmpSize(SIM_SPREAD first, SIM_LIMITS) { \
    return sim::tmpSizes(__VA_ARGS__).into(maxValue, minValue);        \
  }
// The same, as a helper for each result.
#define SIM_EACH_SIZE(Name, first, ...)                                                               \
  inline uint32_t Get##Name##MaxTmpSize(SIM_SPREAD first) { return sim::tmpSizes(__VA_ARGS__).most; } \
  inline uint32_t Get##Name##MinTmpSize(SIM_SPREAD first) { return sim::tmpSizes(__VA_ARGS__).least; }
#define SIM_ALL_SIZES(...) SIM_SIZES(__VA_ARGS__) SIM_EACH_SIZE(__VA_ARGS__)
#define SIM_FACTORS(Name, python, ...)                                                                      \
  inline void Get##Name##TmpBufferFactorSize(__VA_ARGS__, uint32_t& maxLiveNodeCount, uint32_t& extraBuf) { \
    sim::tmpFactors(python, typeSize, maxLiveNodeCount, extraBuf);                                          \
  }

// Element-wise calls.

#define SIM_MATHS(Name, python)                                                 \
  SIM_SIZES(Name, (SIM_INPUT, bool reuse), python, shape, typeSize, SIM_REUSED) \
  SIM_FACTORS(Name, python, uint32_t typeSize)
#define SIM_ON_PLATFORM(Name, python)                                       \
  SIM_SIZES(Name, (SIM_PLATFORM, SIM_INPUT, bool), python, shape, typeSize) \
  SIM_FACTORS(Name, python, SIM_PLATFORM, uint32_t typeSize)
// clang-format off
SIM_MATHS(Sin, "sin") SIM_MATHS(Asin, "asin") SIM_MATHS(Sinh, "sinh") SIM_MATHS(Asinh, "asinh")
SIM_MATHS(Cos, "cos") SIM_MATHS(Acos, "acos") SIM_MATHS(Cosh, "cosh") SIM_MATHS(Acosh, "acosh")
SIM_MATHS(Tan, "tan") SIM_MATHS(Atan, "atan") SIM_MATHS(Tanh, "tanh") SIM_MATHS(Atanh, "atanh")
SIM_MATHS(Erf, "erf") SIM_MATHS(Erfc, "erfc") SIM_MATHS(Lgamma, "lgamma") SIM_MATHS(Digamma, "digamma")
SIM_MATHS(Floor, "floor") SIM_MATHS(Ceil, "ceil") SIM_MATHS(Trunc, "trunc") SIM_MATHS(Frac, "frac")
SIM_MATHS(Log, "log") SIM_MATHS(Log2, "log2") SIM_MATHS(Log10, "log10") SIM_MATHS(Exp, "exp")
SIM_MATHS(Sign, "sign") SIM_MATHS(Sigmoid, "sigmoid") SIM_MATHS(Fmod, "fmod") SIM_MATHS(Xor, "xor")
SIM_MATHS(Axpy, "axpy") SIM_MATHS(Clamp, "clamp") SIM_MATHS(Hypot, "hypot") SIM_MATHS(GeGLU, "geglu")
SIM_MATHS(ReGlu, "reglu") SIM_MATHS(ReduceXorSum, "reduce_xor_sum")
SIM_ON_PLATFORM(Round, "round") SIM_ON_PLATFORM(Rint, "rint") SIM_ON_PLATFORM(Fma, "fma")
SIM_ON_PLATFORM(IsNan, "is_nan") SIM_ON_PLATFORM(IsInf, "is_inf") SIM_ON_PLATFORM(Where, "where")
SIM_ON_PLATFORM(BitwiseAnd, "bitwise_and") SIM_ON_PLATFORM(BitwiseOr, "bitwise_or")
SIM_ON_PLATFORM(BitwiseXor, "bitwise_xor") SIM_ON_PLATFORM(BitwiseNot, "bitwise_not")
SIM_ON_PLATFORM(LogicalAnd, "logical_and") SIM_ON_PLATFORM(LogicalAnds, "logical_and")
SIM_ON_PLATFORM(LogicalOr, "logical_or") SIM_ON_PLATFORM(LogicalOrs, "logical_or")
SIM_ON_PLATFORM(LogicalXor, "logical_xor") SIM_ON_PLATFORM(LogicalNot, "logical_not")
SIM_ON_PLATFORM(SinCos, "sin_cos")
    // clang-format on
    SIM_SIZES(Sin, (const SinConfig& config, SIM_INPUT, bool), config.algo == SinAlgo{} ? "rint" : "sin_cos", shape,
              typeSize) SIM_SIZES(Cos, (const CosConfig& config, SIM_INPUT, bool),
                                  config.algo == CosAlgo{} ? "rint" : "sin_cos", shape,
                                  typeSize) SIM_FACTORS(Sin, config.algo == SinAlgo{} ? "rint" : "sin_cos",
                                                        const SinConfig& config, uint32_t typeSize)
        SIM_FACTORS(Cos, config.algo == CosAlgo{} ? "rint" : "sin_cos", const CosConfig& config, uint32_t typeSize)

            SIM_SIZES(Power,
                      (const TensorShape& base, const TensorShape& exponent, bool typeIsInt, uint32_t typeSize, bool),
                      "power", base.GetShapeSize() > 1 ? base : exponent, typeSize, SIM_SET(integer, typeIsInt),
                      SIM_SET(both,
                              base.GetShapeSize() > 1 &&
                                  exponent.GetShapeSize() >
                                      1)) inline void GetPowerTmpBufferFactorSize(bool baseIsTensor, bool expIsTensor,
                                                                                  bool typeIsInt, uint32_t typeSize,
                                                                                  uint32_t& maxLiveNodeCount,
                                                                                  uint32_t& extraBuffer) {
  sim::tmpFactors("power", typeSize, maxLiveNodeCount, extraBuffer, SIM_SET(integer, typeIsInt),
                  SIM_SET(both, baseIsTensor && expIsTensor));
}

SIM_ALL_SIZES(Gelu, (SIM_INPUT), "gelu", shape, typeSize)
SIM_FACTORS(SwiGLU, "swiglu", uint32_t typeSize)
inline void GetSwiGLUMaxMinTmpSize(SIM_INPUT, SIM_LIMITS, bool) {
  sim::tmpSizes("swiglu", shape, typeSize).into(maxValue, minValue);
}
inline void GetSiluTmpSize(SIM_INPUT, bool, SIM_LIMITS) {
  sim::tmpSizes("silu", shape, typeSize).into(maxValue, minValue);
}
inline void GetSwishTmpSize(SIM_INPUT, bool, SIM_LIMITS) {
  sim::tmpSizes("swish", shape, typeSize).into(maxValue, minValue);
}

// Softmax.

#define SIM_UPDATE SIM_SET(is_update, isUpdate)
#define SIM_FRONT SIM_SET(is_front, isFront)
#define SIM_V3 SIM_SET(sum_size, sumSize), SIM_UPDATE
#define SIM_V2 SIM_V3, SIM_SET(basic_block, isBasicBlock), SIM_SET(without_brc, withoutBrc)
#define SIM_V2_OPTIONS bool isUpdate, bool isBasicBlock = false, bool withoutBrc = false
#define SIM_SOFTMAX_TILING(Name, before, after, ...)                                                          \
  inline void Name##TilingFunc(SIM_SPREAD before, uint32_t scratch, SoftMaxTiling& tiling SIM_SPREAD after) { \
    tiling = sim::ask<SoftMaxTiling>("adv_softmax_tiling", SIM_DIMS(shape), typeSize, scratch, __VA_ARGS__);  \
  }
SIM_EACH_SIZE(SoftMax, (SIM_INPUT, bool), "softmax", shape, typeSize)
SIM_EACH_SIZE(LogSoftMax, (SIM_INPUT, bool), "log_softmax", shape, typeSize)
SIM_EACH_SIZE(SoftMaxGrad, (SIM_INPUT, bool isFront, bool), "softmax_grad", shape, typeSize, SIM_FRONT)
SIM_EACH_SIZE(SoftMaxFlash, (SIM_INPUT, bool isUpdate, bool), "softmax_flash", shape, typeSize, SIM_UPDATE)
SIM_EACH_SIZE(SoftMaxFlashV2, (SIM_INPUT, uint32_t sumSize, SIM_V2_OPTIONS), "softmax_flash_v2", shape, typeSize,
              SIM_V2)
inline void GetSoftMaxFlashV3MaxMinTmpSize(SIM_INPUT, uint32_t sumSize, SIM_LIMITS, bool isUpdate, bool = false) {
  sim::tmpSizes("softmax_flash_v3", shape, typeSize, SIM_V3).into(maxValue, minValue);
}
SIM_SOFTMAX_TILING(SoftMax, (SIM_INPUT), (), "softmax")
SIM_SOFTMAX_TILING(LogSoftMax, (SIM_INPUT), (), "log_softmax")
SIM_SOFTMAX_TILING(SoftMaxGrad, (SIM_INPUT), (, bool isFront = false), "softmax_grad", SIM_FRONT)
SIM_SOFTMAX_TILING(SoftMaxFlash, (SIM_INPUT), (, bool isUpdate = false), "softmax_flash", SIM_UPDATE)
SIM_SOFTMAX_TILING(SoftMaxFlashV2, (SIM_INPUT, uint32_t sumSize), (, SIM_V2_OPTIONS), "softmax_flash_v2", SIM_V2)
SIM_SOFTMAX_TILING(SoftMaxFlashV3, (SIM_INPUT, uint32_t sumSize), (, bool isUpdate, bool = false), "softmax_flash_v3",
                   SIM_V3)
inline bool IsBasicBlockInSoftMax(const SoftMaxTiling& tiling, uint32_t typeSize = 2) {
  return sim::ask<bool>("adv_is_basic_block", tiling, typeSize);
}

// Norms. `origin` is the shape that holds data.

#define SIM_BASIC SIM_SET(basic_block, isBasicBlock)
#define SIM_PADDED SIM_SHAPE, const TensorShape& origin
#define SIM_ROOM uint32_t scratch, uint32_t typeSize
#define SIM_ASK_TILING(python, ...)                                                                              \
  tiling = sim::ask<std::decay_t<decltype(tiling)>>("adv_" python "_tiling", SIM_DIMS(shape), typeSize, scratch, \
                                                    __VA_ARGS__)

inline bool GetRmsNormMaxMinTmpSize(SIM_INPUT, SIM_LIMITS, bool isBasicBlock = false) {
  return sim::tmpSizes("rmsnorm", shape, typeSize, SIM_BASIC).into(maxValue, minValue);
}
inline bool GetRmsNormTilingInfo(SIM_PADDED, SIM_ROOM, RmsNormTiling& tiling, bool isBasicBlock = false) {
  return SIM_ASK_TILING("rmsnorm", origin.GetDim(2), isBasicBlock), tiling.hLength;
}

#define SIM_LAYERNORM(Name, python)                                                            \
  SIM_SIZES(Name, (SIM_INPUT, bool reuse), python, shape, typeSize, SIM_REUSED)                \
  inline void Get##Name##NDTilingInfo(SIM_SHAPE, SIM_ROOM, bool reuse, Name##Tiling& tiling) { \
    SIM_ASK_TILING("layernorm", shape.GetDim(3), reuse);                                       \
  }
SIM_LAYERNORM(LayerNorm, "layernorm")
SIM_LAYERNORM(LayerNormGrad, "layernorm_grad")
SIM_LAYERNORM(LayerNormGradBeta, "layernorm_grad_beta")
inline void GetLayerNormNDTillingInfo(SIM_SHAPE, SIM_ROOM, bool reuse, LayerNormTiling& tiling) {
  GetLayerNormNDTilingInfo(shape, scratch, typeSize, reuse, tiling);
}

SIM_SIZES(LayerNorm, (SIM_INPUT, bool, bool isComputeRstd, bool), "layernorm_rstd", shape, typeSize,
          SIM_SET(is_output_rstd, isComputeRstd))
inline void GetLayerNormNDTilingInfo(SIM_SHAPE, uint32_t, uint32_t, bool, bool, LayerNormSeparateTiling& tiling) {
  tiling = {uint32_t(shape.GetDim(0)), uint32_t(shape.GetDim(1))};
}
SIM_SIZES(Normalize, (SIM_SHAPE, uint32_t weightSize, uint32_t typeSize, bool, bool, bool), "normalize", shape,
          typeSize, SIM_SET(weight_size, weightSize))
SIM_SIZES(WelfordUpdate, (SIM_INPUT, uint32_t, bool reuse, bool), "welford_update", shape, typeSize, SIM_REUSED)
SIM_SIZES(WelfordFinalize, (SIM_INPUT, bool), "welford_finalize", shape, typeSize)

SIM_SIZES(DeepNorm, (SIM_INPUT, bool reuse, bool isBasicBlock), "deepnorm", shape, typeSize, SIM_REUSED, SIM_BASIC)
inline bool GetDeepNormTilingInfo(SIM_PADDED, SIM_ROOM, bool reuse, bool isBasicBlock, DeepNormTiling& tiling) {
  SIM_ASK_TILING("layernorm", origin.GetDim(2), reuse);
  return tiling.bsCurLength && sim::tmpSizes("deepnorm", shape, typeSize, SIM_BASIC).fits;
}

SIM_SIZES(GroupNorm, (SIM_INPUT, bool reuse, uint32_t groups), "groupnorm", shape, typeSize, SIM_REUSED,
          SIM_SET(groups, groups))
inline void GetGroupNormNDTilingInfo(SIM_SHAPE, SIM_ROOM, bool reuse, uint32_t groups, GroupNormTiling& tiling) {
  SIM_ASK_TILING("groupnorm", groups, reuse);
}

inline bool GetBatchNormMaxMinTmpSize(SIM_PADDED, uint32_t typeSize, bool, SIM_LIMITS, bool isBasicBlock = false) {
  return sim::tmpSizes("batchnorm", shape, typeSize, SIM_SET(rows, origin.GetDim(0)), SIM_BASIC)
      .into(maxValue, minValue);
}
inline bool GetBatchNormNDTilingInfo(SIM_PADDED, SIM_ROOM, bool, BatchNormTiling& tiling, bool isBasicBlock = false) {
  return SIM_ASK_TILING("batchnorm", origin.GetDim(0), isBasicBlock), tiling.meanVarSize;
}

// Quantisation.

#define SIM_SCALED SIM_SHAPE, const TensorShape& scales
#define SIM_TYPES TensorDataType, TensorDataType output
#define SIM_ANTIQUANT \
  SIM_SET(scales, scales.GetShapeSize()), SIM_SET(is_transpose, isTranspose), SIM_SET(to_half, output == ge::DT_FLOAT16)
#define SIM_QUANT(Quant, Dequant)                                                               \
  SIM_SIZES(Quant, (SIM_INPUT), "quant", shape, typeSize)                                       \
  SIM_SIZES(Dequant, (SIM_INPUT), "dequant", shape, typeSize)                                   \
  inline void Get##Quant##TmpBufferFactorSize(uint32_t& copies, uint32_t& extra) {              \
    sim::tmpFactors("quant", 1, copies, extra);                                                 \
  }                                                                                             \
  inline void Get##Dequant##TmpBufferFactorSize(SIM_SHAPE, uint32_t& copies, uint32_t& extra) { \
    sim::ask<sim::TmpSizes>("adv_dequant_factors", SIM_DIMS(shape)).into(copies, extra);        \
  }
SIM_QUANT(AscendQuant, AscendDequant)
SIM_QUANT(Quantize, Dequantize)
SIM_ALL_SIZES(AscendAntiQuant, (SIM_SCALED, bool isTranspose, SIM_TYPES), "antiquant", shape, 1, SIM_ANTIQUANT)
inline void GetAscendAntiQuantTmpBufferFactorSize(SIM_SCALED, bool isTranspose, SIM_TYPES, uint32_t& copies,
                                                  uint32_t& extra) {
  sim::ask<sim::TmpSizes>("adv_antiquant_factors", SIM_DIMS(shape), SIM_ANTIQUANT).into(copies, extra);
}
SIM_SIZES(AntiQuantize, (SIM_SHAPE, const TensorShape&, bool, TensorDataType, TensorDataType), "antiquantize", shape, 1)
inline void GetAntiQuantizeTmpBufferFactorSize(const TensorShape&, const TensorShape&, TensorDataType, TensorDataType,
                                               uint32_t& copies, uint32_t& extra) {
  sim::tmpFactors("antiquantize", 1, copies, extra);
}

// Reductions and sorts.

#define SIM_BY_PATTERN(Name, python)                                                                        \
  SIM_SIZES(Name, (SIM_SHAPE, TensorDataType type, ReducePattern pattern, bool, bool reuse), python, shape, \
            sim::sizeOf(type), SIM_SET(along_rows, pattern == ReducePattern::AR), SIM_REUSED)
SIM_BY_PATTERN(ReduceSum, "reduce_sum")
SIM_BY_PATTERN(ReduceMean, "reduce_mean")
SIM_BY_PATTERN(ReduceMax, "reduce_max")
SIM_BY_PATTERN(ReduceMin, "reduce_min")
SIM_BY_PATTERN(ReduceProd, "reduce_prod")
SIM_BY_PATTERN(ReduceAny, "reduce_any")
SIM_BY_PATTERN(ReduceAll, "reduce_all")
#define SIM_MATRIX(...) TensorShape(std::vector<int64_t>{__VA_ARGS__})
SIM_SIZES(Sum, (uint32_t n, uint32_t typeSize, bool), "sum", SIM_MATRIX(n), typeSize)
SIM_SIZES(Mean, (uint32_t n, uint32_t typeSize, uint32_t accSize, bool), "mean", SIM_MATRIX(n), typeSize,
          SIM_SET(acc_size, accSize))
inline void GetMeanTmpBufferFactorSize(uint32_t, uint32_t& copies, uint32_t& extra) { copies = 1, extra = 0; }
SIM_SIZES(CumSum, (SIM_INPUT, bool isLastAxis, bool), "cumsum", shape, typeSize, SIM_SET(is_last_axis, isLastAxis))

#define SIM_TOPK_OPTIONS bool isInitIndex, TopKMode mode, bool isLargest
#define SIM_TOPK(typeSize)                                                          \
  "topk", SIM_MATRIX(outter, inner), typeSize, SIM_SET(is_init_index, isInitIndex), \
      SIM_SET(small, mode == TopKMode::TOPK_NSMALL), SIM_SET(is_largest, isLargest)
SIM_SIZES(TopK, (SIM_PLATFORM, int32_t inner, int32_t outter, bool, SIM_TOPK_OPTIONS, uint32_t typeSize),
          SIM_TOPK(typeSize))
SIM_SIZES(TopK,
          (int32_t inner, int32_t outter, int32_t, bool, SIM_TOPK_OPTIONS, TensorDataType type, const TopKConfig&),
          SIM_TOPK(sim::sizeOf(type)))
inline bool TopKTilingFunc(SIM_PLATFORM, int32_t inner, int32_t outter, int32_t, uint32_t typeSize, SIM_TOPK_OPTIONS,
                           TopkTiling& tiling) {
  return tiling = {int32_t(sim::tmpSizes(SIM_TOPK(typeSize)).least / typeSize), inner * outter}, true;
}
SIM_SIZES(Sort, (SIM_SHAPE, TensorDataType type, TensorDataType index, bool reuse, const SortConfig& config), "sort",
          shape, sim::sizeOf(type), SIM_SET(radix, config.type == SortType::RADIX_SORT), SIM_REUSED,
          SIM_SET(src_index_size, config.hasSrcIndex ? sim::sizeOf(index) : 0),
          SIM_SET(has_dst_index, config.hasDstIndex))
inline uint32_t GetSortTmpSize(SIM_PLATFORM, uint32_t count, uint32_t typeSize) {
  return count * (__NPU_ARCH__ == 2002 ? 8 * typeSize : 8);
}
inline uint32_t GetConcatTmpSize(SIM_PLATFORM platform, uint32_t count, uint32_t typeSize) {
  return __NPU_ARCH__ == 2002 ? GetSortTmpSize(platform, count, typeSize) : 0;
}

// Masks, indices and layouts.

#define SIM_SELECT(Name)                                                                                       \
  SIM_ALL_SIZES(Name,                                                                                          \
                (const TensorShape& src0, const TensorShape& src1, uint32_t typeSize, const TensorShape& mask, \
                 uint32_t maskSize, bool isReuseMask),                                                         \
                "select", src0.GetShapeSize() > 1 ? src0 : src1, typeSize, SIM_SET(mask_cols, mask.GetDim(1)), \
                SIM_SET(mask_size, maskSize), SIM_SET(reuse_mask, isReuseMask))
SIM_SELECT(Select)
SIM_SELECT(SelectWithBytesMask)
SIM_ALL_SIZES(DropOut, (SIM_INPUT, bool), "dropout", shape, typeSize)
inline void GetArangeMaxMinTmpSize(SIM_LIMITS) { sim::tmpSizes("arange", SIM_MATRIX(1), 4).into(maxValue, minValue); }
inline void GetArithProgressionMaxMinTmpSize(SIM_LIMITS) { GetArangeMaxMinTmpSize(maxValue, minValue); }

SIM_SIZES(BroadCast, (SIM_PLATFORM, SIM_SHAPE, const TensorShape& dstShape, uint32_t typeSize, bool), "broadcast",
          shape, typeSize, SIM_SET(dst_shape, SIM_DIMS(dstShape)))
SIM_SIZES(Pad, (SIM_INPUT), "pad", shape, typeSize)
SIM_SIZES(UnPad, (SIM_PLATFORM, SIM_INPUT), "unpad", shape, typeSize)
inline void PadTilingFunc(SIM_PADDED, uint32_t, uint32_t, PadTiling& tiling) {
  tiling = {uint32_t(shape.GetDim(0)), uint32_t(shape.GetDim(1)), uint32_t(origin.GetDim(1))};
}
inline void UnPadTilingFunc(SIM_SHAPE, uint32_t, uint32_t, UnPadTiling& tiling) {
  tiling = {uint32_t(shape.GetDim(0)), uint32_t(shape.GetDim(1))};
}

#define SIM_TRANSPOSE(Name)                                                                                           \
  SIM_SIZES(Name, (SIM_INPUT, uint32_t type), "transpose", shape, typeSize, SIM_SET(transpose_type, type))            \
  inline void Get##Name##TilingInfo(SIM_SHAPE, uint32_t, uint32_t, uint32_t type, ConfusionTransposeTiling& tiling) { \
    tiling = sim::ask<ConfusionTransposeTiling>("adv_transpose_tiling", SIM_DIMS(shape), type);                       \
  }
SIM_TRANSPOSE(Transpose)
SIM_TRANSPOSE(ConfusionTranspose)
inline void GetConfusionTransposeOnlyTilingInfo(SIM_SHAPE, SIM_ROOM, ConfusionTransposeTiling& tiling) {
  GetTransposeTilingInfo(shape, scratch, typeSize, 7, tiling);  // TRANSPOSE_ND2ND_ONLY
}
SIM_SIZES(TransData,
          (SIM_PLATFORM, const TensorShape& src, const TensorShape& dst, TensorDataType type,
           const TransDataConfig& config),
          "trans_data", config.srcFormat == DataFormat::NCDHW ? src : dst, sim::sizeOf(type),
          SIM_SET(forwards, config.srcFormat == DataFormat::NCDHW),
          SIM_SET(fractal,
                  config.srcFormat == DataFormat::FRACTAL_Z_3D || config.dstFormat == DataFormat::FRACTAL_Z_3D))

}  // namespace AscendC

#undef SIM_DIMS
#undef SIM_SET
#undef SIM_SHAPE
#undef SIM_INPUT
#undef SIM_LIMITS
#undef SIM_PLATFORM
#undef SIM_REUSED
#undef SIM_SIZES
#undef SIM_EACH_SIZE
#undef SIM_ALL_SIZES
#undef SIM_FACTORS
#undef SIM_MATHS
#undef SIM_ON_PLATFORM
#undef SIM_UPDATE
#undef SIM_FRONT
#undef SIM_V3
#undef SIM_V2
#undef SIM_V2_OPTIONS
#undef SIM_SOFTMAX_TILING
#undef SIM_BASIC
#undef SIM_PADDED
#undef SIM_ROOM
#undef SIM_ASK_TILING
#undef SIM_LAYERNORM
#undef SIM_SCALED
#undef SIM_TYPES
#undef SIM_ANTIQUANT
#undef SIM_QUANT
#undef SIM_BY_PATTERN
#undef SIM_MATRIX
#undef SIM_TOPK_OPTIONS
#undef SIM_TOPK
#undef SIM_SELECT
#undef SIM_TRANSPOSE
