// The compiler's own calls on A2's units, each as the API call that is made of it. They take the mask as it stands.
#pragma once
#include "ascend_sim/copies.h"
#include "ascend_sim/cube.h"
#include "ascend_sim/loads.h"
#include "ascend_sim/rearranging.h"
#include "ascend_sim/reductions.h"

namespace sim {

// An instruction implies the buffer, so only the address within it counts, and a plain number will do.
template <AscendC::TPosition position, typename T>
std::remove_cv_t<T>* in(T* pointer) {
  return reinterpret_cast<std::remove_cv_t<T>*>(kWindows + (Word(position) << kWindowBits) + uint32_t(Word(pointer)));
}
#define SIM_BUFFER(name, position)                    \
  template <typename T>                               \
  auto* name(T* pointer) {                            \
    return in<AscendC::TPosition::position>(pointer); \
  }
SIM_BUFFER(ub, VECCALC)
SIM_BUFFER(l1, A1)
SIM_BUFFER(l0a, A2)
SIM_BUFFER(l0b, B2)
SIM_BUFFER(l0c, CO1)
#undef SIM_BUFFER
template <typename T>
T* gm(T* pointer) {
  return pointer;
}

// A copy's pointers may be of any types. Both are given that of the instruction.
template <typename Element, typename T>
Element* as(T* pointer) {
  return reinterpret_cast<Element*>(Word(pointer));
}
template <typename T, typename U>
using Copied = std::conditional_t<std::is_same_v<const T, const U> && isElement<T>, T, uint8_t>;

}  // namespace sim

inline uint64_t get_imm(uint64_t address) { return uint64_t(sim::ub(reinterpret_cast<uint8_t*>(address))); }

// Copies.

#define SIM_BURSTS(name, to, from)                                                                                  \
  template <typename T, typename U>                                                                                 \
  void name(T* dst, U* src, int /*sid*/, sim::Field count, sim::Field length, sim::Field srcGap, sim::Field dstGap, \
            pad_t = PAD_NONE) {                                                                                     \
    using Both = sim::Copied<T, U>;                                                                                 \
    sim::record("data_copy", sim::to(sim::as<Both>(dst)), sim::from(sim::as<Both>(src)),                            \
                AscendC::DataCopyParams(count, length, srcGap, dstGap));                                            \
  }
SIM_BURSTS(copy_gm_to_ubuf, ub, gm)
SIM_BURSTS(copy_ubuf_to_gm, gm, ub)
SIM_BURSTS(copy_ubuf_to_ubuf, ub, ub)
SIM_BURSTS(copy_gm_to_cbuf, l1, gm)
SIM_BURSTS(copy_cbuf_to_gm, gm, l1)
#undef SIM_BURSTS

#if __NPU_ARCH__ != 3510  // where these names have other parameters and units

template <typename T, typename U>
void copy_cbuf_to_fbuf(T* dst, U* src, sim::Field count, sim::Field length, sim::Field srcGap, sim::Field dstGap) {
  sim::record("data_copy", dst, src, AscendC::DataCopyParams(count, length, srcGap, dstGap));
}

#define SIM_PADDED_BURSTS                                                                                \
  int /*sid*/, sim::Field count, sim::Field bytes, sim::Field left, sim::Field right, sim::Field srcGap, \
      sim::Field dstGap
#define SIM_OF_WIDTH(width, nzWidth, Same)                                                                      \
  template <typename T, typename U>                                                                             \
  void copy_gm_to_ubuf_align_##width(T* dst, U* src, SIM_PADDED_BURSTS) {                                       \
    sim::record("data_copy_pad", sim::ub(sim::as<Same>(dst)), sim::as<Same>(src),                               \
                AscendC::DataCopyExtParams(count, bytes, srcGap, dstGap, 0),                                    \
                AscendC::DataCopyPadParams(false, left, right, 0));                                             \
  }                                                                                                             \
  template <typename T, typename U>                                                                             \
  void copy_ubuf_to_gm_align_##width(T* dst, U* src, SIM_PADDED_BURSTS) {                                       \
    using Both = std::conditional_t<sizeof(sim::Copied<T, U>) == sizeof(Same), sim::Copied<T, U>, Same>;        \
    sim::record("data_copy_pad", sim::as<Both>(dst), sim::ub(sim::as<Both>(src)),                               \
                AscendC::DataCopyExtParams(count, bytes, srcGap, dstGap, 0));                                   \
  }                                                                                                             \
  template <typename T, typename U, typename... Fields>                                                         \
  void copy_gm_to_cbuf_multi_nd2nz_##nzWidth(T* dst, U* src, int /*sid*/, Fields... fields) {                   \
    sim::record("data_copy", sim::l1(sim::as<Same>(dst)), sim::as<Same>(src), AscendC::Nd2NzParams(fields...)); \
  }
