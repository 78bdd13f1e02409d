// Vector calls that fold many elements into few.
#pragma once
#include "ascend_sim/vector.h"

namespace AscendC {

SIM_ENUM(ReduceType, uint8_t, NONE, SUM, MAX, MIN)
SIM_ENUM(ReduceOrder, uint8_t, ORDER_VALUE_INDEX = 0, ORDER_INDEX_VALUE, ORDER_ONLY_VALUE, ORDER_ONLY_INDEX)

#define SIM_STRIDES sim::Field dstRepStride, sim::Field srcBlkStride, sim::Field srcRepStride
#define SIM_ORDER ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX

#define SIM_OF_GROUPS(Name, python)                                                                       \
  template <typename T, bool isSetMask = true>                                                            \
  void Name(SIM_DST_SRC(T), sim::Field repeatTime, sim::VectorMask mask, SIM_STRIDES) {                   \
    sim::record(python, dst, src, repeatTime, mask, dstRepStride, srcBlkStride, srcRepStride, isSetMask); \
  }
SIM_OF_GROUPS(BlockReduceSum, "block_reduce_sum")
SIM_OF_GROUPS(BlockReduceMax, "block_reduce_max")
SIM_OF_GROUPS(BlockReduceMin, "block_reduce_min")
SIM_OF_GROUPS(PairReduceSum, "pair_reduce_sum")
#undef SIM_OF_GROUPS

#define SIM_PICK_OF_REPEATS(Name, python)                                                                        \
  template <typename T, bool isSetMask = true>                                                                   \
  void Name(SIM_DST_SRC(T), sim::VectorMask mask, sim::Field repeatTime, SIM_STRIDES, SIM_ORDER) {               \
    sim::record(python, dst, src, mask, repeatTime, dstRepStride, srcBlkStride, srcRepStride, order, isSetMask); \
  }
SIM_PICK_OF_REPEATS(WholeReduceMax, "whole_reduce_max")
SIM_PICK_OF_REPEATS(WholeReduceMin, "whole_reduce_min")
#undef SIM_PICK_OF_REPEATS

template <typename T, bool isSetMask = true, typename U = T>
void WholeReduceSum(const LocalTensor<U>& dst, const LocalTensor<T>& src, sim::VectorMask mask, sim::Field repeatTime,
                    SIM_STRIDES) {
  sim::record("whole_reduce_sum", dst, src, mask, repeatTime, dstRepStride, srcBlkStride, srcRepStride, isSetMask);
}
template <typename T, bool isSetMask = true, typename U = T>
void RepeatReduceSum(const LocalTensor<U>& dst, const LocalTensor<T>& src, sim::Field repeatTime, sim::VectorMask mask,
                     sim::Field dstBlkStride, sim::Field srcBlkStride, sim::Field dstRepStride,
                     sim::Field srcRepStride) {
  sim::record("repeat_reduce_sum", dst, src, repeatTime, mask, dstBlkStride, srcBlkStride, dstRepStride, srcRepStride,
              isSetMask);
}

// The newer names of the calls above.
#define SIM_BY_KIND(Name, group)                                                                            \
  template <ReduceType reduceType, typename T, typename U, bool isSetMask = true>                           \
  void Name(SIM_DST_SRC(U), sim::VectorMask mask, sim::Field repeatTime, SIM_STRIDES, SIM_ORDER) {          \
    sim::record("reduce_groups", group, reduceType, dst, src, mask, repeatTime, dstRepStride, srcBlkStride, \
                srcRepStride, order, isSetMask);                                                            \
  }
SIM_BY_KIND(ReduceDataBlock, "block")
SIM_BY_KIND(ReducePairElem, "pair")
SIM_BY_KIND(ReduceRepeat, "whole")
#undef SIM_BY_KIND
#undef SIM_ORDER
#undef SIM_STRIDES

#define SIM_PICK_OF_ALL(Name, python)                                                                           \
  template <typename T>                                                                                         \
  void Name(SIM_DST_SRC(T), const LocalTensor<T>& sharedTmpBuffer, sim::Field count, bool calIndex = false) {   \
    sim::record(python, dst, src, sharedTmpBuffer, count, sim::named("cal_index", calIndex));                   \
  }                                                                                                             \
  template <typename T>                                                                                         \
  void Name(SIM_DST_SRC(T), const LocalTensor<T>& sharedTmpBuffer, sim::VectorMask mask, sim::Field repeatTime, \
            sim::Field srcRepStride, bool calIndex = false) {                                                   \
    sim::record(python, dst, src, sharedTmpBuffer, mask, repeatTime, srcRepStride, calIndex);                   \
  }
SIM_PICK_OF_ALL(ReduceMax, "reduce_max")
SIM_PICK_OF_ALL(ReduceMin, "reduce_min")
#undef SIM_PICK_OF_ALL

SIM_BY_COUNT(ReduceSum, "reduce_sum", (typename T, bool isSetMask = true),
             (SIM_DST_SRC(T), const LocalTensor<T>& sharedTmpBuffer), (dst, src, sharedTmpBuffer), (, SIM_SET_MASK))
template <typename T>
void ReduceSum(SIM_DST_SRC(T), const LocalTensor<T>& sharedTmpBuffer, sim::VectorMask mask, sim::Field repeatTime,
               sim::Field srcRepStride) {
  sim::record("reduce_sum", dst, src, sharedTmpBuffer, mask, repeatTime, srcRepStride);
}

#define SIM_RESULT_REGISTERS(Sum, Pick)                                             \
  template <typename T>                                                             \
  T Sum() {                                                                         \
    return sim::ask<T>("get_acc_val", sim::type<T>());                              \
  }                                                                                 \
  template <typename T>                                                             \
  void Pick(T& value) {                                                             \
    value = sim::ask<T>("get_reduce_max_min_value", sim::type<T>());                \
  }                                                                                 \
  template <typename T>                                                             \
  void Pick(T& value, T& index) {                                                   \
    Pick(value);                                                                    \
    uint32_t bits = sim::ask<uint32_t>("get_reduce_max_min_index", sim::type<T>()); \
    __builtin_memcpy(&index, &bits, sizeof index);                                  \
  }
SIM_RESULT_REGISTERS(GetAccVal, GetReduceMaxMinCount)
SIM_RESULT_REGISTERS(GetReduceRepeatSumSpr, GetReduceRepeatMaxMinSpr)
#undef SIM_RESULT_REGISTERS

}  // namespace AscendC
