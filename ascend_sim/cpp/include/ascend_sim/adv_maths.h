// The vector library's element-wise calls: maths and activations.
#pragma once
#include "ascend_sim/adv_forms.h"

namespace AscendC {

#define SIM_ANY_CONFIG (SIM_REUSE, const auto&... config)
#define SIM_UNARY(Name, python) SIM_ADV_COUNTED(Name, python, SIM_ANY_CONFIG, (SIM_DST_SRC(T)), (dst, src))
#define SIM_BINARY(Name, python) \
  SIM_ADV_COUNTED(Name, python, SIM_ANY_CONFIG, (SIM_DST_SRC0_SRC1(T)), (dst, src0, src1))
// clang-format off
SIM_UNARY(Sin, "sin") SIM_UNARY(Asin, "asin") SIM_UNARY(Sinh, "sinh") SIM_UNARY(Asinh, "asinh")
SIM_UNARY(Cos, "cos") SIM_UNARY(Acos, "acos") SIM_UNARY(Cosh, "cosh") SIM_UNARY(Acosh, "acosh")
SIM_UNARY(Tan, "tan") SIM_UNARY(Atan, "atan") SIM_UNARY(Tanh, "tanh") SIM_UNARY(Atanh, "atanh")
SIM_UNARY(Erf, "erf") SIM_UNARY(Erfc, "erfc") SIM_UNARY(Lgamma, "lgamma") SIM_UNARY(Digamma, "digamma")
SIM_UNARY(Floor, "floor") SIM_UNARY(Ceil, "ceil") SIM_UNARY(Round, "round") SIM_UNARY(Trunc, "trunc")
SIM_UNARY(Log, "log") SIM_UNARY(Log2, "log2") SIM_UNARY(Log10, "log10") SIM_UNARY(Frac, "frac")
SIM_UNARY(Sign, "sign") SIM_UNARY(Sigmoid, "sigmoid") SIM_UNARY(Silu, "silu")
SIM_BINARY(Fmod, "fmod") SIM_BINARY(Xor, "xor") SIM_BINARY(Power, "power") SIM_BINARY(GeGLU, "geglu")
SIM_BINARY(ReGlu, "reglu")
    // clang-format on
    SIM_ADV_COUNTED(Power, "power", SIM_ANY_CONFIG, (SIM_DST_SRC(T), PrimT<T> exponent), (dst, src, exponent))
        SIM_ADV_COUNTED(Power, "power", SIM_ANY_CONFIG, (SIM_OF(T, dst), PrimT<T> base, SIM_OF(T, src)),
                        (dst, base, src)) SIM_ADV_COUNTED(SwiGLU, "swiglu", (SIM_REUSE),
                                                          (SIM_DST_SRC0_SRC1(T), float beta), (dst, src0, src1, beta))
#undef SIM_UNARY
#undef SIM_BINARY
#undef SIM_ANY_CONFIG

