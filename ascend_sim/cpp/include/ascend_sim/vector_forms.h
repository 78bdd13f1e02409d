// What the vector calls share: their modes and strides, the mask register, and the two ways in which a call ends.
#pragma once
#include "ascend_sim/tensors.h"

namespace sim {

// A number that takes a conversion, so that a kernel's own function of the same name is preferred to ours. Kernels have
// such functions, since a chip's headers leave out the calls that it lacks, and ours do not.
struct Count {
  template <typename Given, typename = std::enable_if_t<std::is_convertible_v<Given, Field>>>
  constexpr Count(const Given& given) : value(given) {}
  Field value;
};

// A mask as it is given: a number of leading elements, or one or two words with a bit for each element.
struct VectorMask {
  template <typename Given>
  VectorMask(const Given& given) {
    if constexpr (std::is_pointer_v<std::decay_t<Given>>) {
      bitwise = true, low = given[0];
      if constexpr (std::extent_v<Given> != 1) high = given[1];
    } else {
      low = uint64_t(given);
    }
  }
  uint64_t low = 0, high = 0;
  bool bitwise = false;
  SIM_FIELDS(VectorMask, low, high, bitwise)
};

}  // namespace sim

#define SIM_SPREAD(...) __VA_ARGS__
#define SIM_SET_MASK sim::named("is_set_mask", isSetMask)

// In these two, `head` has the template's parameters, `first` those of the call before its last, and `given` what
// Python is given for them. `more` are further arguments, each after a comma. All four stand in brackets.
#define SIM_BY_COUNT(Name, python, head, first, given, more)            \
  template <SIM_SPREAD head>                                            \
  void Name(SIM_SPREAD first, sim::Count count) {                       \
    sim::record(python, SIM_SPREAD given, count.value SIM_SPREAD more); \
  }
#define SIM_BY_MASK(Name, python, head, first, given, more, Params)                                      \
  template <SIM_SPREAD head>                                                                             \
  void Name(SIM_SPREAD first, sim::VectorMask mask, sim::Field repeatTime, const Params& repeatParams) { \
    sim::record(python, SIM_SPREAD given, mask, repeatTime, repeatParams, isSetMask SIM_SPREAD more);    \
  }
#define SIM_BOTH_FORMS(Name, python, head, first, given, Params) \
  SIM_BY_COUNT(Name, python, head, first, given, ())             \
  SIM_BY_MASK(Name, python, (SIM_SPREAD head, bool isSetMask = true), first, given, (), Params)
// The forms above take wide numbers, so that one out of range is seen. Kernels also pass a call as a pointer to a
// function, which needs the vendor's own types. Only a pointer's type gives `Void`, so no call chooses these two.
#define SIM_ONLY_BY_POINTER typename Void, std::enable_if_t<std::is_void_v<Void>, int> = 0
#define SIM_ADDRESSABLE(Name, first, given, Params)                                            \
  template <typename T, SIM_ONLY_BY_POINTER>                                                   \
  Void Name(SIM_SPREAD first, const int32_t& count) {                                          \
    Name<T>(SIM_SPREAD given, sim::Count(count));                                              \
  }                                                                                            \
  template <typename T, bool isSetMask = true, SIM_ONLY_BY_POINTER>                            \
  Void Name(SIM_SPREAD first, uint64_t mask, uint8_t repeatTime, const Params& repeatParams) { \
    Name<T, isSetMask>(SIM_SPREAD given, sim::VectorMask(mask), repeatTime, repeatParams);     \
  }

