// Calls are logged as numbers, one for each distinct row of arguments and callers. Python is sent each row once.
#include <cstring>
#include <set>
#include <string>
#include <unordered_map>

#include "runtime.h"

extern "C" {
sim::Row ascend_sim_row;
}

namespace sim {
namespace {

constexpr size_t kMostUnsent = 1 << 16;
constexpr uint32_t kHostObject = 1u << 31;

// The little of MessagePack that is needed.
struct Packer {
  std::string bytes;

  void head(uint8_t mark, Word value, int width) {
    bytes += char(mark);
    while (width--) bytes += char(value >> 8 * width);
  }
  void list(size_t count) { head(0xdd, count, 4); }
  void number(Word value) { head(0xcf, value, 8); }
  void blob(uint8_t mark, const void* data, size_t size) {
    head(mark, size, 4), bytes.append(static_cast<const char*>(data), size);
  }
  void name(const char* text) { blob(0xdb, text, strlen(text)); }
  template <typename T>
  void vector(const std::vector<T>& items) {
    blob(0xc6, items.data(), items.size() * sizeof(T));
  }

  // Returns where the next item starts.
  size_t item(size_t at) {
    Word word = ascend_sim_row.words[at];
    switch (Tag tag = ascend_sim_row.tags[at++]) {
      case Tag::None:
        return head(0xc0, 0, 0), at;
      case Tag::Bool:
        return head(word ? 0xc3 : 0xc2, 0, 0), at;
      case Tag::Int:
        return head(0xd3, word, 8), at;
      case Tag::Unsigned:
        return number(word), at;
      case Tag::Float:
        return head(0xcb, word, 8), at;
      case Tag::Name:
        return name(reinterpret_cast<const char*>(word)), at;
      case Tag::Text:
        list(2), number(Word(tag));
        [[fallthrough]];  // it may be in any encoding
      case Tag::Bytes:
        return blob(0xc6, ascend_sim_row.words + at, word), at + (word + 7) / 8;
      default:
        list(1 + word), number(Word(tag));
        while (word--) at = item(at);
        return at;
    }
  }
};

// Numbers the rows, by open addressing. A stored row is its symbol, its two lengths, its words, callers and tags.
class Symbols {
 public:
  // Returns whether it is new.
  bool find(size_t length, const Chain& chain, uint32_t& symbol) {
    Word hash = 0;
    for (size_t at = 0; at < length; ++at)
      hash += (ascend_sim_row.words[at] ^ ascend_sim_row.words[at] >> 32) * factors[at % 64];
    for (size_t at = 0; at < chain.depth; ++at) hash += chain.addresses[at] * factors[63 - at];
    Word lengths = length << 32 | chain.depth;
    for (size_t index = first(hash);; index = (index + 1) & (slots.size() - 1)) {
      Slot& slot = slots[index];
      if (!slot.start) {
        slot = {hash, rows.size()};
        rows.insert(rows.end(), {symbol = count++, lengths});
        rows.insert(rows.end(), ascend_sim_row.words, ascend_sim_row.words + length);
        rows.insert(rows.end(), chain.addresses, chain.addresses + chain.depth);
        rows.resize(rows.size() + (length + 7) / 8);
        memcpy(&*rows.end() - (length + 7) / 8, ascend_sim_row.tags, length);
        if (2 * count > slots.size()) grow();
        return true;
      }
      const Word* row = &rows[slot.start];
      if (slot.hash == hash && row[1] == lengths && !memcmp(row + 2, ascend_sim_row.words, length * 8) &&
          !memcmp(row + 2 + length, chain.addresses, chain.depth * 8) &&
          !memcmp(row + 2 + length + chain.depth, ascend_sim_row.tags, length)) {
        return symbol = row[0], false;
      }
    }
  }

  Symbols() {
    Word factor = 1;
    for (Word& each : factors) each = (factor = factor * 6364136223846793005u + 1442695040888963407u) | 1;
  }

 private:
  struct Slot {
    Word hash, start;
  };
  size_t first(Word hash) const { return hash >> 32 & (slots.size() - 1); }
  void grow() {
    std::vector<Slot> old(2 * slots.size());
    old.swap(slots);
    for (Slot slot : old) {
      if (!slot.start) continue;
      size_t index = first(slot.hash);
      while (slots[index].start) index = (index + 1) & (slots.size() - 1);
      slots[index] = slot;
    }
  }

