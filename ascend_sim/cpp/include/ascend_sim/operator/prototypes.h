// An operator's prototype for the graph engine, which host code includes for the constants beside it. The OpDef says
// all that a launch needs, so the prototype declares nothing here.
#pragma once
#include "ascend_sim/operator/all.h"

namespace sim {
struct Prototype {
  constexpr Prototype part() const { return {}; }
};
}  // namespace sim

// clang-format off
#define REG_OP(Operator) static_assert(sizeof(::sim::Prototype()
#define OP_END_FACTORY_REG(Operator) part()));
// clang-format on
#define INPUT(...) part()
#define OPTIONAL_INPUT(...) part()
#define DYNAMIC_INPUT(...) part()
#define OUTPUT(...) part()
#define DYNAMIC_OUTPUT(...) part()
#define ATTR(...) part()
#define REQUIRED_ATTR(...) part()
#define DATATYPE(...) part()
