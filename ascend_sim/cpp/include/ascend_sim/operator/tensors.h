// How an operator's host code sees its tensors and attributes.
#pragma once
#include <algorithm>
#include <cstring>
#include <functional>
#include <limits>
#include <numeric>

#include "ascend_sim/graph.h"

namespace gert {
class Shape {
 public:
  static constexpr size_t kMaxDimNum = 25;
  static constexpr int64_t kInvalidDimValue = std::numeric_limits<int64_t>::min();

  Shape() = default;
  Shape(const std::initializer_list<int64_t>& dims) {
    for (int64_t dim : dims) AppendDim(dim);
  }
  size_t GetDimNum() const { return rank_; }
  void SetDimNum(size_t rank) { rank_ = std::min(rank, kMaxDimNum); }
  bool IsScalar() const { return rank_ == 0; }
  void SetScalar() { rank_ = 0; }
  int64_t GetDim(size_t index) const { return index < kMaxDimNum ? dims_[index] : kInvalidDimValue; }
  void SetDim(size_t index, int64_t dim) {
    if (index >= kMaxDimNum) return;
    dims_[index] = dim;
    rank_ = std::max(rank_, index + 1);
  }
  Shape& AppendDim(int64_t dim) {
    SetDim(rank_, dim);
    return *this;
  }
  int64_t GetShapeSize() const { return std::accumulate(dims_, dims_ + rank_, int64_t{1}, std::multiplies<>()); }
  const int64_t& operator[](size_t index) const { return dims_[index]; }
  int64_t& operator[](size_t index) { return dims_[index]; }
  bool operator==(const Shape& other) const {
    return std::equal(dims_, dims_ + rank_, other.dims_, other.dims_ + other.rank_);
  }
  bool operator!=(const Shape& other) const { return !(*this == other); }

 private:
  size_t rank_ = 0;
  int64_t dims_[kMaxDimNum] = {};
};

struct Stride : Shape {
  int64_t GetStride(size_t index) const { return GetDim(index); }
};

class StorageShape {
 public:
  StorageShape() = default;
  StorageShape(const std::initializer_list<int64_t>& origin, const std::initializer_list<int64_t>& storage)
      : origin_(origin), storage_(storage) {}
  const Shape& GetOriginShape() const { return origin_; }
  const Shape& GetStorageShape() const { return storage_; }
  const Shape& GetShape() const { return origin_; }
  Shape& MutableOriginShape() { return origin_; }
  Shape& MutableStorageShape() { return storage_; }
  bool operator==(const StorageShape& other) const { return origin_ == other.origin_ && storage_ == other.storage_; }
  bool operator!=(const StorageShape& other) const { return !(*this == other); }

 private:
  Shape origin_, storage_;
};

struct StorageFormat {
  ge::Format GetOriginFormat() const { return format == ge::FORMAT_FRACTAL_NZ ? ge::FORMAT_ND : format; }
  ge::Format GetStorageFormat() const { return format; }
  ge::Format format = ge::FORMAT_ND;
};

struct CompileTimeTensorDesc : StorageFormat {
  ge::DataType GetDataType() const { return dtype; }
  const StorageFormat& GetFormat() const { return *this; }
  ge::DataType dtype = ge::DT_UNDEFINED;
};

struct Tensor : CompileTimeTensorDesc {
  const StorageShape& GetShape() const { return shape; }
  const Shape& GetOriginShape() const { return shape.GetOriginShape(); }
  const Shape& GetStorageShape() const { return shape.GetStorageShape(); }
  int64_t GetShapeSize() const { return GetStorageShape().GetShapeSize(); }
  size_t GetSize() const { return ge::GetSizeInBytes(GetShapeSize(), dtype); }
  const void* GetAddr() const { return values; }
  template <typename T> const T* GetData() const { return static_cast<const T*>(values); }
  StorageShape shape;
  const void* values = nullptr;  // only for an input that is declared with ValueDepend
};

template <typename T>
struct Range {
  T* GetMin() const { return low; }
  T* GetMax() const { return high; }
  void SetMin(T* value) { low = value; }
  void SetMax(T* value) { high = value; }
  T *low = nullptr, *high = nullptr;
};

// A list attribute: its length, and its items straight after that. Python lays these bytes out.
class ContinuousVector {
 public:
  ContinuousVector(const ContinuousVector&) = delete;
  size_t GetSize() const { return size_; }
  size_t GetCapacity() const { return size_; }
  const void* GetData() const { return this + 1; }

 private:
  size_t size_;
};

template <typename T>
struct TypedContinuousVector : ContinuousVector {
  const T* GetData() const { return static_cast<const T*>(ContinuousVector::GetData()); }
};

// A list of lists: its items are the distances, in bytes, from its own start to each list.
struct ContinuousVectorVector : private TypedContinuousVector<int64_t> {
  using ContinuousVector::GetSize;
  const ContinuousVector* Get(size_t index) const {
    return reinterpret_cast<const ContinuousVector*>(reinterpret_cast<const char*>(this) + GetData()[index]);
  }
};

struct RuntimeAttrs {
  size_t GetAttrNum() const { return values.size(); }
  template <typename T> const T* GetAttrPointer(size_t index) const {
    return index < values.size() ? reinterpret_cast<const T*>(values[index].data()) : nullptr;
  }
  const int64_t* GetInt(size_t index) const { return GetAttrPointer<int64_t>(index); }
  const float* GetFloat(size_t index) const { return GetAttrPointer<float>(index); }
  const bool* GetBool(size_t index) const { return GetAttrPointer<bool>(index); }
  const char* GetStr(size_t index) const { return GetAttrPointer<char>(index); }
  auto GetListInt(size_t index) const { return GetAttrPointer<TypedContinuousVector<int64_t>>(index); }
  auto GetListFloat(size_t index) const { return GetAttrPointer<TypedContinuousVector<float>>(index); }
  auto GetListListInt(size_t index) const { return GetAttrPointer<ContinuousVectorVector>(index); }
  std::vector<std::vector<char>> values;
};

// The bytes that the kernel receives as its last argument.
class TilingData {
 public:
  explicit TilingData(size_t capacity) : bytes_(capacity) {}
  size_t GetCapacity() const { return bytes_.size(); }
  size_t GetDataSize() const { return size_; }
  void SetDataSize(size_t size) { size_ = size; }
  void* GetData() { return bytes_.data(); }
  const void* GetData() const { return bytes_.data(); }
  template <typename T> ge::graphStatus Append(const T& value) { return Append(&value, 1); }
  template <typename T> ge::graphStatus Append(const T* values, size_t count) {
    if (size_ + count * sizeof(T) > bytes_.size()) return ge::GRAPH_FAILED;
    std::memcpy(&bytes_[size_], values, count * sizeof(T));
    size_ += count * sizeof(T);
    return ge::GRAPH_SUCCESS;
  }

 private:
  std::vector<char> bytes_;
  size_t size_ = 0;
};
}  // namespace gert
