// The base class of the vendor's tiling structs. Ours have the kernel's layout and so no base, and convert to this.
#pragma once
#include <cstring>
#include <map>

#include "ascend_sim/builtin.h"

namespace optiling {
class TilingDef {
 public:
  size_t GetDataSize() const { return size_; }
  void SaveToBuffer(void* buffer, size_t capacity) const {
    sim::ask<void>("check_tiling_fits", size_, capacity);
    std::memcpy(buffer, fields_, size_);
  }
  // The vendor's setters then write to `buffer`. Ours is written when the struct, or else the tiling function, ends.
  void SetDataPtr(void* buffer) { buffer_ = buffer; }

  static TilingDef& simFor(const void* fields, size_t size) {
    TilingDef& found = known()[{fields, size}];
    found.fields_ = fields, found.size_ = size;
    return found;
  }
  static void simWrite(const void* fields, size_t size) {
    const auto ended = known().extract({fields, size});
    if (ended && ended.mapped().buffer_) std::memcpy(ended.mapped().buffer_, fields, size);
  }
  static void simWriteAll() {
    while (!known().empty()) simWrite(known().begin()->first.first, known().begin()->first.second);
  }

 private:
  using Known = std::map<std::pair<const void*, size_t>, TilingDef>;
  static Known& known() {
    static Known* const all = new Known;  // never freed, since a static struct may end after it would have
    return *all;
  }
  const void* fields_ = nullptr;
  size_t size_ = 0;
  void* buffer_ = nullptr;
};
}  // namespace optiling