SIM_OF_WIDTH(b8, b8, int8_t)
SIM_OF_WIDTH(b16, b16, half)
SIM_OF_WIDTH(b32, b32s, float)
#undef SIM_OF_WIDTH
#undef SIM_PADDED_BURSTS

// The cube and its loads.

enum addr_cal_mode_t { inc = 0, dec = 1 };

#define SIM_FRACTALS sim::Field start, sim::Field repeats, sim::Field srcStride, sim::Field dstGap
#define SIM_FROM_GM(name, to)                                                                    \
  template <typename T>                                                                          \
  void name(T* dst, const T* src, SIM_FRACTALS, int sid, int mode) {                             \
    sim::record("load_data", sim::to(dst), src,                                                  \
                AscendC::LoadData2DParams(start, repeats, srcStride, sid, dstGap, false, mode)); \
  }
SIM_FROM_GM(load_gm_to_cbuf, l1)
SIM_FROM_GM(load_gm_to_ca, l0a)
SIM_FROM_GM(load_gm_to_cb, l0b)
#undef SIM_FROM_GM
#define SIM_FROM_L1(name, to)                                                                             \
  template <typename T>                                                                                   \
  void name(T* dst, const T* src, SIM_FRACTALS, int sid, bool transpose, int mode) {                      \
    sim::record("load_data", sim::to(dst), sim::l1(src),                                                  \
                AscendC::LoadData2DParams(start, repeats, srcStride, sid, dstGap, transpose, mode));      \
  }                                                                                                       \
  template <typename T>                                                                                   \
  void name##_transpose(T* dst, const T* src, SIM_FRACTALS, int mode, sim::Field dstFracGap) {            \
    sim::record("load_data_with_transpose", sim::to(dst), sim::l1(src),                                   \
                AscendC::LoadData2dTransposeParams(start, repeats, srcStride, dstGap, dstFracGap, mode)); \
  }
SIM_FROM_L1(load_cbuf_to_ca, l0a)
SIM_FROM_L1(load_cbuf_to_cb, l0b)
#undef SIM_FROM_L1
#undef SIM_FRACTALS

template <typename T, typename U, typename S>
void mad(T* c, U* a, S* b, sim::Field m, sim::Field k, sim::Field n, sim::Field unitFlag, bool kDirectionAlign,
         bool cmatrixSource, bool cmatrixInitVal) {
  AscendC::MmadParams params(m, n, k, unitFlag, cmatrixSource, cmatrixInitVal);
  params.kDirectionAlign = kDirectionAlign;
  sim::record("mmad", sim::l0c(c), sim::l0a(a), sim::l0b(b), params);
}

#define SIM_FROM_L0C(name, to)                                                                                        \
  template <typename T, typename U>                                                                                   \
  void name(T* dst, U* src, int /*sid*/, sim::Field n, sim::Field m, sim::Field dstStride, sim::Field srcStride,      \
            sim::Field unitFlag, uint64_t quant, sim::Field relu, bool channelSplit, bool nz2nd) {                    \
    AscendC::DataCopyCO12DstParams params(n, m, dstStride, srcStride, QuantMode_t(quant), relu, channelSplit, nz2nd); \
    params.unitFlag = unitFlag;                                                                                       \
    sim::record("data_copy", sim::to(dst), sim::l0c(src), params);                                                    \
  }
SIM_FROM_L0C(copy_matrix_cc_to_gm, gm)
SIM_FROM_L0C(copy_matrix_cc_to_cbuf, l1)
#undef SIM_FROM_L0C

// Scalar's copy of a tiling onto the stack.
inline void copy_data_align64(uint8_t* dst, const uint8_t* src, size_t bytes) { __builtin_memcpy(dst, src, bytes); }

