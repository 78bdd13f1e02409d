// Reading a list of tensors from global memory. This is the kernel's own scalar code: only its loads are recorded.
//
// In words of 64 bits, a list is the distance in bytes to its pointers, a description of each tensor, and the pointers.
// A description is the rank, with a count or an index in its high half, and then the shape.
#pragma once
#include <cassert>

#include "ascend_sim/tensors.h"

namespace AscendC {

template <typename T>
class TensorDesc {
 public:
  void SetShapeAddr(uint64_t* room) { shape = room; }
  uint64_t GetDim() const { return rank; }
  uint64_t GetIndex() const { return index; }
  uint64_t GetShape(uint32_t axis) const { return shape[axis]; }
  T* GetDataPtr() const { return data; }
  GlobalTensor<T> GetDataObj() const {
    uint64_t size = sizeof(T);  // the vendor's gives the tensor its bytes for a size
    for (uint32_t axis = 0; axis < rank; ++axis) size *= shape[axis];
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(data, size);
    return tensor;
  }

 private:
  friend class ListTensorDesc;
  uint32_t rank = 0, index = 0;
  uint64_t* shape = nullptr;
  T* data = nullptr;
};

class ListTensorDesc {
 public:
  ListTensorDesc() = default;
  ListTensorDesc(void* list, uint32_t = 0, uint32_t = 0) { Init(list); }
  void Init(void* list, uint32_t = 0, uint32_t = 0) {
    descriptions = static_cast<uint64_t*>(list) + 1;
    pointers = descriptions - 1 + descriptions[-1] / sizeof(uint64_t);
    const uint64_t first = descriptions[0];
    rank = uint32_t(first), count = first >> 32;
    if (count == 0) count = (*(pointers - (rank ? 1 + rank : 2)) >> 32) + 1;  // from the last one's index
  }
  uint32_t GetSize() const { return count; }
  template <typename T>
  T* GetDataPtr(uint32_t index) const {
    assert(index < count);
    return reinterpret_cast<T*>(pointers[index]);
  }
  template <typename T>
  void GetDesc(TensorDesc<T>& desc, uint32_t index) const {
    desc.data = GetDataPtr<T>(index), desc.rank = rank, desc.index = index;
    for (uint32_t axis = 0; axis < rank; ++axis) desc.shape[axis] = descriptions[index * (1 + rank) + 1 + axis];
  }

 private:
  uint64_t *descriptions = nullptr, *pointers = nullptr;
  uint32_t rank = 0, count = 0;
};

}  // namespace AscendC