  Word factors[64];
  std::vector<Slot> slots = std::vector<Slot>(1024);
  std::vector<Word> rows = {0};
  uint32_t count = 0;
};

struct Transition {
  uint32_t nextState;
  std::vector<Word> answer;
};

// It is never destroyed, since the destructors of a program's globals may still make calls.
struct Log {
  Symbols table;
  Packer newRows;
  size_t newRowCount = 0;
  std::vector<uint32_t> symbols, mentioned;
  std::vector<Word> addresses;
  std::unordered_map<Word, Transition> transitions;
  std::set<std::string> kept;
  uint32_t hostObjects = 0;
}& log = *new Log;

void describeRow(Verb verb, size_t length, const Chain& chain) {
  Packer items;
  size_t count = 0;
  for (size_t at = 0; at < length; ++count) at = items.item(at);
  log.newRows.list(2 + count), log.newRows.number(Word(verb));
  log.newRows.blob(0xc6, chain.addresses, chain.depth * sizeof(Word));
  log.newRows.bytes += items.bytes;
  ++log.newRowCount;
}

void sendLog(const char* what) {
  Packer message{std::string(sizeof(Word), 0)};
  message.list(4), message.name(what);
  message.list(log.newRowCount), message.bytes += log.newRows.bytes;
  message.vector(log.symbols), message.vector(log.addresses);
  Word size = message.bytes.size() - sizeof(Word);
  memcpy(message.bytes.data(), &size, sizeof size);
  sendBytes(message.bytes.data(), message.bytes.size());
  log.newRows.bytes.clear(), log.newRowCount = 0, log.symbols.clear(), log.addresses.clear();
}

// The answer comes after the object's states before and after the call, and its own length.
const Word* askState(uint32_t object, uint32_t symbol) {
  auto known = log.transitions.find(Word(current->states[object]) << 32 | symbol);
  if (known != log.transitions.end()) {
    current->states[object] = known->second.nextState;
    if (log.symbols.size() >= kMostUnsent) report("more");
    return known->second.answer.data();
  }
  const Word* answer = report("asked");
  if (answer[0])
    log.transitions[answer[0] << 32 | symbol] = {uint32_t(answer[1]), {answer + 3, answer + 3 + answer[2]}};
  current->states[object] = answer[1];
  return answer + 3;
}

}  // namespace

void takeChain(Chain& chain, const void* frame) {
  chain.depth = 0, current->enteredAt = frame;
  for (auto* at = static_cast<const Word*>(frame); at < current->outermostFrame && chain.depth < Chain::kMostFrames;) {
    chain.addresses[chain.depth++] = at[1];
    if (at[0] <= Word(at) || at[0] % 8) break;  // a caller that keeps no frame pointer
    at = reinterpret_cast<const Word*>(at[0]);
  }
}

const Word* report(const char* what) {
  settleAccess();
  for (;; what = "returned") {
    sendLog(what);
    if (const Word* answer = awaitAnswer()) return answer;
    settleAccess();
  }
}

const Word* call(Verb verb, size_t length, const Chain& chain) {
  uint32_t symbol;
  quietSeconds = 0;
  if (log.table.find(length, chain, symbol)) describeRow(verb, length, chain);
  log.symbols.push_back(symbol);
  if (!log.mentioned.empty()) {
    uint32_t first = log.mentioned[0];
    for (uint32_t object : log.mentioned) {
      if (verb != Verb::AskState && object < current->states.size()) current->states[object] = 0;
    }
    log.mentioned.clear();
    if (verb == Verb::AskState) return askState(first < current->states.size() ? first : 0, symbol);
  }
  if (verb == Verb::Ask) return report("asked");
  return log.symbols.size() >= kMostUnsent ? report("more") : nullptr;
}

}  // namespace sim

void ascend_sim_begin() { sim::endSweeps(); }

const sim::Word* ascend_sim_call(sim::Verb verb, size_t length) {
  sim::Chain chain;
  sim::takeChain(chain, __builtin_frame_address(0));
  return sim::call(verb, length, chain);
}

sim::Word ascend_sim_global(const volatile void* pointer) {
  sim::Word offset = sim::Word(pointer) - sim::kWindows;
  const sim::Allocation* allocation = sim::allocationNear(offset);
  sim::log.addresses.push_back(allocation ? offset : 0);
  sim::readsSinceTransfer = 0;
  return allocation ? allocation->start : 0;
}

uint32_t ascend_sim_new_object() {
  if (!sim::inKernel()) return sim::kHostObject | ++sim::log.hostObjects;
  sim::current->states.push_back(0);
  return sim::current->states.size() - 1;
}

void ascend_sim_mention(uint32_t object) { sim::log.mentioned.push_back(object); }

const void* ascend_sim_keep(const void* bytes, size_t size) {
  // Long enough to lie on the heap, and so be aligned.
  return sim::log.kept.insert(std::string(static_cast<const char*>(bytes), size) + std::string(32, 0)).first->data();
}
