// Loops over the elements of a tensor in UB, which would be slow if Python were asked for each.
//
// A place in the code that goes through memory element by element gets a sweep: its loads are served from one look at
// what lies ahead, and its stores are kept. Python hears of the loads first and of the stores after them, so the sweeps
// end before any access that would then come out of order.
#include <algorithm>
#include <cstring>
#include <unordered_map>

#include "runtime.h"

namespace sim {
namespace {

constexpr size_t kLongLoop = 64, kMostBytes = 16 << 10, kMostSweeps = 16;
constexpr Word kWindowBytes = Word(1) << kWindowBits;

struct Place {
  const char* next = nullptr;
  Word lastCall = 0;
  size_t inARow = 0;
  bool sweptFar = false;  // last time, so it need not show that again
};
std::unordered_map<Word, Place> places;
Word calls = 1;
Sweep* storing;

Place& placeOf(const Access& access) {
  Word key = access.stores;
  for (size_t at = 0; at < access.chain.depth; ++at) key = (key + access.chain.addresses[at]) * 6364136223846793005u;
  return places[key];
}

bool isLocal(const Access& access) { return Word(access.pointer) - kWindows >= kWindowBytes; }

// Several positions name the one UB.
Word addressOf(const Access& access) { return (Word(access.pointer) - kWindows) % kWindowBytes; }

// Whether the open sweeps may stay behind this access. A store cuts short what they have seen ahead of them.
bool passes(const Access& access, bool inSweep) {
  Word start = addressOf(access), end = start + access.size;
  for (Sweep& sweep : current->sweeps) {
    Word from = addressOf(sweep.first), next = from + sweep.done;
    bool loads = !sweep.first.stores;
    if (loads && access.stores && next < end && start < from + sweep.data.size())
      sweep.data.resize(std::max(start, next) - from);
    // A loop that works in place stores over what it has loaded, which is the order that Python hears them in.
    if (start < next && from < end && (!loads || (access.stores && !inSweep))) return false;
  }
  return true;
}

void flush() {
  for (bool stores : {false, true}) {
    for (const Sweep& sweep : current->sweeps) {
      if (sweep.first.stores != stores) continue;
      Place& place = placeOf(sweep.first);
      place.next = sweep.first.pointer + sweep.done, place.inARow = 1;
      place.sweptFar = sweep.done >= kLongLoop * sweep.first.size;
      recordSweep(sweep.first, sweep.data.data(), sweep.done);
    }
  }
  current->sweeps.clear();
}

void take(Sweep& sweep, const Access& access) {
  if (access.stores) {
    storing = &sweep;
  } else {
    memcpy(access.pointer, &sweep.data[sweep.done], access.size);
  }
  sweep.done += access.size;
}

}  // namespace

bool continueSweep(const Access& access) {
  for (Sweep& sweep : current->sweeps) {
    const Access& first = sweep.first;
    if (first.pointer + sweep.done != access.pointer || first.stores != access.stores || first.size != access.size ||
        first.type != access.type || first.chain.depth != access.chain.depth ||
        !std::equal(first.chain.addresses, first.chain.addresses + first.chain.depth, access.chain.addresses))
      continue;
    if (sweep.done + access.size > sweep.data.size() || !passes(access, true)) return flush(), false;
    return take(sweep, access), true;
  }
  return false;
}

bool startSweep(const Access& access) {
  Place& place = placeOf(access);
  // A place's first access after a call keeps its turn, since the compiler may put a flag before it.
  bool first = place.lastCall != calls;
  place.inARow = !first && place.next == access.pointer ? place.inARow + 1 : 1;
  place.next = access.pointer + access.size, place.lastCall = calls;
  bool element = access.size <= sizeof(Word) && kMostBytes % access.size == 0;
  bool sweeps = isLocal(access) && element && place.inARow > (place.sweptFar ? 1 : kLongLoop);
  if (first || current->sweeps.size() == kMostSweeps || (isLocal(access) && !passes(access, sweeps))) flush();
  if (!sweeps) return false;
  Sweep sweep{access, 0, access.stores ? std::vector<char>(kMostBytes) : peek(access, kMostBytes)};
  if (sweep.data.size() < access.size) return place = {}, false;
  current->sweeps.push_back(std::move(sweep));
  return take(current->sweeps.back(), access), true;
}

void keepSweptStore() {
  if (!storing) return;
  size_t at = storing->done - storing->first.size;
  memcpy(&storing->data[at], storing->first.pointer + at, storing->first.size);
  storing = nullptr;
}

void endSweeps() {
  settleAccess();
  if (!current->sweeps.empty()) flush();
  ++calls;
}

}  // namespace sim
