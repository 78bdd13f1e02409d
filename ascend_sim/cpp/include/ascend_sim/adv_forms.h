// How the vector library's calls are declared. Python knows each as "adv_" and its name in asc.adv.
#pragma once
#include "ascend_sim/adv_types.h"
#include "ascend_sim/rearranging.h"

// `head` has the template's parameters, `first` and `last` those of the call, and `given` what Python is given. All
// four stand in brackets, and `last` starts with a comma.
#define SIM_ADV_PLAIN(Name, python, head, first, last, given)               \
  template <SIM_SPREAD head>                                                \
  void Name(SIM_SPREAD first SIM_SPREAD last) {                             \
    [[maybe_unused]] constexpr decltype(nullptr) sharedTmpBuffer = nullptr; \
    sim::record("adv_" python, SIM_SPREAD given);                           \
  }
// That, and an overload which has its scratch between `first` and `last`.
#define SIM_ADV(Name, python, head, first, last, given)                                                       \
  SIM_ADV_PLAIN(Name, python, head, first, last, given)                                                       \
  template <SIM_SPREAD head>                                                                                  \
  void Name(SIM_SPREAD first, [[maybe_unused]] const LocalTensor<uint8_t>& sharedTmpBuffer SIM_SPREAD last) { \
    sim::record("adv_" python, SIM_SPREAD given);                                                             \
  }
// Those two, each with a count at its end and without.
#define SIM_ADV_COUNTED(Name, python, head, first, given)                                                  \
  SIM_ADV(Name, python, head, first, (, uint32_t calCount), (SIM_SPREAD given, calCount, sharedTmpBuffer)) \
  SIM_ADV(Name, python, head, first, (), (SIM_SPREAD given, nullptr, sharedTmpBuffer))

#define SIM_OF(Type, name) const LocalTensor<Type>& name
#define SIM_REUSE typename T, bool isReuseSource = false

namespace sim {
// A tensor that a template parameter switches on. Python gets None if it is off.
template <typename T>
struct Wanted {
  AscendC::LocalTensor<T> tensor;
  bool wanted;
  SIM_FIELDS(tensor_if_wanted, tensor, wanted)
};
}  // namespace sim
