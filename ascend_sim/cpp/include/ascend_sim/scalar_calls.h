// Scalar's own conversions and counts of bits.
#pragma once
#include "ascend_sim/vector_forms.h"

namespace AscendC {

template <typename T, typename U, RoundMode roundMode>
U ScalarCast(T value) {
  return sim::ask<U>("scalar_cast", value, sim::type<U>(), roundMode);
}
template <typename T, typename U, RoundMode roundMode>
U Cast(T value) {
  return ScalarCast<T, U, roundMode>(value);
}

inline bfloat16_t ToBfloat16(float value) { return bfloat16_t(value); }
template <typename T>
float ToFloat(T value) {
  if constexpr (sim::isFloat<T>) {
    return float(value);
  } else {
    return sim::ask<float>("value_of_code", value, sim::type<T>());
  }
}
inline bfloat16_t Cast(float value) { return ToBfloat16(value); }
template <typename T, typename U = float, typename = std::enable_if_t<sizeof(T) <= 2>>
U Cast(T value) {
  return ToFloat(value);
}

template <int countValue>
int64_t GetBitCount(uint64_t value) {
  return __builtin_popcountll(countValue ? value : ~value);
}
template <int countValue>
int64_t GetSFFValue(uint64_t value) {
  return __builtin_ffsll(countValue ? value : ~value) - 1;
}
inline int64_t CountLeadingZero(uint64_t value) { return value ? __builtin_clzll(value) : 64; }
inline int64_t CountBitsCntSameAsSignBit(int64_t value) {
  return value == 0 || value == -1 ? -1 : __builtin_clrsbll(value);
}

// Their older names.
template <int countValue>
int64_t ScalarGetCountOfValue(uint64_t value) {
  return GetBitCount<countValue>(value);
}
template <int countValue>
int64_t ScalarGetSFFValue(uint64_t value) {
  return GetSFFValue<countValue>(value);
}
inline int64_t ScalarCountLeadingZero(uint64_t value) { return CountLeadingZero(value); }

}  // namespace AscendC
