// The macros with which an operator's kernel reads its tiling. It is built for one key, which is TILING_KEY_VAR.
#pragma once
#include "kernel_operator.h"
#include "kernel_tiling/kernel_tiling.h"

namespace sim {
// A copy whose bytes need no alignment, and which may be of an array.
template <typename T>
struct TilingCopy {
  explicit TilingCopy(const void* source) { __builtin_memcpy(static_cast<void*>(&value), source, sizeof value); }
  T value;
};

template <typename... Keys>
constexpr bool isAmong(uint64_t key, Keys... keys) {
  return ((key == uint64_t(keys)) || ...);
}
}  // namespace sim

#define TILING_KEY_LIST(...) ::sim::isAmong(TILING_KEY_VAR, __VA_ARGS__)

#define KERNEL_TASK_TYPE(key, type) SIM_KERNEL_TYPE(type, true, TILING_KEY_IS(key))

// Python has read these from the source, and has defined SIM_TILING_STRUCT by them.
#define REGISTER_TILING_DEFAULT(Struct)
#define REGISTER_TILING_FOR_TILINGKEY(condition, Struct)
#define REGISTER_NONE_TILING

#define __tiling_data_ptr__
#define GET_TILING_DATA_WITH_STRUCT(Struct, name, tiling) Struct name = ::sim::TilingCopy<Struct>(tiling).value;
#define GET_TILING_DATA(name, tiling) GET_TILING_DATA_WITH_STRUCT(SIM_TILING_STRUCT, name, tiling)
#define GET_TILING_DATA_PTR_WITH_STRUCT(Struct, name, tiling) Struct* name = reinterpret_cast<Struct*>(tiling);
#define GET_TILING_DATA_MEMBER(Struct, member, name, tiling)                                                \
  ::sim::TilingCopy<decltype(Struct::member)> name##Copy(&reinterpret_cast<const Struct*>(tiling)->member); \
  auto& name = name##Copy.value;
#define COPY_TILING_WITH_STRUCT(Struct, source, name) \
  ::sim::TilingCopy<Struct> name##Copy(&(source));    \
  Struct* name = &name##Copy.value;
#define COPY_TILING_WITH_ARRAY(Type, count, source, name) \
  ::sim::TilingCopy<Type[count]> name##Copy(&(source));   \
  auto* name = &name##Copy.value;
