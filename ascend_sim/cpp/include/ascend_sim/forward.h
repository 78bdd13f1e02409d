// Forwarding a call to Python by name. Every other header is made of these:
//
//   sim::record("add", dst, a, b, count)     Logs the call. It may only record instructions and set registers, since a
//                                            stretch of such calls is carried out once however often it is repeated.
//   sim::ask<R>("get_value", tensor)         Waits until the call is carried out, and returns its answer. R may be
//   void. object.make("TQue", position)            Makes a Python object. A name such as ".enque" calls a method of the
//   first
//                                            argument. A call that is given an object is never skipped.
//
// Arguments and answers are numbers, text, pointers, tensors, enums of SIM_ENUM, structs with SIM_FIELDS, arrays, and
// sim::type<T>(), sim::named, sim::array, sim::bytes and sim::function. Any other struct travels as its bytes.
#pragma once
#include "ascend_sim/scalar_types.h"
#include "ascend_sim/wire.h"

// The loads and stores of users' code are watched, for those that go to the chip's memories. Ours need not be.
#define SIM_UNWATCHED __attribute__((no_sanitize_address, no_sanitize_thread, noinline))
#define SIM_INLINE __attribute__((always_inline)) inline
#define SIM_JOIN(a, b) a##b
#define SIM_NUMBERED(name, number) SIM_JOIN(name, number)

