// Ops::Base's helpers for tiling functions.
#pragma once
#include <cmath>

#include "ascend_sim/operator/tensors.h"

namespace Ops::Base {
// A divisor of 0 leaves the value as it is.
template <typename T> constexpr T FloorDiv(T value, T divisor) { return divisor == 0 ? value : value / divisor; }
template <typename T> constexpr T CeilDiv(T value, T divisor) {
  if (divisor == 0) return value;
  return value % divisor != 0 && (value > 0) == (divisor > 0) ? value / divisor + 1 : value / divisor;
}
template <typename T> constexpr T FloorAlign(T value, T step) { return FloorDiv(value, step) * step; }
template <typename T> constexpr T CeilAlign(T value, T step) { return CeilDiv(value, step) * step; }

template <typename T> bool IsFloatEqual(T a, T b) { return std::abs(a - b) <= std::numeric_limits<T>::epsilon(); }

inline const gert::Shape& EnsureNotScalar(const gert::Shape& shape) {
  static const gert::Shape one{1};
  return shape.IsScalar() ? one : shape;
}
inline bool BroadcastShape(const gert::Shape* a, const gert::Shape* b, gert::Shape* both) {
  if (a->GetDimNum() < b->GetDimNum()) std::swap(a, b);
  gert::Shape wide = *a;
  for (size_t i = 0; i < b->GetDimNum(); i++) {
    int64_t& dim = wide[i + a->GetDimNum() - b->GetDimNum()];
    if (dim == 1) dim = (*b)[i];
    if (dim != (*b)[i] && (*b)[i] != 1) return false;
  }
  return *both = wide, true;
}
inline bool IsUnknownRank(const gert::Shape& shape) { return shape == gert::Shape{ge::UNKNOWN_DIM_NUM}; }
inline void SetUnknownRank(gert::Shape& shape) { shape = {ge::UNKNOWN_DIM_NUM}; }
inline bool IsUnknownShape(const gert::Shape& shape) {
  return std::count(&shape[0], &shape[shape.GetDimNum()], ge::UNKNOWN_DIM) > 0;
}
inline void SetUnknownShape(int64_t rank, gert::Shape& shape) {
  for (shape.SetScalar(); rank > 0; rank--) shape.AppendDim(ge::UNKNOWN_DIM);
}

inline std::string ToString(ge::DataType type) { return ge::TypeUtils::DataTypeToSerialString(type); }
inline std::string ToString(ge::Format format) { return ge::TypeUtils::FormatToSerialString(format); }
inline std::string ToString(const gert::Shape& shape) {
  std::string text;
  for (size_t i = 0; i < shape.GetDimNum(); i++) text += (i ? ", " : "") + std::to_string(shape[i]);
  return "[" + text + "]";
}
}  // namespace Ops::Base