inline void set_nd_para(uint64_t word) {
  AscendC::SetFixpipeNz2ndFlag(uint16_t(word), uint16_t(word >> 16), uint16_t(word >> 32));
}
inline void set_padding(uint64_t word) { AscendC::SetLoadDataPaddingValue(word); }

// The vector unit.

#define SIM_AS_MASKED sim::VectorMask(AscendC::MASK_PLACEHOLDER)
#define SIM_ONE_SOURCE sim::Field repeats, sim::Field dstBlk, sim::Field srcBlk, sim::Field dstRep, sim::Field srcRep
#define SIM_ONE_SOURCE_GIVEN SIM_AS_MASKED, repeats, AscendC::UnaryRepeatParams(dstBlk, srcBlk, dstRep, srcRep), false
#define SIM_TWO_SOURCES                                                                             \
  sim::Field repeats, sim::Field dstBlk, sim::Field src0Blk, sim::Field src1Blk, sim::Field dstRep, \
      sim::Field src0Rep, sim::Field src1Rep
#define SIM_TWO_STRIDES AscendC::BinaryRepeatParams(dstBlk, src0Blk, src1Blk, dstRep, src0Rep, src1Rep)

#define SIM_UNARY(name, python)                                            \
  template <typename T>                                                    \
  void name(T* dst, const T* src, SIM_ONE_SOURCE) {                        \
    sim::record(python, sim::ub(dst), sim::ub(src), SIM_ONE_SOURCE_GIVEN); \
  }
SIM_UNARY(vabs, "abs")
SIM_UNARY(vexp, "exp")
SIM_UNARY(vln, "ln")
SIM_UNARY(vnot, "bitwise_not")
SIM_UNARY(vrec, "reciprocal")
SIM_UNARY(vrelu, "relu")
SIM_UNARY(vrsqrt, "rsqrt")
SIM_UNARY(vsqrt, "sqrt")
#undef SIM_UNARY

#define SIM_BINARY(name, python)                                                                                     \
  template <typename T, typename U>                                                                                  \
  void name(T* dst, const U* src0, const U* src1, SIM_TWO_SOURCES) {                                                 \
    sim::record(python, sim::ub(dst), sim::ub(src0), sim::ub(src1), SIM_AS_MASKED, repeats, SIM_TWO_STRIDES, false); \
  }
SIM_BINARY(vadd, "add")
SIM_BINARY(vaddrelu, "add_relu")
SIM_BINARY(vand, "bitwise_and")
SIM_BINARY(vdiv, "div")
SIM_BINARY(vmadd, "fused_mul_add")
SIM_BINARY(vmaddrelu, "fused_mul_add_relu")
SIM_BINARY(vmax, "max")
SIM_BINARY(vmin, "min")
SIM_BINARY(vmla, "mul_add_dst")
SIM_BINARY(vmul, "mul")
SIM_BINARY(vor, "bitwise_or")
SIM_BINARY(vsub, "sub")
SIM_BINARY(vsubrelu, "sub_relu")
#undef SIM_BINARY

#define SIM_WITH_SCALAR(name, python)                                              \
  template <typename T, typename U>                                                \
  void name(T* dst, const U* src, AscendC::PrimT<U> scalar, SIM_ONE_SOURCE) {      \
    sim::record(python, sim::ub(dst), sim::ub(src), scalar, SIM_ONE_SOURCE_GIVEN); \
  }
SIM_WITH_SCALAR(vadds, "adds")
SIM_WITH_SCALAR(vaxpy, "axpy")
SIM_WITH_SCALAR(vlrelu, "leaky_relu")
SIM_WITH_SCALAR(vmaxs, "maxs")
SIM_WITH_SCALAR(vmins, "mins")
SIM_WITH_SCALAR(vmuls, "muls")
SIM_WITH_SCALAR(vshl, "shift_left")
#undef SIM_WITH_SCALAR
template <typename T>
void vshr(T* dst, const T* src, sim::Field bits, SIM_ONE_SOURCE, bool rounds = false) {
  sim::record("shift_right", sim::ub(dst), sim::ub(src), bits, SIM_ONE_SOURCE_GIVEN, sim::named("round_en", rounds));
}

