// Shapes, strides and coordinates as nested tuples. This is the kernel's own scalar arithmetic: nothing is recorded.
#pragma once
#include "ascend_sim/std.h"

namespace sim {
// The number of elements in a shape, or in one of its modes.
template <typename S>
constexpr auto elementsOf(const S& shape) {
  if constexpr (AscendC::Std::is_tuple_v<S>) {
    return std::apply([](const auto&... mode) { return (elementsOf(mode) * ... * 1); }, shape);
  } else {
    return shape;
  }
}

// The furthest that one mode reaches, which is the space that a layout takes.
template <size_t mode = 0, typename S, typename D>
constexpr size_t spanOf(const S& shape, const D& stride) {
  if constexpr (AscendC::Std::is_tuple_v<S>) {
    if constexpr (mode == std::tuple_size_v<S>) {
      return 0;
    } else {
      return AscendC::Std::max(spanOf(std::get<mode>(shape), std::get<mode>(stride)), spanOf<mode + 1>(shape, stride));
    }
  } else {
    return shape * stride;
  }
}

template <size_t... I, typename T>
constexpr auto modesOf(const T& modes) {
  if constexpr (sizeof...(I) == 0) {
    return modes;
  } else {
    return std::make_tuple(std::get<I>(modes)...);
  }
}
}  // namespace sim

namespace AscendC {
#define SIM_TUPLE(Name)                                   \
  template <typename... T> using Name = Std::tuple<T...>; \
  template <typename... T> constexpr Name<T...> Make##Name(const T&... values) { return Name<T...>(values...); }
SIM_TUPLE(Shape);
SIM_TUPLE(Stride);
SIM_TUPLE(Coord);
#undef SIM_TUPLE

// The offset of a coordinate. One number for several modes counts through the first of them fastest.
template <size_t mode = 0, typename C, typename S, typename D>
constexpr auto Crd2Idx(const C& coord, const S& shape, const D& stride) {
  if constexpr (!Std::is_tuple_v<S>) {
    return coord * stride;
  } else {
    const auto& size = Std::get<mode>(shape);
    const auto& step = Std::get<mode>(stride);
    constexpr bool last = mode + 1 == Std::tuple_size_v<S>;
    if constexpr (Std::is_tuple_v<C>) {
      static_assert(Std::tuple_size_v<C> == Std::tuple_size_v<S>, "the coordinate and the shape differ in rank");
      if constexpr (last) {
        return Crd2Idx(Std::get<mode>(coord), size, step);
      } else {
        return Crd2Idx(Std::get<mode>(coord), size, step) + Crd2Idx<mode + 1>(coord, shape, stride);
      }
    } else if constexpr (last) {
      return Crd2Idx(coord, size, step);
    } else {
      const auto count = sim::elementsOf(size);
      return Crd2Idx(coord % count, size, step) + Crd2Idx<mode + 1>(coord / count, shape, stride);
    }
  }
}

template <typename S, typename D>
class Layout {
 public:
  constexpr Layout(const S& shape = {}, const D& stride = {}) : shape_(shape), stride_(stride) {}
  constexpr Layout layout() const { return *this; }
  template <size_t... I> constexpr auto GetShape() const { return sim::modesOf<I...>(shape_); }
  template <size_t... I> constexpr auto GetStride() const { return sim::modesOf<I...>(stride_); }
  constexpr uint32_t GetSize() const { return sim::spanOf(shape_, stride_); }
  template <typename C> constexpr auto operator()(const C& coord) const { return Crd2Idx(coord, shape_, stride_); }

 private:
  S shape_;
  D stride_;
};

template <typename S, typename D> constexpr Layout<S, D> MakeLayout(const S& shape, const D& stride) {
  return {shape, stride};
}
template <typename C, typename S, typename D> constexpr auto Crd2Idx(const C& coord, const Layout<S, D>& layout) {
  return layout(coord);
}

template <typename T> struct is_layout : Std::false_type {};
template <typename S, typename D> struct is_layout<Layout<S, D>> : Std::true_type {};
template <typename T> constexpr bool is_layout_v = is_layout<T>::value;
}  // namespace AscendC
