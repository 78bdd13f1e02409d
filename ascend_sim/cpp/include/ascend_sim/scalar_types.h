// The chip's element types, and the names that Python knows them by.
#pragma once
#include <stdint.h>

#include <type_traits>

using half = _Float16;
#ifdef __clang__
using bfloat16_t = __bf16;
#else
struct bfloat16_t {  // g++ has no arithmetic on its own before version 13
  bfloat16_t() = default;
  bfloat16_t(float value) {
    uint32_t wide;
    __builtin_memcpy(&wide, &value, sizeof wide);
    bits = value != value ? 0x7fff : (wide + 0x7fff + (wide >> 16 & 1)) >> 16;
  }
  operator float() const {
    uint32_t wide = uint32_t(bits) << 16;
    float value;
    __builtin_memcpy(&value, &wide, sizeof value);
    return value;
  }
  uint16_t bits;
};
#endif

namespace sim {

template <typename T, typename = void>
struct Element {};

template <typename T>
constexpr const char* integerName() {
  constexpr const char* names[2][4] = {{"uint8", "uint16", "uint32", "uint64"}, {"int8", "int16", "int32", "int64"}};
  return names[std::is_signed_v<T>][__builtin_ctz(sizeof(T))];
}

template <typename T>
struct Element<T, std::enable_if_t<std::is_integral_v<T>>> {
  static constexpr const char* name = integerName<T>();
  static constexpr int bits = 8 * sizeof(T);
};

template <typename T, typename = void>
constexpr bool isElement = false;
template <typename T>
constexpr bool isElement<T, std::void_t<decltype(Element<T>::name)>> = true;

}  // namespace sim

#define SIM_ELEMENT(Type, pythonName, width)        \
  template <>                                       \
  struct sim::Element<Type> {                       \
    static constexpr const char* name = pythonName; \
    static constexpr int bits = width;              \
  };

// Scalar code can hold and copy these, but not compute with them.
#define SIM_BYTE_ELEMENT(Type, pythonName, width)   \
  struct Type {                                     \
    Type() = default;                               \
    constexpr Type(int code) : code(code) {}        \
    constexpr operator int() const { return code; } \
    uint8_t code;                                   \
  };                                                \
  SIM_ELEMENT(Type, pythonName, width)

SIM_ELEMENT(half, "float16", 16)
SIM_ELEMENT(bfloat16_t, "bfloat16", 16)
SIM_ELEMENT(float, "float32", 32)
SIM_ELEMENT(double, "uint64", 64)  // the chip only copies them
SIM_BYTE_ELEMENT(int4b_t, "int4", 4)
SIM_BYTE_ELEMENT(int4x2_t, "int4", 4)
SIM_BYTE_ELEMENT(hifloat8_t, "hifloat8", 8)
SIM_BYTE_ELEMENT(float8_e4m3_t, "float8_e4m3fn", 8)
SIM_BYTE_ELEMENT(float8_e5m2_t, "float8_e5m2", 8)
SIM_BYTE_ELEMENT(mx_fp8_e4m3_t, "mxfp8_e4m3", 8)
SIM_BYTE_ELEMENT(mx_fp8_e5m2_t, "mxfp8_e5m2", 8)
SIM_BYTE_ELEMENT(float8_e8m0_t, "float8_e8m0", 8)
SIM_BYTE_ELEMENT(float4_e2m1x2_t, "mxfp4_e2m1", 4)
SIM_BYTE_ELEMENT(float4_e1m2x2_t, "mxfp4_e1m2", 4)

using float16_t = half;
using float32_t = float;
using fp8_e4m3fn_t = float8_e4m3_t;
using fp8_e5m2_t = float8_e5m2_t;
using fp8_e8m0_t = float8_e8m0_t;
using fp4x2_e2m1_t = float4_e2m1x2_t;
using fp4x2_e1m2_t = float4_e1m2x2_t;

namespace AscendC {
using ::fp4x2_e1m2_t, ::fp4x2_e2m1_t, ::fp8_e4m3fn_t, ::fp8_e5m2_t, ::fp8_e8m0_t, ::int4b_t;
using ::mx_fp8_e4m3_t, ::mx_fp8_e5m2_t;
}  // namespace AscendC
