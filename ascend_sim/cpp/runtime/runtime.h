// The child process that runs a user's program for the simulator. It knows no call of the API by name.
#pragma once
#include <ucontext.h>

#include <vector>

#include "ascend_sim/wire.h"

namespace sim {

struct Chain {
  static constexpr size_t kMostFrames = 48;
  size_t depth = 0;
  Word addresses[kMostFrames];
};

// One of a kernel's own loads and stores.
struct Access {
  char* pointer = nullptr;
  size_t size;
  const char* type;  // null for a raw pointer
  bool stores;
  Chain chain;
};

// One place's loads or stores of elements of UB that follow each other. Python is told of them all at once.
struct Sweep {
  Access first;
  size_t done = 0;  // in bytes
  std::vector<char> data;
};

constexpr size_t kStackBytes = 8 << 20;

// A line of control with its own stack: the host program, or one block of a launch.
struct Context {
  ucontext_t registers;
  char* stack = nullptr;
  const void* outermostFrame = nullptr;
  const void* enteredAt = nullptr;  // the runtime's first frame in its latest call
  BlockPlace place{};
  int64_t builtinIndex = 0;
  // By handle: Python's number for the state of each object, or 0 if it is not known.
  std::vector<uint32_t> states;
  std::vector<Sweep> sweeps;
};

// The start of global memory, where nothing is allocated. cpp/shared_memory.py has the same layout.
struct Allocation {
  Word start, end;
  Word unchanging;  // nothing has stored to it, so a kernel may read it without asking Python
};
struct ControlPage {
  Word signal, faultAddress, outOfMemory, depth, stack[60];
  Word divisionByZero;  // where the first one was
  Word allocationCount, unused[62];
  Allocation allocations[];
};
inline ControlPage& control() { return *reinterpret_cast<ControlPage*>(kWindows); }

// contexts.cpp
extern Context* current;
bool inKernel();
// Carries out Python's commands until it answers this context.
const Word* awaitAnswer();
void sendBytes(const void* data, size_t size);

// call_log.cpp
void takeChain(Chain& chain, const void* frame);
const Word* call(Verb verb, size_t length, const Chain& chain);
// Sends the log with a word on why, such as "returned", and waits.
const Word* report(const char* what);

// scalar_access.cpp
void mapMemories(int descriptor);
Allocation* allocationNear(Word offset);
// Finishes the load or store that the kernel made last.
void settleAccess();
extern Word readsSinceTransfer;
// These two ask for what UB holds from an access on, and tell of so many bytes of like accesses.
std::vector<char> peek(const Access& access, size_t size);
void recordSweep(const Access& first, const char* data, size_t size);

// sweeps.cpp. The first two return whether a sweep has taken the access.
bool continueSweep(const Access& access);
bool startSweep(const Access& access);
void keepSweptStore();
// Before any call, and at the end of a block.
void endSweeps();

// crashes.cpp
// A kernel that makes no call for so many seconds of its own time is stopped too.
void catchCrashes(int mostQuietSeconds);
// Each call clears it.
extern volatile int quietSeconds;

// variables.cpp
// Equal for two calls of one block only if its stack and registers were, as in a loop that counts nothing.
Word digestVariables();

}  // namespace sim
