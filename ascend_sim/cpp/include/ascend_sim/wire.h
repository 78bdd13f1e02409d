// What the headers and the runtime share: how a call is spelt, and where the chip's memories appear to lie.
#pragma once
#include <stddef.h>
#include <stdint.h>

namespace sim {

using Word = uint64_t;

// From List on, a tag's word counts the items that follow. cpp/messages.py has the same numbers.
enum class Tag : uint8_t {
  None,
  Bool,
  Int,
  Unsigned,
  Float,
  Name,  // a pointer to text that never changes
  Text,
  Bytes,  // a length, then Data
  Data,
  List,
  Type,
  Enum,
  Struct,
  Named,
  Local,
  Global,
  Object,
  Function,
};

enum class Verb : uint8_t {
  Record,    // goes on at once
  Ask,       // waits for the answer
  AskState,  // the answer follows from the state of the first argument, so it is remembered
};

// The arguments of the call being made.
struct Row {
  static constexpr size_t kCapacity = 1 << 14;
  Word words[kCapacity];
  Tag tags[kCapacity];
};

// Position p of the chip's memories starts at kWindows + (p << kWindowBits). Global memory is position 0.
constexpr Word kWindows = Word(1) << 45;
constexpr int kWindowBits = 40;
constexpr int kWindowCount = 18;

struct BlockPlace {
  int64_t index, count, subIndex, ratio;
};

}  // namespace sim

#define SIM_RUNTIME extern "C" __attribute__((visibility("default")))
SIM_RUNTIME sim::Row ascend_sim_row;
SIM_RUNTIME sim::BlockPlace ascend_sim_block;
// The compiler's built-in variables.
SIM_RUNTIME int64_t block_idx;
SIM_RUNTIME int64_t block_num;

SIM_RUNTIME bool ascend_sim_in_kernel();
// Counts reads that Python was not asked for. A call on global memory clears it, and a high count is taken for polling.
SIM_RUNTIME sim::Word* ascend_sim_direct_reads();
// Call it before filling the row.
SIM_RUNTIME void ascend_sim_begin();
// Makes the call that the first `length` words of the row spell, and returns the words of the answer.
SIM_RUNTIME const sim::Word* ascend_sim_call(sim::Verb verb, size_t length);
// Logs a global address beside the row, and returns the start of its allocation, which stands for it in the row.
SIM_RUNTIME sim::Word ascend_sim_global(const volatile void* pointer);
SIM_RUNTIME uint32_t ascend_sim_new_object();
SIM_RUNTIME void ascend_sim_mention(uint32_t object);
// The next load or store at `pointer` is a tensor's own, of this type, and not a raw pointer's.
SIM_RUNTIME void ascend_sim_element(const void* pointer, const char* type);
// A lasting copy of some bytes. Equal bytes give one copy.
SIM_RUNTIME const void* ascend_sim_keep(const void* bytes, size_t size);
