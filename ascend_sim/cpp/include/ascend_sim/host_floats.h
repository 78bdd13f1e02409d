// The host's 16-bit floats. Arithmetic on two of a kind rounds to that kind, and any other is done in float.
#pragma once
#include <cmath>
#include <limits>

#include "ascend_sim/scalar_types.h"

namespace sim {

template <typename Format>
struct HostFloat {
  HostFloat() = default;
  template <typename T, typename = decltype(static_cast<float>(std::declval<T>()))>
  HostFloat(const T& number) : val(__builtin_bit_cast(uint16_t, Format(static_cast<float>(number)))) {}
  operator float() const { return __builtin_bit_cast(Format, val); }
  float toFloat() const { return *this; }
  HostFloat& operator+=(float other) { return *this = *this + other; }
  HostFloat& operator-=(float other) { return *this = *this - other; }
  HostFloat& operator*=(float other) { return *this = *this * other; }
  HostFloat& operator/=(float other) { return *this = *this / other; }
  union {
    uint16_t val = 0, value;
  };
};

#define SIM_ROUNDED(sign)                                                     \
  template <typename Format>                                                  \
  HostFloat<Format> operator sign(HostFloat<Format> a, HostFloat<Format> b) { \
    return float(a) sign float(b);                                            \
  }
SIM_ROUNDED(+)
SIM_ROUNDED(-)
SIM_ROUNDED(*)
SIM_ROUNDED(/)
#undef SIM_ROUNDED

}  // namespace sim

namespace op {
using fp16_t = sim::HostFloat<half>;
using bfloat16 = sim::HostFloat<bfloat16_t>;
}  // namespace op
namespace Ops::Base {
using op::bfloat16, op::fp16_t;
}
