// The extreme values of an element type, as a scalar or spread over a tensor.
#pragma once
#include <limits>

#include "ascend_sim/vector.h"

namespace AscendC {

template <typename T>
class NumericLimits {
  using Bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint16_t>;
  static constexpr int kMantissaBits = sizeof(T) == 4 ? 23 : std::is_same_v<T, half> ? 10 : 7;
  static constexpr Bits kSign = Bits(1) << (8 * sizeof(Bits) - 1), kSmallestNormal = Bits(1) << kMantissaBits;
  static constexpr Bits kInfinity = kSign - kSmallestNormal;

  static constexpr T fromBits(Bits bits) {
    static_assert(sim::isFloat<T>, "only a floating-point type has this limit");
    return __builtin_bit_cast(T, bits);
  }
  static constexpr T either(T integer, Bits bits) {
    if constexpr (std::is_integral_v<T>) {
      return integer;
    } else {
      return fromBits(bits);
    }
  }

 public:
#define SIM_LIMIT(Name, value)                \
  static constexpr T Name() { return value; } \
  static void Name(const LocalTensor<T>& dst, uint32_t count) { Duplicate(dst, Name(), count); }
  SIM_LIMIT(Max, either(std::numeric_limits<T>::max(), kInfinity - 1))
  SIM_LIMIT(Lowest, either(std::numeric_limits<T>::min(), kSign | (kInfinity - 1)))
  SIM_LIMIT(Min, either(std::numeric_limits<T>::min(), kSmallestNormal))
  SIM_LIMIT(Infinity, fromBits(kInfinity))
  SIM_LIMIT(NegativeInfinity, fromBits(kSign | kInfinity))
  SIM_LIMIT(QuietNaN, fromBits(kInfinity | kSmallestNormal / 2))
  SIM_LIMIT(SignalingNaN, fromBits(kInfinity | kSmallestNormal / 4))
  SIM_LIMIT(DeNormMin, fromBits(1))
#undef SIM_LIMIT
};

}  // namespace AscendC
