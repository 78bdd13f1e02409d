// Tiling structs. One plain struct serves the host, with its getters and setters, and the kernel, with its fields.
#pragma once
#include <cstring>

#include "ascend_sim/builtin.h"
#ifdef ASCEND_SIM_OPERATOR_HOST
#include "ascend_sim/operator/tiling_def.h"
#endif

#define SIM_TILING_METHODS                                          \
  size_t GetDataSize() const { return sizeof(*this); }              \
  void SaveToBuffer(void* buffer, size_t capacity) const {          \
    ::sim::ask<void>("check_tiling_fits", sizeof(*this), capacity); \
    std::memcpy(buffer, this, sizeof(*this));                       \
  }

#define SIM_TILING_FIELD(Type, name)                  \
  Type name{};                                        \
  void set_##name(Type given) { this->name = given; } \
  Type get_##name() const { return name; }

// The host side of a custom operator reports its structs, since its kernel is built with them but does not include
// them.
#ifdef ASCEND_SIM_OPERATOR_HOST
#define SIM_REPORT(name, ...) static inline const bool simReported_##name = (::sim::ask<void>(__VA_ARGS__), true);
#define SIM_AS_TILING_DEF(Name)                                                                            \
  operator ::optiling::TilingDef&() { return ::optiling::TilingDef::simFor(this, sizeof(*this)); }         \
  void SetDataPtr(void* buffer) { ::optiling::TilingDef::simFor(this, sizeof(*this)).SetDataPtr(buffer); } \
  ~Name() { ::optiling::TilingDef::simWrite(this, sizeof(*this)); }
#else
#define SIM_REPORT(...)
#define SIM_AS_TILING_DEF(Name)
#endif

#define BEGIN_TILING_DATA_DEF(Name)               \
  struct alignas(8) Name {                        \
    static constexpr const char* simName = #Name; \
    SIM_TILING_METHODS                            \
    SIM_AS_TILING_DEF(Name)
#define SIM_REPORT_FIELD(Type, name, length) \
  SIM_REPORT(name, "add_tiling_field", simName, ::sim::fieldType<Type>(#Type), #name, length)
#define TILING_DATA_FIELD_DEF(Type, name) SIM_REPORT_FIELD(Type, name, nullptr) SIM_TILING_FIELD(Type, name)
#define TILING_DATA_FIELD_DEF_ARR(Type, length, name)                                       \
  SIM_REPORT_FIELD(Type, name, length)                                                      \
  Type name[length]{};                                                                      \
  void set_##name(const Type* given) { std::memcpy(this->name, given, sizeof this->name); } \
  Type* get_##name() { return name; }
#define TILING_DATA_FIELD_DEF_STRUCT(Type, name) \
  SIM_REPORT(name, "add_tiling_struct", simName, #Type, #name) alignas(8) Type name{};
#define END_TILING_DATA_DEF \
  }                         \
  ;
#define REGISTER_TILING_DATA_CLASS(Operator, Name) SIM_REPORT(Operator, "register_tiling_struct", #Operator, #Name)

// One of the vendor's own, which Python reads and fills. `FIELDS(X)` is `X(type, name) X(type, name) ...`.
#define SIM_TILING(Name, FIELDS)                   \
  struct alignas(8) Name {                         \
    SIM_TILING_METHODS                             \
    FIELDS(SIM_TILING_FIELD)                       \
    SIM_TILING_FIELDS(Name FIELDS(SIM_COMMA_NAME)) \
  };
#define SIM_COMMA_NAME(Type, name) , name
#define SIM_TILING_FIELDS(...) SIM_FIELDS(__VA_ARGS__)

namespace sim {
// A plain type may be written by a name that only the host knows.
template <typename T>
constexpr const char* fieldType(const char* written) {
  if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) return integerName<T>();
  return std::is_same_v<T, float> ? "float" : written;
}
}  // namespace sim

namespace optiling {}