namespace AscendC {

SIM_ENUM(RoundMode, uint8_t, CAST_NONE = 0, CAST_RINT, CAST_FLOOR, CAST_CEIL, CAST_ROUND, CAST_TRUNC, CAST_ODD,
         CAST_HYBRID)
SIM_ENUM(CMPMODE, uint8_t, LT = 0, GT, EQ, LE, GE, NE)
SIM_ENUM(SELMODE, uint8_t, VSEL_CMPMASK_SPR = 0, VSEL_TENSOR_SCALAR_MODE, VSEL_TENSOR_TENSOR_MODE)
SIM_ENUM(MaskMode, uint8_t, NORMAL = 0, COUNTER)

constexpr uint64_t MASK_PLACEHOLDER = 0, MASK_PLACEHOLDER_LIST[2] = {0, 0};

struct UnaryRepeatParams {
  constexpr UnaryRepeatParams() = default;
  constexpr UnaryRepeatParams(sim::Field dstBlk, sim::Field srcBlk, sim::Field dstRep, sim::Field srcRep,
                              bool halfBlock = false)
      : dstBlkStride(dstBlk), srcBlkStride(srcBlk), dstRepStride(dstRep), srcRepStride(srcRep), halfBlock(halfBlock) {}
  sim::Field blockNumber = 8, dstBlkStride = 1, srcBlkStride = 1, dstRepStride = 8, srcRepStride = 8;
  bool repeatStrideMode = false, strideSizeMode = false, halfBlock = false;
  SIM_FIELDS(UnaryRepeatParams, dstBlkStride, srcBlkStride, dstRepStride, srcRepStride)
};

struct BinaryRepeatParams {
  constexpr BinaryRepeatParams() = default;
  constexpr BinaryRepeatParams(sim::Field dstBlk, sim::Field src0Blk, sim::Field src1Blk, sim::Field dstRep,
                               sim::Field src0Rep, sim::Field src1Rep)
      : dstBlkStride(dstBlk),
        src0BlkStride(src0Blk),
        src1BlkStride(src1Blk),
        dstRepStride(dstRep),
        src0RepStride(src0Rep),
        src1RepStride(src1Rep) {}
  sim::Field blockNumber = 8, dstBlkStride = 1, src0BlkStride = 1, src1BlkStride = 1;
  sim::Field dstRepStride = 8, src0RepStride = 8, src1RepStride = 8;
  bool repeatStrideMode = false, strideSizeMode = false;
  SIM_FIELDS(BinaryRepeatParams, dstBlkStride, src0BlkStride, src1BlkStride, dstRepStride, src0RepStride, src1RepStride)
};

struct CopyRepeatParams {
  constexpr CopyRepeatParams() = default;
  constexpr CopyRepeatParams(sim::Field dstBlk, sim::Field srcBlk, sim::Field dstRep, sim::Field srcRep)
      : dstStride(dstBlk), srcStride(srcBlk), dstRepeatSize(dstRep), srcRepeatSize(srcRep) {}
  sim::Field dstStride = 0, srcStride = 0, dstRepeatSize = 8, srcRepeatSize = 8;
  SIM_FIELDS(CopyRepeatParams, dstStride, srcStride, dstRepeatSize, srcRepeatSize)
};

#define SIM_DST_STRIDES(Name)                                                                            \
  struct Name {                                                                                          \
    constexpr Name() = default;                                                                          \
    constexpr Name(sim::Field dstBlk, sim::Field dstRep) : dstBlkStride(dstBlk), dstRepStride(dstRep) {} \
    sim::Field blockNumber = 8, dstBlkStride = 1, dstRepStride = 8;                                      \
    sim::Field src0BlkStride = 1, src1BlkStride = 1, src0RepStride = 8, src1RepStride = 8;               \
    bool repeatStrideMode = false, strideSizeMode = false;                                               \
    SIM_FIELDS(Name, dstBlkStride, dstRepStride)                                                         \
  };
SIM_DST_STRIDES(BrcbRepeatParams)
SIM_DST_STRIDES(GatherRepeatParams)
#undef SIM_DST_STRIDES

// On the 950 either source of a call such as Adds may be the scalar, and a tensor's first element may stand for it.
struct BinaryConfig {
  int8_t scalarTensorIndex = 1;
};
inline constexpr BinaryConfig DEFAULT_BINARY_CONFIG;
struct BinaryDefaultType {};
#define SIM_SCALAR_SIDE sim::named("scalar_tensor_index", config.scalarTensorIndex)

inline void SetMaskCount() { sim::record("set_mask_count"); }
inline void SetMaskNorm() { sim::record("set_mask_norm"); }
inline void ResetMask() { sim::record("reset_mask"); }
template <typename T, MaskMode mode = MaskMode::NORMAL>
void SetVectorMask(uint64_t maskHigh, uint64_t maskLow) {
  sim::record("set_vector_mask", maskHigh, maskLow, sim::type<PrimT<T>>(), mode);
}
template <typename T, MaskMode mode = MaskMode::NORMAL>
void SetVectorMask(int32_t len) {
  sim::record("set_vector_mask", len, sim::type<PrimT<T>>(), mode);
}

}  // namespace AscendC

// The compiler's own names for these, which libraries call directly.
inline void set_mask_count() { AscendC::SetMaskCount(); }
inline void set_mask_norm() { AscendC::SetMaskNorm(); }
inline void set_vector_mask(uint64_t high, uint64_t low) { AscendC::SetVectorMask<half>(high, low); }
