// Vector calls that work element by element.
#pragma once
#include "ascend_sim/vector_forms.h"

#define SIM_DST_SRC(U) const LocalTensor<T>&dst, const LocalTensor<U>&src
#define SIM_DST_SRC0_SRC1(U) const LocalTensor<T>&dst, const LocalTensor<U>&src0, const LocalTensor<U>&src1

namespace AscendC {

#define SIM_UNARY(Name, python)                                                               \
  SIM_BOTH_FORMS(Name, python, (typename T), (SIM_DST_SRC(T)), (dst, src), UnaryRepeatParams) \
  SIM_ADDRESSABLE(Name, (SIM_DST_SRC(T)), (dst, src), UnaryRepeatParams)
SIM_UNARY(Abs, "abs")
SIM_UNARY(Neg, "neg")
SIM_UNARY(Not, "bitwise_not")
SIM_UNARY(Relu, "relu")
#undef SIM_UNARY

#define SIM_BINARY(Name, python)                                                                            \
  SIM_BOTH_FORMS(Name, python, (typename T), (SIM_DST_SRC0_SRC1(T)), (dst, src0, src1), BinaryRepeatParams) \
  SIM_ADDRESSABLE(Name, (SIM_DST_SRC0_SRC1(T)), (dst, src0, src1), BinaryRepeatParams)
SIM_BINARY(AbsSub, "abs_sub")
SIM_BINARY(Add, "add")
SIM_BINARY(AddRelu, "add_relu")
SIM_BINARY(And, "bitwise_and")
SIM_BINARY(FusedAbsSub, "abs_sub")
SIM_BINARY(FusedMulAdd, "fused_mul_add")
SIM_BINARY(FusedMulAddRelu, "fused_mul_add_relu")
SIM_BINARY(Max, "max")
SIM_BINARY(Min, "min")
SIM_BINARY(Mul, "mul")
SIM_BINARY(MulAddRelu, "fused_mul_add_relu")
SIM_BINARY(Or, "bitwise_or")
SIM_BINARY(Prelu, "prelu")
SIM_BINARY(Sub, "sub")
SIM_BINARY(SubRelu, "sub_relu")
#undef SIM_BINARY

#define SIM_CONVERTING(Name, python) \
  SIM_BOTH_FORMS(Name, python, (typename T, typename U), (SIM_DST_SRC0_SRC1(U)), (dst, src0, src1), BinaryRepeatParams)
SIM_CONVERTING(AddDeqRelu, "add_deq_relu")
SIM_CONVERTING(AddReluCast, "add_relu_cast")
SIM_CONVERTING(ExpSub, "exp_sub")
SIM_CONVERTING(FusedExpSub, "exp_sub")
SIM_CONVERTING(MulAddDst, "mul_add_dst")
SIM_CONVERTING(MulCast, "mul_cast")
SIM_CONVERTING(SubReluCast, "sub_relu_cast")
#undef SIM_CONVERTING
SIM_BY_MASK(AddDeqRelu, "add_deq_relu", (bool isSetMask, typename T, typename U), (SIM_DST_SRC0_SRC1(U)),
            (dst, src0, src1), (), BinaryRepeatParams)

// The 950 offers several algorithms for these. Results here are correctly rounded, whichever is chosen.
#define SIM_WITH_ALGORITHMS(Name, NAME, python, first, given, Params, ...)                                             \
  enum class Name##Algo{INTRINSIC, PRECISION_1ULP_FTZ_TRUE, PRECISION_1ULP_FTZ_FALSE, __VA_ARGS__};                    \
  struct Name##Config {                                                                                                \
    Name##Algo algo = Name##Algo::INTRINSIC;                                                                           \
  };                                                                                                                   \
  inline constexpr Name##Config DEFAULT_##NAME##_CONFIG;                                                               \
  SIM_BY_COUNT(Name, python, (typename T, const Name##Config& = DEFAULT_##NAME##_CONFIG), first, given, ())            \
  SIM_BY_MASK(Name, python, (typename T, bool isSetMask = true, const Name##Config& = DEFAULT_##NAME##_CONFIG), first, \
              given, (), Params)                                                                                       \
  SIM_ADDRESSABLE(Name, first, given, Params)
SIM_WITH_ALGORITHMS(Exp, EXP, "exp", (SIM_DST_SRC(T)), (dst, src), UnaryRepeatParams, )
SIM_WITH_ALGORITHMS(Ln, LN, "ln", (SIM_DST_SRC(T)), (dst, src), UnaryRepeatParams, )
SIM_WITH_ALGORITHMS(Reciprocal, RECIPROCAL, "reciprocal", (SIM_DST_SRC(T)), (dst, src), UnaryRepeatParams, )
SIM_WITH_ALGORITHMS(Rsqrt, RSQRT, "rsqrt", (SIM_DST_SRC(T)), (dst, src), UnaryRepeatParams, FAST_INVERSE,
                    PRECISION_0ULP_FTZ_FALSE)
SIM_WITH_ALGORITHMS(Sqrt, SQRT, "sqrt", (SIM_DST_SRC(T)), (dst, src), UnaryRepeatParams, FAST_INVERSE,
                    PRECISION_0ULP_FTZ_FALSE)
SIM_WITH_ALGORITHMS(Div, DIV, "div", (SIM_DST_SRC0_SRC1(T)), (dst, src0, src1), BinaryRepeatParams, DIFF_COMPENSATION,
                    PRECISION_0ULP_FTZ_TRUE, PRECISION_0ULP_FTZ_FALSE)
#undef SIM_WITH_ALGORITHMS

#define SIM_EITHER_SCALAR const BinaryConfig &config = DEFAULT_BINARY_CONFIG, typename Dst, typename Src0, typename Src1
#define SIM_WITH_SCALAR(Name, python)                                                                      \
  SIM_BY_COUNT(Name, python, (typename T = BinaryDefaultType, bool isSetMask = true, SIM_EITHER_SCALAR),   \
               (const LocalTensor<Dst>& dst, Src0 src0, Src1 src1), (dst, src0, src1),                     \
               (, SIM_SET_MASK, SIM_SCALAR_SIDE))                                                          \
  SIM_BY_MASK(Name, python, (typename T = BinaryDefaultType, bool isSetMask = true, SIM_EITHER_SCALAR),    \
              (const LocalTensor<Dst>& dst, Src0 src0, Src1 src1), (dst, src0, src1), (, SIM_SCALAR_SIDE), \
              UnaryRepeatParams)
SIM_WITH_SCALAR(Adds, "adds")
SIM_WITH_SCALAR(Ands, "ands")
SIM_WITH_SCALAR(Divs, "divs")
SIM_WITH_SCALAR(LeakyRelu, "leaky_relu")
SIM_WITH_SCALAR(Maxs, "maxs")
SIM_WITH_SCALAR(Mins, "mins")
SIM_WITH_SCALAR(Muls, "muls")
SIM_WITH_SCALAR(Ors, "ors")
SIM_WITH_SCALAR(Subs, "subs")
#undef SIM_WITH_SCALAR
#define SIM_TWO_TYPES typename T = BinaryDefaultType, typename U = BinaryDefaultType
SIM_BY_COUNT(MulsCast, "muls_cast", (SIM_TWO_TYPES, SIM_EITHER_SCALAR),
             (const LocalTensor<Dst>& dst, Src0 src0, Src1 src1), (dst, src0, src1), (, SIM_SCALAR_SIDE))
SIM_BY_COUNT(FusedMulsCast, "muls_cast", (SIM_TWO_TYPES, SIM_EITHER_SCALAR),
             (const LocalTensor<Dst>& dst, Src0 src0, Src1 src1), (dst, src0, src1), (, SIM_SCALAR_SIDE))

#define SIM_SHIFT(Name, python)                                                                                        \
  SIM_BY_COUNT(Name, python, (typename T, bool isSetMask = true), (SIM_DST_SRC(T), sim::Field bits), (dst, src, bits), \
               (, SIM_SET_MASK))                                                                                       \
  SIM_BY_COUNT(Name, python, (typename T, typename U), (SIM_DST_SRC(T), const LocalTensor<U>& bits), (dst, src, bits), \
               ())                                                                                                     \
  SIM_BY_MASK(Name, python, (typename T, bool isSetMask = true), (SIM_DST_SRC(T), sim::Field bits), (dst, src, bits),  \
              (), UnaryRepeatParams)
SIM_SHIFT(ShiftLeft, "shift_left")
SIM_SHIFT(ShiftRight, "shift_right")
#undef SIM_SHIFT
template <typename T, bool isSetMask = true>
void ShiftRight(SIM_DST_SRC(T), sim::Field bits, sim::VectorMask mask, sim::Field repeatTime,
                const UnaryRepeatParams& repeatParams, bool roundEn) {
  sim::record("shift_right", dst, src, bits, mask, repeatTime, repeatParams, isSetMask,
              sim::named("round_en", roundEn));
}

SIM_BOTH_FORMS(Axpy, "axpy", (typename T, typename U), (SIM_DST_SRC(U), PrimT<U> scalar), (dst, src, scalar),
               UnaryRepeatParams)
SIM_BY_COUNT(Mull, "mull", (typename T), (const LocalTensor<T>& low, SIM_DST_SRC0_SRC1(T)), (low, dst, src0, src1), ())

SIM_BY_COUNT(Copy, "copy", (typename T, bool isSetMask = true), (SIM_DST_SRC(T)), (dst, src), (, SIM_SET_MASK))
SIM_BY_MASK(Copy, "copy", (typename T, bool isSetMask = true), (SIM_DST_SRC(T)), (dst, src), (), CopyRepeatParams)

SIM_BY_COUNT(Duplicate, "duplicate", (typename T), (const LocalTensor<T>& dst, PrimT<T> scalar), (dst, scalar), ())
SIM_BY_COUNT(Duplicate, "duplicate", (typename T), (SIM_DST_SRC(T)), (dst, src), ())
template <typename T, bool isSetMask = true>
void Duplicate(const LocalTensor<T>& dst, PrimT<T> scalar, sim::VectorMask mask, sim::Field repeatTime,
               sim::Field dstBlockStride, sim::Field dstRepeatStride) {
  sim::record("duplicate", dst, scalar, mask, repeatTime, dstBlockStride, dstRepeatStride, isSetMask);
}

SIM_BY_COUNT(CreateVecIndex, "create_vec_index", (typename T), (const LocalTensor<T>& dst, PrimT<T> firstValue),
             (dst, firstValue), ())
template <typename T>
void CreateVecIndex(const LocalTensor<T>& dst, PrimT<T> firstValue, sim::VectorMask mask, sim::Field repeatTime,
                    sim::Field dstBlkStride, sim::Field dstRepStride) {
  sim::record("create_vec_index", dst, firstValue, mask, repeatTime, dstBlkStride, dstRepStride);
}

// Conversions.

SIM_BOTH_FORMS(Cast, "cast", (typename T, typename U), (SIM_DST_SRC(U), RoundMode roundMode), (dst, src, roundMode),
               UnaryRepeatParams)
SIM_BY_COUNT(Truncate, "truncate", (typename T, RoundMode roundMode), (SIM_DST_SRC(T)), (dst, src, roundMode), ())

#define SIM_DEQ_OPTIONS (, sim::named("is_vec_deq", isVecDeq), sim::named("half_block", halfBlock))
#define SIM_CAST_DEQ(Name)                                                                                  \
  SIM_BY_COUNT(Name, "cast_deq", (typename T, typename U, bool isVecDeq = true, bool halfBlock = true),     \
               (SIM_DST_SRC(U)), (dst, src), SIM_DEQ_OPTIONS)                                               \
  SIM_BY_MASK(Name, "cast_deq",                                                                             \
              (typename T, typename U, bool isSetMask = true, bool isVecDeq = true, bool halfBlock = true), \
              (SIM_DST_SRC(U)), (dst, src), SIM_DEQ_OPTIONS, UnaryRepeatParams)
SIM_CAST_DEQ(CastDeq)
SIM_CAST_DEQ(CastDequant)
#undef SIM_CAST_DEQ
#undef SIM_DEQ_OPTIONS

constexpr int32_t VDEQ_TENSOR_SIZE = 16;
struct VdeqInfo {
  VdeqInfo() = default;
  VdeqInfo(const float scale[], const int16_t offset[], const bool signMode[]) {
    for (int at = 0; at < VDEQ_TENSOR_SIZE; ++at) {
      vdeqScale[at] = scale[at], vdeqOffset[at] = offset[at], vdeqSignMode[at] = signMode[at];
    }
  }
  float vdeqScale[VDEQ_TENSOR_SIZE] = {};
  int16_t vdeqOffset[VDEQ_TENSOR_SIZE] = {};
  bool vdeqSignMode[VDEQ_TENSOR_SIZE] = {};
};
inline void SetDeqScale(half scale) { sim::record("set_deq_scale", scale); }
inline void SetDeqScale(float scale, int16_t offset, bool signMode) {
  sim::record("set_deq_scale", scale, offset, signMode);
}
template <typename T>
void SetDeqScale(const LocalTensor<T>& vdeq, const VdeqInfo& info) {
  sim::ask<void>("set_deq_scales", vdeq, info.vdeqScale, info.vdeqOffset, info.vdeqSignMode);
}

// Comparing and selecting.

SIM_BOTH_FORMS(Compare, "compare", (typename T, typename U),
               (const LocalTensor<U>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, CMPMODE cmpMode),
               (dst, src0, src1, cmpMode), BinaryRepeatParams)
template <typename T, bool isSetMask = true>
void Compare(const LocalTensor<T>& src0, const LocalTensor<T>& src1, CMPMODE cmpMode, sim::VectorMask mask,
             const BinaryRepeatParams& repeatParams) {
  sim::record("compare", src0, src1, cmpMode, mask, repeatParams, isSetMask);
}

#define SIM_COMPARES(Name)                                                                                       \
  SIM_BY_COUNT(Name, "compare_scalar", (SIM_TWO_TYPES, bool isSetMask = true, SIM_EITHER_SCALAR),                \
               (const LocalTensor<Dst>& dst, Src0 src0, Src1 src1, CMPMODE cmpMode), (dst, src0, src1, cmpMode), \
               (, SIM_SCALAR_SIDE))                                                                              \
  SIM_BY_MASK(Name, "compare_scalar", (SIM_TWO_TYPES, bool isSetMask = true, SIM_EITHER_SCALAR),                 \
              (const LocalTensor<Dst>& dst, Src0 src0, Src1 src1, CMPMODE cmpMode), (dst, src0, src1, cmpMode),  \
              (, SIM_SCALAR_SIDE), UnaryRepeatParams)
SIM_COMPARES(Compares)
SIM_COMPARES(CompareScalar)
#undef SIM_COMPARES

#define SIM_SELECT_FIRST \
  (const LocalTensor<Dst>& dst, const LocalTensor<Bits>& selMask, Src0 src0, Src1 src1, SELMODE selMode)
SIM_BY_COUNT(Select, "select", (SIM_TWO_TYPES, SIM_EITHER_SCALAR, typename Bits), SIM_SELECT_FIRST,
             (dst, selMask, src0, src1, selMode), (, SIM_SCALAR_SIDE))
SIM_BY_MASK(Select, "select", (SIM_TWO_TYPES, bool isSetMask = true, SIM_EITHER_SCALAR, typename Bits),
            SIM_SELECT_FIRST, (dst, selMask, src0, src1, selMode), (, SIM_SCALAR_SIDE), BinaryRepeatParams)
#undef SIM_SELECT_FIRST
#undef SIM_TWO_TYPES
#undef SIM_EITHER_SCALAR
template <typename T, SELMODE selMode>
void Select(SIM_DST_SRC0_SRC1(T), sim::Field repeatTime, const BinaryRepeatParams& repeatParams) {
  // In the third mode the register holds an address, which is read at once.
  constexpr auto verb = selMode == SELMODE::VSEL_TENSOR_TENSOR_MODE ? sim::Verb::Ask : sim::Verb::Record;
  sim::send<void>(verb, "select", dst, src0, src1, repeatTime, repeatParams, selMode);
}
template <typename T, typename U>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& selMask, const LocalTensor<T>& src0, sim::Field repeatTime,
            const BinaryRepeatParams& repeatParams) {
  sim::record("select", dst, selMask, src0, repeatTime, repeatParams);
}

template <typename T>
void GetCmpMask(const LocalTensor<T>& dst) {
  sim::record("get_cmp_mask", dst);
}
template <typename T>
void SetCmpMask(const LocalTensor<T>& src) {
  sim::record("set_cmp_mask", src);
}

}  // namespace AscendC

namespace sim {

// The right side of `dst = src0 + src1`, which works on the whole of `dst`.
template <typename T>
struct Formula {
  using SimFormula = void;
  template <typename U>
  void assignTo(const AscendC::LocalTensor<U>& dst) const {
    record("assign_formula", dst, src0, symbol, src1);
  }
  AscendC::LocalTensor<T> src0;
  const char* symbol;
  AscendC::LocalTensor<T> src1;
};

}  // namespace sim

namespace AscendC {

#define SIM_OPERATOR(symbol)                                                                \
  template <typename T>                                                                     \
  sim::Formula<T> operator symbol(const LocalTensor<T>& src0, const LocalTensor<T>& src1) { \
    return {src0, #symbol, src1};                                                           \
  }
SIM_OPERATOR(+)
SIM_OPERATOR(-)
SIM_OPERATOR(*)
SIM_OPERATOR(/)
SIM_OPERATOR(&)
SIM_OPERATOR(|)
SIM_OPERATOR(<)
SIM_OPERATOR(>)
SIM_OPERATOR(<=)
SIM_OPERATOR(>=)
SIM_OPERATOR(==)
SIM_OPERATOR(!=)
#undef SIM_OPERATOR

}  // namespace AscendC
