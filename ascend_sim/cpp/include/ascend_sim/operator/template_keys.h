// Tiling keys that stand for a kernel's template arguments. Python reads the declarations from the kernel's source,
// which it preprocesses with SIM_SCAN so that they stay as they were written; see cpp/custom/template_keys.py.
#pragma once
#ifndef SIM_SCAN
#include "ascend_sim/builtin.h"

#define ASCENDC_TPL_ARGS_DECL(...)
#define ASCENDC_TPL_SEL(...)

enum : uint32_t {
  ASCENDC_TPL_AIV_ONLY = 0,
  ASCENDC_TPL_AIC_ONLY = 1,
  ASCENDC_TPL_MIX_AIV_1_0 = 4,
  ASCENDC_TPL_MIX_AIC_1_0 = 5,
  ASCENDC_TPL_MIX_AIC_1_1 = 6,
  ASCENDC_TPL_MIX_AIC_1_2 = 7,
  ASCENDC_TPL_AICORE = 8,
};

#ifndef TILING_KEY_VAR  // the host
#include "ascend_sim/graph.h"

#define SIM_TYPE(name, number, bits) C_DT_##name = number,
#define SIM_FORMAT(name, number) C_FORMAT_##name = number,
enum C_DataType { SIM_GRAPH_TYPES(SIM_TYPE) };
enum C_Format { SIM_GRAPH_FORMATS(SIM_FORMAT) };
#undef SIM_TYPE
#undef SIM_FORMAT

namespace sim {
struct TemplateArgument {
  template <typename T> TemplateArgument(const T& given) : value(uint64_t(given)) {}
  uint64_t value;
};

inline uint64_t templateKey(std::initializer_list<TemplateArgument> arguments) {
  std::vector<uint64_t> values;
  for (const TemplateArgument& each : arguments) values.push_back(each.value);
  return ask<uint64_t>("encode_template_key", array(values.data(), values.size()));
}
}  // namespace sim

// In braces, where a comma may follow the last argument.
#define GET_TPL_TILING_KEY(...) ::sim::templateKey({__VA_ARGS__})
#define ASCENDC_TPL_SEL_PARAM(context, ...) (context)->SetTilingKey(GET_TPL_TILING_KEY(__VA_ARGS__))
#endif
#endif