            SIM_ADV(Exp, "exp", (typename T, uint8_t taylorExpandLevel, bool isReuseSource = false), (SIM_DST_SRC(T)),
                    (, uint32_t calCount), (dst, src, calCount, taylorExpandLevel, sharedTmpBuffer))
                SIM_ADV_PLAIN(Swish, "swish", (SIM_REUSE), (SIM_DST_SRC(T)), (, uint32_t dataSize, PrimT<T> beta),
                              (dst, src, dataSize, beta)) SIM_ADV(ClampMax, "clamp_max", (SIM_REUSE), (SIM_DST_SRC(T)),
                                                                  (, PrimT<T> scalar, uint32_t calCount),
                                                                  (dst, src, scalar, calCount))
                    SIM_ADV(ClampMin, "clamp_min", (SIM_REUSE), (SIM_DST_SRC(T)),
                            (, PrimT<T> scalar, uint32_t calCount),
                            (dst, src, scalar, calCount)) template <typename T, typename U, bool isReuseSource = false>
                    void Axpy(SIM_DST_SRC(U), PrimT<U> scalar, SIM_OF(uint8_t, sharedTmpBuffer), uint32_t calCount) {
  sim::record("adv_axpy", dst, src, scalar, calCount, sharedTmpBuffer);
}

#define SIM_GELU(Name, python)                                                                                    \
  SIM_ADV(Name, python, (typename T, bool highPrecision = false, bool highPerformance = false), (SIM_DST_SRC(T)), \
          (, uint32_t dataSize), (dst, src, dataSize, sharedTmpBuffer, false, highPrecision, highPerformance))
SIM_GELU(Gelu, "gelu")
SIM_GELU(FasterGelu, "faster_gelu")
SIM_GELU(FasterGeluV2, "faster_gelu_v2")
#undef SIM_GELU

#if __NPU_ARCH__ == 3510
// These take their config first. `Sources` are tensors or numbers.
#define SIM_CONFIGURED(Name, NAME, python, first, given)                                                      \
  struct Name##Config {                                                                                       \
    bool isReuseSource = false;                                                                               \
    int8_t scalarTensorIndex = 1;                                                                             \
  };                                                                                                          \
  inline constexpr Name##Config DEFAULT_##NAME##_CONFIG;                                                      \
  SIM_ADV(Name, python, (const Name##Config& config = DEFAULT_##NAME##_CONFIG, typename T SIM_TYPES_##first), \
          (SIM_OF(T, dst) SIM_SOURCES_##first), (, uint32_t count), (dst, SIM_SPREAD given, count))
#define SIM_TYPES_1 , typename U
#define SIM_TYPES_2 SIM_TYPES_1, typename S
#define SIM_TYPES_3 SIM_TYPES_2, typename V
#define SIM_SOURCES_1 , const U& src0
#define SIM_SOURCES_2 SIM_SOURCES_1, const S& src1
#define SIM_SOURCES_3 SIM_SOURCES_2, const V& src2
SIM_CONFIGURED(Rint, RINT, "rint", 1, (src0))
SIM_CONFIGURED(IsNan, IS_NAN, "is_nan", 1, (src0))
SIM_CONFIGURED(IsInf, IS_INF, "is_inf", 1, (src0))
SIM_CONFIGURED(BitwiseNot, BITWISE_NOT, "bitwise_not", 1, (src0))
SIM_CONFIGURED(LogicalNot, LOGICAL_NOT, "logical_not", 1, (src0))
SIM_CONFIGURED(BitwiseAnd, BITWISE_AND, "bitwise_and", 2, (src0, src1))
SIM_CONFIGURED(BitwiseOr, BITWISE_OR, "bitwise_or", 2, (src0, src1))
SIM_CONFIGURED(BitwiseXor, BITWISE_XOR, "bitwise_xor", 2, (src0, src1))
SIM_CONFIGURED(LogicalAnd, LOGICAL_AND, "logical_and", 2, (src0, src1))
SIM_CONFIGURED(LogicalOr, LOGICAL_OR, "logical_or", 2, (src0, src1))
SIM_CONFIGURED(LogicalXor, LOGICAL_XOR, "logical_xor", 2, (src0, src1))
SIM_CONFIGURED(LogicalAnds, LOGICAL_ANDS, "logical_ands", 2, (config.scalarTensorIndex, src0, src1))
SIM_CONFIGURED(LogicalOrs, LOGICAL_ORS, "logical_ors", 2, (config.scalarTensorIndex, src0, src1))
SIM_CONFIGURED(SinCos, SINCOS, "sin_cos", 2, (src0, src1))
SIM_CONFIGURED(Clamp, CLAMP, "clamp", 3, (src0, src1, src2))
SIM_CONFIGURED(Fma, FMA, "fma", 3, (src0, src1, src2))
SIM_ADV_PLAIN(Where, "where", (typename T SIM_TYPES_3), (SIM_OF(T, dst) SIM_SOURCES_3), (, uint32_t count),
              (dst, src0, src1, src2, count))
#undef SIM_CONFIGURED
#undef SIM_TYPES_1
#undef SIM_TYPES_2
#undef SIM_TYPES_3
#undef SIM_SOURCES_1
#undef SIM_SOURCES_2
#undef SIM_SOURCES_3

SIM_ADV_PLAIN(IsFinite, "is_finite", (typename T, typename U), (SIM_OF(U, dst), SIM_OF(T, src)), (, uint32_t count),
              (dst, src, count))
SIM_ADV(Hypot, "hypot", (SIM_REUSE), (SIM_DST_SRC0_SRC1(T)), (, uint32_t count), (dst, src0, src1, count))
SIM_ADV(Hypot, "hypot", (SIM_REUSE), (SIM_DST_SRC0_SRC1(T)), (), (dst, src0, src1, src0.GetSize()))

constexpr uint16_t PHILOX_KEY_SIZE = 2, PHILOX_COUNTER_SIZE = 4;
using PhiloxKey = uint32_t[PHILOX_KEY_SIZE];
using PhiloxCounter = uint32_t[PHILOX_COUNTER_SIZE];
struct PhiloxRandomParams {
  uint32_t stride, row, column;
  SIM_FIELDS(PhiloxRandomParams, stride, row, column)
};
#define SIM_PHILOX(Extent)                                                                               \
  SIM_ADV_PLAIN(PhiloxRandom, "philox_random", (uint16_t Rounds = 7, typename T),                        \
                (SIM_OF(T, dst), const PhiloxKey& key, const PhiloxCounter& counter), (, Extent extent), \
                (dst, key, counter, extent, Rounds))
SIM_PHILOX(uint16_t)
SIM_PHILOX(const PhiloxRandomParams&)
#undef SIM_PHILOX
#endif

}  // namespace AscendC
