// Printing, dumps and assertions. As with the vendor's, ASCENDC_DUMP=0 turns them off.
#pragma once
#include <cassert>
#include <cstdio>

#include "ascend_sim/tensors.h"

namespace sim {

#if defined(ASCENDC_DUMP) && ASCENDC_DUMP == 0
constexpr bool kPrints = false;
#else
constexpr bool kPrints = true;
#endif

template <typename... Arguments>
SIM_INLINE void show(const char* name, const Arguments&... arguments) {
  if (kPrints) ask<void>(name, arguments...);
}

// The host shares these names with kernels, and keeps the C library's meaning.
template <typename... Arguments>
int print(const char* format, Arguments... arguments) {
  if (ascend_sim_in_kernel()) return show("print_formatted", format, arguments...), 0;
  int (*host)(FILE*, const char*, ...) = fprintf;
  return host(stdout, format, std::conditional_t < isFloat<Arguments> && sizeof(Arguments) == 2, float,
              Arguments > (arguments)...);
}

template <typename... Arguments>
void assertionFailed(const char* condition, const char* file, unsigned line, const char* function,
                     const char* format = "", Arguments... arguments) {
  if (!ascend_sim_in_kernel()) __assert_fail(condition, file, line, function);
  show("assertion_failed", condition, format, arguments...);
}

}  // namespace sim

template <typename First, typename... Rest>
int printf(const char* format, First first, Rest... rest) {
  return sim::print(format, first, rest...);
}
#ifdef __clang__
// The attribute makes it a better match than the C library's.
inline int printf(const char* text) __attribute__((enable_if(true, ""))) { return sim::print(text); }
#endif
template <typename... Arguments>
void PRINTF(const char* format, Arguments... arguments) {
  sim::print(format, arguments...);
}

#define ascendc_assert(condition, ...) \
  ((condition) ? void() : ::sim::assertionFailed(#condition, __FILE__, __LINE__, __PRETTY_FUNCTION__, ##__VA_ARGS__))
#undef assert
#ifdef NDEBUG
#define assert(...) void()
#else
#define assert(...) ascendc_assert(__VA_ARGS__)
#endif
// Including <cassert> again brings back the C library's macro, which calls this.
#define __assert_fail ::sim::assertionFailed

// The vendor's own checks, which are left out of what runs on a chip.
#define ASCENDC_ASSERT(...)
#define ASCENDC_DEBUG_ASSERT(...)
#define KERNEL_LOG(...)
#ifndef ASSERT
#define ASSERT(...)
#endif

namespace AscendC {

using ::PRINTF;
using ::printf;

template <typename T, template <typename> class Tensor>
void DumpTensor(const Tensor<T>& tensor, uint32_t desc, uint32_t dumpSize) {
  sim::show("dump_tensor", tensor, desc, dumpSize);
}
template <typename T, template <typename> class Tensor>
void DumpTensor(const Tensor<T>& tensor, uint32_t desc, uint32_t dumpSize, const ShapeInfo& info) {
  sim::show("dump_in_shape", tensor, desc, dumpSize, sim::array(info.shape, info.shapeDim));
}
template <typename T, template <typename> class Tensor>
void DumpAccChkPoint(const Tensor<T>& tensor, uint32_t index, uint32_t countOff, uint32_t dumpSize) {
  sim::show("dump_acc_chk_point", tensor, index, countOff, dumpSize);
}
inline void PrintTimeStamp(uint32_t descId) { sim::show("print_time_stamp", descId); }
inline void Trap() { sim::ask<void>("trap"); }

}  // namespace AscendC

#define SIM_DUMP(name)                                     \
  template <typename T>                                    \
  void name(T* input, uint32_t desc, uint32_t dump_size) { \
    sim::show("dump_tensor", input, desc, dump_size);      \
  }
SIM_DUMP(asc_dump)
SIM_DUMP(asc_dump_gm)
SIM_DUMP(asc_dump_ubuf)
SIM_DUMP(asc_dump_cbuf)
SIM_DUMP(asc_dump_l1buf)
#undef SIM_DUMP
inline void asc_time_stamp(uint32_t desc_id) { AscendC::PrintTimeStamp(desc_id); }
inline void trap() { AscendC::Trap(); }
inline void __trap() { AscendC::Trap(); }
