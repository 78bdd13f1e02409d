// Python's commands, and the stacks that they run on.
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>

#include "ascend_sim/forward.h"
#include "runtime.h"

extern "C" {
sim::BlockPlace ascend_sim_block;
int64_t block_idx, block_num;
}

namespace sim {
namespace {

constexpr size_t kGuardBytes = 1 << 20;

// cpp/process.py spells these.
enum class Order : Word { Answer, Call, StartBlock };
struct Command {
  Order order;
  Word context, length;
};
struct Callee {
  void (*callBack)(void*, const Word*);
  void* function;
};
struct BlockStart {
  BlockPlace place;
  int64_t builtinIndex;
  Callee callee;
};

int channel;
const char* programFile;
Command command;
std::vector<Word> words;
std::deque<Context> contexts(1);

void receive(void* data, size_t size) {
  for (char* at = static_cast<char*>(data); size;) {
    ssize_t got = read(channel, at, size);
    if (got < 0 && errno == EINTR) continue;
    if (got <= 0) _exit(0);  // the simulator has done with us
    at += got, size -= got;
  }
}

void switchTo(Context& next) {
  Context* last = current;
  if (last == &next) return;
  current = &next;
  ascend_sim_block = next.place, block_idx = next.builtinIndex, block_num = next.place.count;
  swapcontext(&last->registers, &next.registers);
}

// The arguments are copied, since later commands replace `words`.
void run(Callee callee, size_t firstArgument) {
  std::vector<Word> arguments(words.begin() + firstArgument, words.end());
  const void* outer = current->outermostFrame;
  current->outermostFrame = __builtin_frame_address(0);
  callee.callBack(callee.function, arguments.data());
  endSweeps();
  current->outermostFrame = outer;
}

void blockMain() {
  run(reinterpret_cast<const BlockStart*>(words.data())->callee, sizeof(BlockStart) / sizeof(Word));
  report("returned");  // never answered
}

void startBlock() {
  if (contexts.size() <= command.context) contexts.resize(command.context + 1);
  Context& block = contexts[command.context];
  if (!block.stack) {
    void* memory = mmap(nullptr, kGuardBytes + kStackBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    block.stack = static_cast<char*>(memory) + kGuardBytes;
    if (mprotect(block.stack, kStackBytes, PROT_READ | PROT_WRITE)) abort();
  }
  auto* start = reinterpret_cast<const BlockStart*>(words.data());
  block.place = start->place, block.builtinIndex = start->builtinIndex;
  block.states.assign(2, 0);  // no object, and the pipe
  block.sweeps.clear();
  readsSinceTransfer = 0;
  getcontext(&block.registers);
  block.registers.uc_stack = {block.stack, 0, kStackBytes};
  makecontext(&block.registers, blockMain, 0);
  switchTo(block);
}

// Its kernels and launches announce themselves as it loads.
const char* loadLibrary(const char* path) { return dlopen(path, RTLD_NOW | RTLD_LOCAL) ? nullptr : dlerror(); }

// `arguments` holds them all, each followed by `separator`.
bool runMain(const char* path, int count, const char* arguments, char separator) {
  auto entry = reinterpret_cast<int (*)(int, char**)>(dlsym(dlopen(path, RTLD_NOW | RTLD_NOLOAD), "main"));
  if (!entry) return false;
  std::vector<char*> argv;
  for (char* at = strdup(arguments); count--; *at++ = 0) argv.push_back(at), at = strchr(at, separator);
  argv.push_back(nullptr);
  exit(entry(argv.size() - 1, argv.data()));
}

}  // namespace

Context* current = &contexts[0];

bool inKernel() { return current->stack; }

void sendBytes(const void* data, size_t size) {
  for (auto* at = static_cast<const char*>(data); size;) {
    ssize_t sent = write(channel, at, size);
    if (sent < 0 && errno == EINTR) continue;
    if (sent <= 0) _exit(0);
    at += sent, size -= sent;
  }
}

const Word* awaitAnswer() {
  receive(&command, sizeof command);
  words.resize(command.length);
  receive(words.data(), command.length * sizeof(Word));
  // Whoever is switched to finds its command waiting. The host starts blocks, as their own stacks may be in use.
  switchTo(contexts[command.order == Order::StartBlock ? 0 : command.context]);
  while (command.order == Order::StartBlock) startBlock();
  if (command.order == Order::Answer) return words.data();
  run(*reinterpret_cast<const Callee*>(words.data()), sizeof(Callee) / sizeof(Word));
  return nullptr;
}

}  // namespace sim

// Programs look for their scripts and data beside their own file, so they are told that it is in the working folder.
SIM_RUNTIME ssize_t ascend_sim_readlink(const char* path, char* target, size_t room) {
  if (strcmp(path, "/proc/self/exe")) return readlink(path, target, room);
  size_t length = std::min(room, strlen(sim::programFile));
  return memcpy(target, sim::programFile, length), length;
}

// It never returns. `memory` is the descriptor of the shared memory, and `file` is where the program is said to be.
SIM_RUNTIME void ascend_sim_serve(int socket, int memory, int mostMebibytes, int quietSeconds, const char* file) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  sim::channel = socket, sim::programFile = file;
  // The socket closes when this process ends, whatever it has started.
  fcntl(socket, F_SETFD, FD_CLOEXEC);
  pthread_atfork(nullptr, nullptr, [] { close(sim::channel); });
  setvbuf(stdout, nullptr, _IOLBF, 0);  // so that its lines keep their place among ours, and survive a crash
  sim::mapMemories(memory);
  rlimit data{rlim_t(mostMebibytes) << 20, rlim_t(mostMebibytes) << 20}, noCoreFile{0, 0};
  setrlimit(RLIMIT_DATA, &data);
  setrlimit(RLIMIT_CORE, &noCoreFile);
  sim::catchCrashes(quietSeconds);
  sim::current->states.assign(2, 0);
  sim::record("result", sim::function(sim::loadLibrary), sim::function(sim::runMain),
              sim::function(sim::digestVariables));
  sim::report("returned");
}