template <typename T>
void vector_dup(T* dst, AscendC::PrimT<T> scalar, SIM_ONE_SOURCE) {
  sim::record("duplicate", sim::ub(dst), scalar, SIM_AS_MASKED, repeats, dstBlk, dstRep, false);
}
template <typename T>
void vcopy(T* dst, const T* src, SIM_ONE_SOURCE) {
  sim::record("copy", sim::ub(dst), sim::ub(src), SIM_AS_MASKED, repeats,
              AscendC::CopyRepeatParams(dstBlk, srcBlk, dstRep, srcRep), false);
}
template <typename T>
void vbrcb(T* dst, const T* src, sim::Field dstBlk, sim::Field dstRep, sim::Field repeats) {
  sim::record("brcb", sim::ub(dst), sim::ub(src), repeats, AscendC::BrcbRepeatParams(dstBlk, dstRep));
}
template <typename T>
void vtranspose(T* dst, const T* src) {
  sim::record("transpose", sim::ub(dst), sim::ub(src));
}
template <typename T>
void vbitsort(T* dst, const T* src, const uint32_t* index, sim::Field repeats) {
  sim::record("sort32", sim::ub(dst), sim::ub(src), sim::ub(index), repeats);
}

#define SIM_COMPARISON(suffix, MODE)                                                                                   \
  template <typename T, typename U>                                                                                    \
  void vcmpv_##suffix(U* dst, const T* src0, const T* src1, SIM_TWO_SOURCES) {                                         \
    sim::record("compare", sim::ub(dst), sim::ub(src0), sim::ub(src1), AscendC::CMPMODE::MODE, SIM_AS_MASKED, repeats, \
                SIM_TWO_STRIDES, false);                                                                               \
  }                                                                                                                    \
  template <typename T, typename U>                                                                                    \
  void vcmpvs_##suffix(U* dst, const T* src, AscendC::PrimT<T> scalar, SIM_ONE_SOURCE) {                               \
    sim::record("compare_scalar", sim::ub(dst), sim::ub(src), scalar, AscendC::CMPMODE::MODE, SIM_ONE_SOURCE_GIVEN);   \
  }
SIM_COMPARISON(lt, LT)
SIM_COMPARISON(gt, GT)
SIM_COMPARISON(eq, EQ)
SIM_COMPARISON(le, LE)
SIM_COMPARISON(ge, GE)
SIM_COMPARISON(ne, NE)
#undef SIM_COMPARISON

template <typename T>
void set_cmpmask(T* src) {
  sim::record("set_cmp_mask", sim::ub(src));
}
// In mode 1 `src1` has the bits that choose. In mode 2 the register holds their address, which is read at once.
template <typename T, typename U>
void vsel(T* dst, const T* src0, U* src1, SIM_TWO_SOURCES, uint8_t mode = 0) {
  if (mode == 1) return sim::record("select", sim::ub(dst), sim::ub(src1), sim::ub(src0), repeats, SIM_TWO_STRIDES);
  sim::send<void>(mode ? sim::Verb::Ask : sim::Verb::Record, "select", sim::ub(dst), sim::ub(src0),
                  sim::ub(sim::as<T>(src1)), repeats, SIM_TWO_STRIDES, AscendC::SELMODE(mode));
}

// Reductions.

enum Order_t { VALUE_INDEX = 0, INDEX_VALUE, ONLY_VALUE, ONLY_INDEX };

#define SIM_REDUCED T *dst, const T *src, sim::Field repeats, sim::Field dstRep, sim::Field srcBlk, sim::Field srcRep
#define SIM_OF_GROUPS(name, python)                                                                         \
  template <typename T>                                                                                     \
  void name(SIM_REDUCED) {                                                                                  \
    sim::record(python, sim::ub(dst), sim::ub(src), repeats, SIM_AS_MASKED, dstRep, srcBlk, srcRep, false); \
  }
