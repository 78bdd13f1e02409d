// AscendC::Std, the part of the standard library that kernels may use.
#pragma once
#include <cmath>
#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

namespace AscendC::Std {
using std::declval, std::forward, std::move;
using std::forward_as_tuple, std::get, std::ignore, std::make_tuple, std::tie, std::tuple;
using std::index_sequence, std::index_sequence_for, std::integer_sequence, std::make_index_sequence;

using std::is_array, std::is_array_v, std::is_base_of, std::is_base_of_v;
using std::is_class, std::is_class_v, std::is_const, std::is_const_v;
using std::is_convertible, std::is_convertible_v, std::is_function, std::is_function_v;
using std::is_lvalue_reference, std::is_lvalue_reference_v, std::is_pointer, std::is_pointer_v;
using std::is_reference, std::is_reference_v, std::is_rvalue_reference, std::is_rvalue_reference_v;
using std::is_same, std::is_same_v, std::is_union, std::is_union_v;
using std::is_void, std::is_void_v, std::tuple_size, std::tuple_size_v;

using std::add_const, std::add_const_t, std::add_cv, std::add_cv_t;
using std::add_lvalue_reference, std::add_lvalue_reference_t, std::add_pointer, std::add_pointer_t;
using std::add_rvalue_reference, std::add_rvalue_reference_t, std::add_volatile, std::add_volatile_t;
using std::conditional, std::conditional_t, std::decay, std::decay_t;
using std::enable_if, std::enable_if_t, std::remove_const, std::remove_const_t;
using std::remove_cv, std::remove_cv_t, std::remove_extent, std::remove_extent_t;
using std::remove_pointer, std::remove_pointer_t, std::remove_reference, std::remove_reference_t;
using std::remove_volatile, std::remove_volatile_t, std::tuple_element, std::tuple_element_t;

template <typename T> using remove_cvref = std::remove_cv<std::remove_reference_t<T>>;
template <typename T> using remove_cvref_t = typename remove_cvref<T>::type;

// A type of this namespace, so that the operators on Int are found wherever it is used.
template <typename T, T v>
struct integral_constant : std::integral_constant<T, v> {
  using type = integral_constant;
};
template <bool v> using bool_constant = integral_constant<bool, v>;
using true_type = bool_constant<true>;
using false_type = bool_constant<false>;
template <size_t v> using Int = integral_constant<size_t, v>;

#define SIM_OPERATOR(sign) \
  template <size_t a, size_t b> constexpr Int<(a sign b)> operator sign(Int<a>, Int<b>) { return {}; }
SIM_OPERATOR(+);
SIM_OPERATOR(-);
SIM_OPERATOR(*);
SIM_OPERATOR(/);
SIM_OPERATOR(%);
#undef SIM_OPERATOR

template <typename T, typename... Choices> constexpr bool is_one_of_v = (is_same_v<T, Choices> || ...);
template <typename T, typename... Choices> struct is_one_of : bool_constant<is_one_of_v<T, Choices...>> {};
template <typename T, T v, T... choices> constexpr bool is_one_of_value_v = ((v == choices) || ...);
template <typename T, T v, T... choices> struct is_one_of_value : bool_constant<is_one_of_value_v<T, v, choices...>> {};

template <typename T> struct is_floating_point : is_one_of<remove_cv_t<T>, _Float16, float, double, long double> {};
template <typename T> constexpr bool is_floating_point_v = is_floating_point<T>::value;

template <typename T> struct is_integral : bool_constant<std::is_integral_v<T>> {};
template <typename T, T v> struct is_integral<integral_constant<T, v>> : true_type {};
template <typename T> constexpr bool is_integral_v = is_integral<T>::value;

template <typename T> struct is_tuple : false_type {};
template <typename... T> struct is_tuple<tuple<T...>> : true_type {};
template <typename T> constexpr bool is_tuple_v = is_tuple<remove_cvref_t<T>>::value;

template <typename T, typename U> constexpr auto max(const T& a, const U& b) { return a > b ? a : b; }
template <typename T, typename U> constexpr auto min(const T& a, const U& b) { return a < b ? a : b; }
template <typename T, typename U> constexpr auto divide(const T& a, const U& b) { return a / b; }
template <typename T, typename U> constexpr auto ceil_division(const T& a, const U& b) { return (a + b - 1) / b; }
template <typename T, typename U> constexpr auto ceil_align(const T& a, const U& b) { return ceil_division(a, b) * b; }
template <typename T> constexpr T abs(T value) { return value < T{} ? static_cast<T>(-value) : value; }
template <typename T> T sqrt(T value) { return static_cast<T>(std::sqrt(static_cast<double>(value))); }
}  // namespace AscendC::Std