#define SIM_MEMBERS(Name, ...) \
  constexpr const char* simMembers(Name) { return #Name "," #__VA_ARGS__; }
// Python gets the member of its own enum of this name, or the member's name if it has no such enum.
#define SIM_ENUM(Name, Base, ...)         \
  enum class Name : Base { __VA_ARGS__ }; \
  SIM_MEMBERS(Name, __VA_ARGS__)
#define SIM_PLAIN_ENUM(Name, Base, ...) \
  enum Name : Base { __VA_ARGS__ };     \
  SIM_MEMBERS(Name, __VA_ARGS__)

// Python calls `Name` with these fields as keywords. Letter case and underscores need not agree.
#define SIM_FIELDS(Name, ...)                                                 \
  static constexpr const char* simFields() { return #Name "," #__VA_ARGS__; } \
  template <typename Visitor>                                                 \
  SIM_INLINE void simVisit(Visitor& visitor) {                                \
    visitor.fields(simFields(), __VA_ARGS__);                                 \
  }

namespace sim {

// A field of a parameter struct. It is wider than the chip's, so that Python sees a value that would not fit.
using Field = int64_t;

struct TypeName {
  const char* name;
};
template <typename T>
constexpr TypeName type() {
  return {Element<std::remove_cv_t<T>>::name};
}

template <typename T>
struct Named {
  const char* name;
  const T& value;
};
template <typename T>
Named<T> named(const char* name, const T& value) {
  return {name, value};
}

template <typename T>
struct Span {
  const T* items;
  size_t count;
};
template <typename T>
Span<T> array(const T* items, size_t count) {
  return {items, count};
}

struct Bytes {
  const void* data;
  size_t size;
};
inline Bytes bytes(const void* data, size_t size) { return {data, size}; }

// Python can call it, with the arguments that it takes. It may make calls of its own.
template <typename Result, typename... Parameters>
struct Function {
  Result (*pointer)(Parameters...);
};
template <typename Result, typename... Parameters>
Function<Result, Parameters...> function(Result (*pointer)(Parameters...)) {
  return {pointer};
}

// Stands for a Python object. One made in a kernel lasts as long as its block.
struct Object {
  uint32_t handle = 0;
  template <typename... Arguments>
  void make(const char* name, const Arguments&... arguments);
};

// Where a local tensor lies. `buffer` says which queue's buffer it is part of, if any.
struct LocalPlace {
  uint32_t position = 0, buffer = 0;
  int64_t address = 0, size = 0;
};

struct GlobalPlace {
  const volatile void* pointer = nullptr;
  bool bypassL2 = false;
};

template <typename T, typename = void>
constexpr bool hasFields = false;
template <typename T>
constexpr bool hasFields<T, std::void_t<decltype(T::simFields())>> = true;
template <typename T, typename = void>
constexpr bool hasMembers = false;
template <typename T>
constexpr bool hasMembers<T, std::void_t<decltype(simMembers(T()))>> = true;
template <typename T, typename = void>
constexpr bool isTensor = false;
template <typename T>
constexpr bool isTensor<T, std::void_t<decltype(T::simPlace)>> = true;
template <typename T>
constexpr bool isFloat = std::is_floating_point_v<T> || std::is_same_v<T, half> || std::is_same_v<T, bfloat16_t>;

template <typename Result, typename... Parameters>
void callBack(void* pointer, const Word* words);

// Spells arguments into the row.
struct Writer {
  size_t length = 0;

  SIM_INLINE void word(Tag tag, Word value) {
    ascend_sim_row.tags[length] = tag;
    ascend_sim_row.words[length++] = value;
  }
  SIM_INLINE void name(const char* text) { word(Tag::Name, Word(text)); }
  SIM_INLINE void blob(Tag tag, const void* data, size_t size) {
    if (length + size / 8 > Row::kCapacity / 2) __builtin_trap();
    word(tag, size);
    for (size_t at = 0; at < size; at += 8) {
      Word part = 0;
      __builtin_memcpy(&part, static_cast<const char*>(data) + at, size - at < 8 ? size - at : 8);
      word(Tag::Data, part);
    }
  }
  SIM_INLINE void place(const char* type, const LocalPlace& at) {
    word(Tag::Local, 5), name(type), put(at.position), put(at.buffer), put(at.address), put(at.size);
  }
  SIM_INLINE void place(const char* type, const GlobalPlace& at) {
    word(Tag::Global, 3), name(type), put(ascend_sim_global(at.pointer)), put(at.bypassL2);
  }
  // A pointer into one of the chip's memories is a tensor, and any other a number.
  SIM_INLINE void pointer(const char* type, const volatile void* at) {
    Word offset = Word(at) - kWindows, position = offset >> kWindowBits;
    if (position >= kWindowCount) return word(at ? Tag::Unsigned : Tag::None, Word(at));
    if (position == 0) return place(type, GlobalPlace{at});
    place(type, LocalPlace{uint32_t(position), 0, uint32_t(offset)});
  }
  template <typename... Fields>
  SIM_INLINE void fields(const char* names, const Fields&... values) {
    word(Tag::Struct, 1 + sizeof...(values)), name(names), (put(values), ...);
  }

  SIM_INLINE void put(decltype(nullptr)) { word(Tag::None, 0); }
  SIM_INLINE void put(TypeName type) { word(Tag::Type, 1), name(type.name); }
  SIM_INLINE void put(Bytes bytes) { blob(Tag::Bytes, bytes.data, bytes.size); }
  SIM_INLINE void put(Object object) { ascend_sim_mention(object.handle), word(Tag::Object, 1), put(object.handle); }
  template <typename T>
  SIM_INLINE void put(const Named<T>& named) {
    word(Tag::Named, 2), name(named.name), put(named.value);
  }
  template <typename T>
  SIM_INLINE void put(const Span<T>& span) {
    if (span.count > Row::kCapacity / 16) __builtin_trap();
    word(Tag::List, span.count);
    for (size_t index = 0; index < span.count; ++index) put(span.items[index]);
  }
  template <typename Result, typename... Parameters>
  SIM_INLINE void put(const Function<Result, Parameters...>& function) {
    word(Tag::Function, 2 + sizeof...(Parameters));
    put(Word(&callBack<Result, Parameters...>)), put(Word(function.pointer));
    (blank<std::decay_t<Parameters>>(), ...);
  }
  template <typename T>
  SIM_INLINE void put(const T& value) {
    using Item = std::remove_cv_t<std::remove_pointer_t<std::decay_t<T>>>;
    if constexpr (std::is_same_v<T, bool>) {
      word(Tag::Bool, value);
    } else if constexpr (isFloat<T>) {
      word(Tag::Float, __builtin_bit_cast(Word, double(value)));
    } else if constexpr (std::is_enum_v<T>) {
      if constexpr (hasMembers<T>) word(Tag::Enum, 2), name(simMembers(value));
      word(Tag::Int, Word(value));
    } else if constexpr (isElement<T>) {
      word(std::is_unsigned_v<T> ? Tag::Unsigned : Tag::Int, Word(value));
    } else if constexpr (isTensor<T>) {
      place(Element<typename T::PrimType>::name, value.simPlace);
    } else if constexpr (hasFields<T>) {
      const_cast<T&>(value).simVisit(*this);
    } else if constexpr (std::is_same_v<Item, char>) {
      const char* text = value;
      text ? blob(Tag::Text, text, __builtin_strlen(text)) : put(nullptr);
    } else if constexpr (std::is_array_v<T>) {
      put(array(value, std::extent_v<T>));
    } else if constexpr (std::is_pointer_v<T>) {
      pointer(Element<std::conditional_t<isElement<Item>, Item, uint8_t>>::name, value);
    } else {
      blob(Tag::Bytes, &value, sizeof value);
    }
  }

  // A value of no meaning, which shows Python how to spell one of this type.
  template <typename T>
  SIM_INLINE void blank() {
    if constexpr (std::is_void_v<T>) {
      put(nullptr);
    } else if constexpr (std::is_same_v<T, const char*>) {
      put("");
    } else if constexpr (std::is_pointer_v<T>) {
      word(Tag::Global, 0);
    } else {
      alignas(T) char zeros[sizeof(T)] = {};
      put(*reinterpret_cast<const T*>(zeros));
    }
  }
};

// Takes values from Python's words, spelt as `blank` showed.
struct Reader {
  const Word* at;

  SIM_INLINE void place(LocalPlace& place) {
    get(place.position), get(place.buffer), get(place.address), get(place.size);
  }
  SIM_INLINE void place(GlobalPlace& place) { get(place.pointer); }
  template <typename... Fields>
  SIM_INLINE void fields(const char*, Fields&... values) {
    (get(values), ...);
  }
  // Bytes come as the address that they already have, or as 0, their length and themselves.
  SIM_INLINE const void* blob() {
    if (Word address = *at++) return reinterpret_cast<const void*>(address);
    const Word* data = at + 1;
    at = data + (*at + 7) / 8;
    return data;
  }

  template <typename T>
  SIM_INLINE void get(T& value) {
    if constexpr (isFloat<T>) {
      value = T(__builtin_bit_cast(double, *at++));
    } else if constexpr (std::is_same_v<T, const char*>) {
      const char* text = static_cast<const char*>(blob());
      value = static_cast<const char*>(ascend_sim_keep(text, __builtin_strlen(text) + 1));
    } else if constexpr (isElement<T> || std::is_enum_v<T> || std::is_pointer_v<T>) {
      value = T(*at++);
    } else if constexpr (isTensor<T>) {
      place(value.simPlace);
    } else if constexpr (hasFields<T>) {
      value.simVisit(*this);
    } else if constexpr (std::is_array_v<T>) {
      for (auto& item : value) get(item);
    } else {
      __builtin_memcpy(static_cast<void*>(&value), blob(), sizeof value);
    }
  }
  template <typename T>
  SIM_INLINE T take() {
    if constexpr (!std::is_void_v<T>) {
      alignas(T) char storage[sizeof(T)] = {};
      T& value = *reinterpret_cast<T*>(storage);
      if constexpr (std::is_default_constructible_v<T> && std::is_copy_assignable_v<T>) value = T();
      get(value);
      return value;
    }
  }
};

template <typename Result, typename... Arguments>
SIM_UNWATCHED Result send(Verb verb, const char* name, const Arguments&... arguments) {
  ascend_sim_begin();
  Writer writer;
  writer.name(name), writer.blank<Result>(), (writer.put(arguments), ...);
  return Reader{ascend_sim_call(verb, writer.length)}.take<Result>();
}

template <typename... Arguments>
SIM_INLINE void record(const char* name, const Arguments&... arguments) {
  send<void>(Verb::Record, name, arguments...);
}

template <typename Result, typename... Arguments>
SIM_INLINE Result ask(const char* name, const Arguments&... arguments) {
  return send<Result>(Verb::Ask, name, arguments...);
}

// Stops the kernel, as Python has no call of such a name. A static_assert would also refuse a branch that never runs.
SIM_INLINE void lacking(const char* what) { record(what); }

// For an object whose whole state Python can name, such as a queue. In a state met before, the call is only logged.
template <typename Result, typename... Arguments>
SIM_INLINE Result askOnce(const char* name, Object object, const Arguments&... arguments) {
  return send<Result>(Verb::AskState, name, object, arguments...);
}

template <typename... Arguments>
void Object::make(const char* name, const Arguments&... arguments) {
  handle = ascend_sim_new_object();
  record("=", *this, name, arguments...);
}

template <typename Result, typename... Parameters>
void callBack(void* pointer, const Word* words) {
  struct Call {  // braces take the arguments from left to right
    Call(void* pointer, std::decay_t<Parameters>... arguments) {
      auto function = reinterpret_cast<Result (*)(Parameters...)>(pointer);
      if constexpr (std::is_void_v<Result>) {
        function(static_cast<Parameters>(arguments)...);
      } else {
        record("result", function(static_cast<Parameters>(arguments)...));
      }
    }
  };
  [[maybe_unused]] Reader reader{words};
  Call{pointer, reader.take<std::decay_t<Parameters>>()...};
}

}  // namespace sim