SIM_OF_GROUPS(vcgadd, "block_reduce_sum")
SIM_OF_GROUPS(vcgmax, "block_reduce_max")
SIM_OF_GROUPS(vcgmin, "block_reduce_min")
SIM_OF_GROUPS(vcpadd, "pair_reduce_sum")
#undef SIM_OF_GROUPS
#define SIM_PICK(name, python)                                                                      \
  template <typename T>                                                                             \
  void name(SIM_REDUCED, Order_t order = VALUE_INDEX) {                                             \
    sim::record(python, sim::ub(dst), sim::ub(src), SIM_AS_MASKED, repeats, dstRep, srcBlk, srcRep, \
                AscendC::ReduceOrder(order), false);                                                \
  }
SIM_PICK(vcmax, "whole_reduce_max")
SIM_PICK(vcmin, "whole_reduce_min")
#undef SIM_PICK
template <typename T>
void vcadd(SIM_REDUCED, bool intoAccumulator = false) {
  if (intoAccumulator) return sim::lacking("vcadd into the accumulator");
  sim::record("whole_reduce_sum", sim::ub(dst), sim::ub(src), SIM_AS_MASKED, repeats, dstRep, srcBlk, srcRep, false);
}
#undef SIM_REDUCED

// Conversions. The last letter of a name is its rounding.

namespace sim {
template <typename From, typename To>
struct Conversion {
  void operator()(void* dst, const void* src, SIM_ONE_SOURCE) const {
    record("cast", ub(as<To>(dst)), ub(as<From>(src)), mode, SIM_ONE_SOURCE_GIVEN);
  }
  AscendC::RoundMode mode;
};
}  // namespace sim

#define SIM_CONVERSION(name, From, To, MODE) \
  inline constexpr sim::Conversion<From, To> vconv_##name{AscendC::RoundMode::CAST_##MODE};
#define SIM_ROUNDINGS(name, From, To)      \
  SIM_CONVERSION(name, From, To, NONE)     \
  SIM_CONVERSION(name##r, From, To, RINT)  \
  SIM_CONVERSION(name##f, From, To, FLOOR) \
  SIM_CONVERSION(name##c, From, To, CEIL)  \
  SIM_CONVERSION(name##a, From, To, ROUND) \
  SIM_CONVERSION(name##z, From, To, TRUNC)
SIM_ROUNDINGS(bf162s32, bfloat16_t, int32_t)
SIM_ROUNDINGS(f162s16, half, int16_t)
SIM_ROUNDINGS(f162s32, half, int32_t)
SIM_ROUNDINGS(f162s4, half, int4b_t)
SIM_ROUNDINGS(f162s8, half, int8_t)
SIM_ROUNDINGS(f162u8, half, uint8_t)
SIM_ROUNDINGS(f322bf16, float, bfloat16_t)
SIM_ROUNDINGS(f322f16, float, half)
SIM_ROUNDINGS(f322f32, float, float)
SIM_ROUNDINGS(f322s16, float, int16_t)
SIM_ROUNDINGS(f322s32, float, int32_t)
SIM_ROUNDINGS(f322s64, float, int64_t)
SIM_ROUNDINGS(s162f16, int16_t, half)
SIM_ROUNDINGS(s322f32, int32_t, float)
SIM_ROUNDINGS(s642f32, int64_t, float)
SIM_CONVERSION(f322f16o, float, half, ODD)
SIM_CONVERSION(bf162f32, bfloat16_t, float, NONE)
SIM_CONVERSION(deq, int32_t, half, NONE)
SIM_CONVERSION(f162f32, half, float, NONE)
SIM_CONVERSION(s162f32, int16_t, float, NONE)
SIM_CONVERSION(s322s16, int32_t, int16_t, NONE)
SIM_CONVERSION(s322s64, int32_t, int64_t, NONE)
SIM_CONVERSION(s42f16, int4b_t, half, NONE)
SIM_CONVERSION(s642s32, int64_t, int32_t, NONE)
SIM_CONVERSION(s82f16, int8_t, half, NONE)
SIM_CONVERSION(u82f16, uint8_t, half, NONE)
#undef SIM_ROUNDINGS
#undef SIM_CONVERSION
inline void set_deqscale(half scale) { AscendC::SetDeqScale(scale); }
void set_deqscale(uint64_t) = delete;  // a packed word or an address, which would pass for a scale

#undef SIM_TWO_STRIDES
#undef SIM_TWO_SOURCES
#undef SIM_ONE_SOURCE_GIVEN
#undef SIM_ONE_SOURCE
#undef SIM_AS_MASKED

#endif
