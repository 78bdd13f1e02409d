// What the vendor's compiler knows without a header. Every source starts with it.
#pragma once
#include <iosfwd>

#include "ascend_sim/launch.h"

#ifdef __clang__  // the vendor's clang is older, and takes `object.template Call(...)`
#pragma clang diagnostic ignored "-Wmissing-template-arg-list-after-template-kw"
#else  // g++ does not announce what these touch, so they go to the runtime's own
extern "C" void* memcpy(void*, const void*, size_t) noexcept __asm__("__asan_memcpy");
extern "C" void* memmove(void*, const void*, size_t) noexcept __asm__("__asan_memmove");
extern "C" void* memset(void*, int, size_t) noexcept __asm__("__asan_memset");
#endif

// These say what kind of kernel a function is. They pass through the preprocessor, and the rewrite takes them out.
#define __global__ __global__
#define __cube__ __cube__
#define __vector__ __vector__
#define __mix__(...) __mix__(__VA_ARGS__)
#define __kfc_workspace__ __kfc_workspace__

#define __aicore__
#define __simd_vf__
#define __host__
#define __host_aicore__
#define __forceinline__ inline
#define __schedmode__(...)
#define __inout_pipe__(...)
#define __in_pipe__(...)
#define __out_pipe__(...)
#define __sync_alias__
#define __sync_noalias__
#define __disable_kernel_type_autoinfer__
#define __BLOCK_LOCAL__

#define readlink ascend_sim_readlink

// Pointers are real, so the address spaces need no marks. The build keeps __gm__ for the rewrite to find tables by.
#ifndef __gm__
#define __gm__
#endif
#define __ubuf__
#define __cbuf__
#define __ca__
#define __cb__
#define __cc__
#define __fbuf__
#define __local_mem__
#define GM_ADDR __gm__ uint8_t*

SIM_PLAIN_ENUM(pipe_t, int, PIPE_S = 0, PIPE_V, PIPE_M, PIPE_MTE1, PIPE_MTE2, PIPE_MTE3, PIPE_ALL, PIPE_FIX = 10)
enum event_t : int { EVENT_ID0, EVENT_ID1, EVENT_ID2, EVENT_ID3, EVENT_ID4, EVENT_ID5, EVENT_ID6, EVENT_ID7 };

inline int64_t get_block_idx() { return block_idx; }
inline int64_t get_block_num() { return block_num; }
inline int64_t get_subblockid() { return ascend_sim_block.subIndex; }
inline int64_t get_subblockdim() { return ascend_sim_block.ratio; }

// The standard library's streams know neither of the 16-bit floats.
template <typename Char, typename Traits, typename T, typename = std::enable_if_t<sim::isFloat<T> && sizeof(T) == 2>>
std::basic_ostream<Char, Traits>& operator<<(std::basic_ostream<Char, Traits>& stream, T value) {
  return stream << float(value);
}

// For a tiling that is compiled in.
template <typename T>
constexpr T convert_from_bytes(const uint8_t* bytes) {
  struct {
    uint8_t all[sizeof(T)];
  } copy{};
  for (size_t at = 0; at < sizeof(T); ++at) copy.all[at] = bytes[at];
  return __builtin_bit_cast(T, copy);
}

// As templates of one type they would be ambiguous beside std::min and std::max.
#define SIM_MIN_MAX(T)                                \
  constexpr T min(T a, T b) { return b < a ? b : a; } \
  constexpr T max(T a, T b) { return a < b ? b : a; }
SIM_MIN_MAX(int)
SIM_MIN_MAX(unsigned)
SIM_MIN_MAX(long)
SIM_MIN_MAX(unsigned long)
SIM_MIN_MAX(long long)
SIM_MIN_MAX(unsigned long long)
SIM_MIN_MAX(float)
SIM_MIN_MAX(double)
#undef SIM_MIN_MAX

namespace sim {
template <typename A, typename B>
using Mixed =
    std::enable_if_t<!std::is_same_v<A, B> && std::is_arithmetic_v<A> && std::is_arithmetic_v<B>, decltype(A() + B())>;
}
template <typename A, typename B>
constexpr sim::Mixed<A, B> min(A a, B b) {
  return min(sim::Mixed<A, B>(a), sim::Mixed<A, B>(b));
}
template <typename A, typename B>
constexpr sim::Mixed<A, B> max(A a, B b) {
  return max(sim::Mixed<A, B>(a), sim::Mixed<A, B>(b));
}
