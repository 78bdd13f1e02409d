// What a kernel's variables hold, which tells a loop that counts from one that can only repeat itself.
#include <unwind.h>

#include "runtime.h"

namespace sim {
namespace {

// The registers that outlive a call, by their numbers in DWARF.
#ifdef __x86_64__
constexpr int kKept[] = {3, 12, 13, 14, 15};
#else
constexpr int kKept[] = {19, 20, 21, 22, 23, 24, 25, 26, 27, 28};
#endif

void mix(Word& digest, Word value) { digest = (digest ^ digest >> 32 ^ value) * 6364136223846793005u; }

// The runtime's own frames count reads, so they are left out.
_Unwind_Reason_Code addKernelsFrames(_Unwind_Context* frame, void* out) {
  Word bottom = _Unwind_GetCFA(frame), &digest = *static_cast<Word*>(out);
  if (bottom <= Word(current->enteredAt)) return _URC_NO_REASON;
  for (int number : kKept) mix(digest, _Unwind_GetGR(frame, number));
  for (auto* at = reinterpret_cast<const Word*>(bottom); Word(at) < Word(current->stack + kStackBytes); ++at) {
    mix(digest, *at);
  }
  return _URC_END_OF_STACK;
}

}  // namespace

Word digestVariables() {
  Word digest = 0;
  _Unwind_Backtrace(addKernelsFrames, &digest);
  return digest;
}

}  // namespace sim
