// A kernel's own loads and stores, which the compiler announces just before each is made.
//
// Global memory holds what it held at the launch until Python runs the kernel's instructions. So a value that a kernel
// stores, or that Python computes for it, stays there only until the kernel next calls or touches anything.
#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "ascend_sim/forward.h"
#include "runtime.h"

namespace sim {
namespace {

constexpr Word kWindowBytes = Word(1) << kWindowBits, kLocalBytes = 16 << 20;
// So many reads with no transfer between them may be a wait for another core.
constexpr Word kPollingReads = 1 << 18;

constexpr size_t kMostStoredAtOnce = 4096;

Access last;
std::vector<char> beforeLast;

const void* elementPointer;
const char* elementType;

template <typename... Rest>
const Word* forward(Verb verb, const char* name, const Access& access, char* pointer, const Rest&... rest) {
  Word reads = readsSinceTransfer;
  Writer writer;
  writer.name(name), verb == Verb::Ask ? writer.put(bytes(nullptr, 0)) : writer.put(nullptr);
  writer.pointer(access.type ? access.type : "uint8", pointer);
  writer.put(access.type != nullptr), (writer.put(rest), ...);
  readsSinceTransfer = reads + 1;
  return call(verb, writer.length, access.chain);
}

void touch(Word address, size_t size, bool stores, const void* frame) {
  if (!inKernel() || !size) return;
  settleAccess();
  char* pointer = reinterpret_cast<char*>(address);
  Access access;
  access.pointer = pointer, access.size = size, access.stores = stores;
  access.type = pointer == elementPointer ? elementType : nullptr;
  if (stores) elementPointer = nullptr;
  Word offset = address - kWindows;
  Allocation* allocation = allocationNear(offset);
  bool inside = offset < kWindowBytes ? allocation && allocation->start <= offset && offset + size <= allocation->end
                                      : offset % kWindowBytes + size <= kLocalBytes;
  if (stores && allocation) allocation->unchanging = 0;
  bool direct = inside && allocation && allocation->unchanging;
  if (direct && !access.type && ++readsSinceTransfer < kPollingReads) return;
  takeChain(access.chain, frame);
  if (inside && (continueSweep(access) || startSweep(access))) return;
  if (!inside) return void(forward(Verb::Ask, "access_outside", access, pointer, size, stores));
  if (direct) {
    readsSinceTransfer < kPollingReads ? forward(Verb::Record, "read_input", access, pointer)
                                       : forward(Verb::Ask, "read_again_and_again", access, pointer);
    return;
  }
  const void* value = stores ? nullptr : Reader{forward(Verb::Ask, "read_memory", access, pointer, size)}.blob();
  beforeLast.assign(pointer, pointer + size);
  if (value) memcpy(pointer, value, size);
  last = access;
}

inline void watch(Word address, size_t size, bool stores, const void* frame) {
  if (address - kWindows < kWindowCount * kWindowBytes) touch(address, size, stores, frame);
}

// A copy may be from one of the chip's memories to another, and only one access is open at a time.
void* copy(void* dst, const void* src, size_t size, const void* frame) {
  if (!inKernel()) return memmove(dst, src, size);
  watch(Word(src), size, false, frame);
  if (Word(dst) - kWindows >= kWindowCount * kWindowBytes) return memmove(dst, src, size);
  std::vector<char> value(static_cast<const char*>(src), static_cast<const char*>(src) + size);
  touch(Word(dst), size, true, frame);
  return memcpy(dst, value.data(), size);
}

}  // namespace

Word readsSinceTransfer;

void mapMemories(int descriptor) {
  auto map = [](Word position, Word size, int flags, int from) {
    void* at = reinterpret_cast<void*>(kWindows + position * kWindowBytes);
    if (mmap(at, size, PROT_READ | PROT_WRITE, flags | MAP_NORESERVE | MAP_FIXED_NOREPLACE, from, 0) != at) abort();
  };
  map(0, kWindowBytes, MAP_SHARED, descriptor);
  for (Word position = 1; position < kWindowCount; ++position)
    map(position, kLocalBytes, MAP_SHARED | MAP_ANONYMOUS, -1);
}

// The last one that starts at or a little before `offset`, so that an overrun is still its tensor's.
Allocation* allocationNear(Word offset) {
  constexpr Word kUnderrun = 1 << 18;
  Allocation *first = control().allocations, *end = first + control().allocationCount;
  if (offset >= kWindowBytes) return nullptr;
  auto next =
      std::upper_bound(first, end, offset + kUnderrun, [](Word at, const Allocation& each) { return at < each.start; });
  return next == first ? nullptr : next - 1;
}

void settleAccess() {
  keepSweptStore();
  if (!last.pointer) return;
  Access access = last;
  std::vector<char> stored = std::move(beforeLast);
  last.pointer = nullptr;
  std::swap_ranges(stored.begin(), stored.end(), access.pointer);
  if (access.stores) recordSweep(access, stored.data(), access.size);
}

std::vector<char> peek(const Access& access, size_t size) {
  const Word* answer = forward(Verb::Ask, "peek_memory", access, access.pointer, size);
  auto* data = static_cast<const char*>(Reader{answer}.blob());
  return {data, data + answer[1]};
}

void recordSweep(const Access& first, const char* data, size_t size) {
  if (!first.stores) return void(forward(Verb::Record, "read_known", first, first.pointer, size, size / first.size));
  for (size_t at = 0; at < size; at += kMostStoredAtOnce) {
    size_t piece = std::min(kMostStoredAtOnce, size - at);
    size_t count = std::max<size_t>(1, piece / first.size);
    forward(Verb::Record, "write_memory", first, first.pointer + at, bytes(data + at, piece), count);
  }
}

}  // namespace sim

