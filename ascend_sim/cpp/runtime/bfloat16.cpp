// Rounding to bfloat16. clang calls these where the host has no instruction for it, and zig's own library lacks them.
#include <cmath>
#include <cstdint>

namespace {

// _Float16 only carries the bits: it is returned in the same register as __bf16, which g++ 12 lacks.
template <typename Wide>
_Float16 nearestBfloat16(Wide value) {
  const float narrow = value;
  uint32_t bits = __builtin_bit_cast(uint32_t, narrow);
  if (std::isnan(value)) return __builtin_bit_cast(_Float16, uint16_t(bits >> 16 | 0x40));
  // An inexact float is made odd, so that it cannot pass for a tie.
  if (narrow != value) bits = (bits - (std::abs(narrow) > std::abs(value))) | 1;
  return __builtin_bit_cast(_Float16, uint16_t((bits + 0x7fff + (bits >> 16 & 1)) >> 16));
}

}  // namespace

extern "C" {
_Float16 __truncsfbf2(float value) { return nearestBfloat16(value); }
_Float16 __truncdfbf2(double value) { return nearestBfloat16(value); }
_Float16 __truncxfbf2(long double value) { return nearestBfloat16(value); }
}
