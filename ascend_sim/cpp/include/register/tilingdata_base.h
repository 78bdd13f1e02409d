// Tiling structs. One plain struct serves the host, with its getters and setters, and the kernel, with its fields.
#pragma once
#include <cstring>

#include "ascend_sim/builtin.h"

#define SIM_TILING_METHODS                                          \
  size_t GetDataSize() const { return sizeof(*this); }              \
  void SaveToBuffer(void* buffer, size_t capacity) const {          \
    ::sim::ask<void>("check_tiling_fits", sizeof(*this), capacity); \
    std::memcpy(buffer, this, sizeof(*this));                       \
  }

#define BEGIN_TILING_DATA_DEF(Name) \
  struct alignas(8) Name {          \
    SIM_TILING_METHODS
#define TILING_DATA_FIELD_DEF(Type, name)       \
  Type name{};                                  \
  void set_##name(Type value) { name = value; } \
  Type get_##name() const { return name; }
#define TILING_DATA_FIELD_DEF_ARR(Type, length, name)                             \
  Type name[length]{};                                                            \
  void set_##name(const Type* values) { std::memcpy(name, values, sizeof name); } \
  Type* get_##name() { return name; }
#define TILING_DATA_FIELD_DEF_STRUCT(Type, name) alignas(8) Type name{};
#define END_TILING_DATA_DEF }

// One of the vendor's own, which Python reads and fills. `FIELDS(X)` is `X(type, name) X(type, name) ...`.
#define SIM_TILING(Name, FIELDS)                   \
  struct Name {                                    \
    SIM_TILING_METHODS                             \
    FIELDS(TILING_DATA_FIELD_DEF)                  \
    SIM_TILING_FIELDS(Name FIELDS(SIM_COMMA_NAME)) \
  };
#define SIM_COMMA_NAME(Type, name) , name
#define SIM_TILING_FIELDS(...) SIM_FIELDS(__VA_ARGS__)

namespace optiling {}