sim::Word* ascend_sim_direct_reads() { return &sim::readsSinceTransfer; }

bool ascend_sim_in_kernel() { return sim::inKernel(); }

void ascend_sim_element(const void* pointer, const char* type) {
  sim::elementPointer = pointer, sim::elementType = type;
}

// The compilers' names: clang's first, then those of g++.
#define FRAME __builtin_frame_address(0)
#define WATCH(name, same, size, stores, ...)                                                                       \
  SIM_RUNTIME void __asan_##name(sim::Word address __VA_ARGS__) { sim::watch(address, size, stores, FRAME); }      \
  SIM_RUNTIME void __asan_##name##_noabort(sim::Word address __VA_ARGS__) __attribute__((alias("__asan_" #name))); \
  SIM_RUNTIME void __tsan_##same(sim::Word address __VA_ARGS__) __attribute__((alias("__asan_" #name)))
#define WATCH_BOTH(size)                        \
  WATCH(load##size, read##size, size, false, ); \
  WATCH(store##size, write##size, size, true, )
WATCH_BOTH(1);
WATCH_BOTH(2);
WATCH_BOTH(4);
WATCH_BOTH(8);
WATCH_BOTH(16);
WATCH(loadN, read_range, size, false, , size_t size);
WATCH(storeN, write_range, size, true, , size_t size);

SIM_RUNTIME void* __asan_memcpy(void* dst, const void* src, size_t size) { return sim::copy(dst, src, size, FRAME); }
SIM_RUNTIME void* __asan_memmove(void* dst, const void* src, size_t size) { return sim::copy(dst, src, size, FRAME); }
SIM_RUNTIME void* __asan_memset(void* dst, int value, size_t size) {
  return sim::watch(sim::Word(dst), size, true, FRAME), memset(dst, value, size);
}
SIM_RUNTIME void __asan_handle_no_return() {}
SIM_RUNTIME void __asan_before_dynamic_init(const char*) {}
SIM_RUNTIME void __asan_after_dynamic_init() {}
SIM_RUNTIME void __tsan_init() {}
SIM_RUNTIME void __tsan_vptr_update(void**, void*) {}

// g++ also turns the host's atomics into calls.
#define ATOMIC_UPDATE(bits, name, builtin)                                                                 \
  SIM_RUNTIME uint##bits##_t __tsan_atomic##bits##_##name(uint##bits##_t* at, uint##bits##_t value, int) { \
    return __atomic_##builtin(at, value, __ATOMIC_SEQ_CST);                                                \
  }
#define ATOMIC_SWAP(bits, name)                                                                                     \
  SIM_RUNTIME bool __tsan_atomic##bits##_##name(uint##bits##_t* at, uint##bits##_t* old, uint##bits##_t value, int, \
                                                int) {                                                              \
    return __atomic_compare_exchange_n(at, old, value, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);                  \
  }
#define ATOMICS(bits)                                                              \
  SIM_RUNTIME uint##bits##_t __tsan_atomic##bits##_load(uint##bits##_t* at, int) { \
    return __atomic_load_n(at, __ATOMIC_SEQ_CST);                                  \
  }                                                                                \
  ATOMIC_UPDATE(bits, store, exchange_n)                                           \
  ATOMIC_UPDATE(bits, exchange, exchange_n)                                        \
  ATOMIC_UPDATE(bits, fetch_add, fetch_add)                                        \
  ATOMIC_UPDATE(bits, fetch_sub, fetch_sub)                                        \
  ATOMIC_UPDATE(bits, fetch_and, fetch_and)                                        \
  ATOMIC_UPDATE(bits, fetch_or, fetch_or)                                          \
  ATOMIC_UPDATE(bits, fetch_xor, fetch_xor)                                        \
  ATOMIC_SWAP(bits, compare_exchange_strong)                                       \
  ATOMIC_SWAP(bits, compare_exchange_weak)
ATOMICS(8)
ATOMICS(16)
ATOMICS(32)
ATOMICS(64)
SIM_RUNTIME void __tsan_atomic_thread_fence(int) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
SIM_RUNTIME void __tsan_atomic_signal_fence(int) {}
