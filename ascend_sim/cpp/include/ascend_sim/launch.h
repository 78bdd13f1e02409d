// What launches and kernel definitions are rewritten to; see cpp/rewrite.py.
#pragma once
#include <typeinfo>

#include "ascend_sim/forward.h"

namespace sim {

// A launch takes a void* for any pointer.
struct AnyPointer {
  void* pointer;
  template <typename T>
  operator T*() const {
    return static_cast<T*>(pointer);
  }
};

template <typename T>
T copied(T argument) {
  return argument;
}
inline AnyPointer copied(void* argument) { return {argument}; }

// One launch in the source. The program is built for each kind of core, and each build registers its own `run`.
template <uint64_t Site, typename Body>
struct LaunchSite {
  static void run(const Body* body) { (*body)(); }
  static const char* key() { return typeid(LaunchSite).name(); }
  static inline const bool registered = (ask<void>("add_function", key(), function(&run)), true);
};

template <uint64_t Site, typename Kernel>
struct Launch {
  Kernel kernel;
  int64_t blocks;
  template <typename... Arguments>
  void operator()(Arguments... arguments) const {
    auto body = [&] { kernel(copied(arguments)...); };
    using Here = LaunchSite<Site, decltype(body)>;
    (void)Here::registered;
    ask<void>("launch_function", Here::key(), blocks, Word(&body));
  }
};

// kernel<<<blocks, ignored, stream>>>. Launches are carried out at once, so the stream has no part to play.
template <uint64_t Site, typename Kernel, typename... Ignored>
Launch<Site, Kernel> launch(Kernel kernel, int64_t blocks, const Ignored&...) {
  return {kernel, blocks};
}

// A struct as its bytes, and a pointer as no more than an address.
template <typename T>
auto plain(const T& argument) {
  if constexpr (std::is_class_v<T> && !isElement<T>) {
    return bytes(&argument, sizeof argument);
  } else if constexpr (std::is_pointer_v<T> || std::is_enum_v<T>) {
    return Word(argument);
  } else {
    return argument;
  }
}

// ACLRT_LAUNCH_KERNEL, and the body of an aclrtlaunch_KERNEL that a program declares itself.
template <typename... Arguments>
uint32_t launchByName(const char* name, int64_t blocks, const void* /*stream*/, const Arguments&... arguments) {
  ask<void>("launch_kernel", name, blocks, plain(arguments)...);
  return 0;
}

// A kernel's parameter, as Python passes it. A struct travels as its bytes, even if it names its fields.
template <typename T, typename = void>
struct Parameter {
  struct Passed {
    alignas(T) unsigned char bytes[sizeof(T)];
  };
  static constexpr const char* type = "struct";
  static T& from(Passed& passed) { return reinterpret_cast<T&>(passed); }
};
template <typename T>
struct Parameter<T, std::enable_if_t<isElement<T> || std::is_pointer_v<T>>> {
  using Passed = std::conditional_t<std::is_pointer_v<T>, void*, T>;
  static constexpr const char* type = std::is_pointer_v<T>      ? "*"
                                      : std::is_same_v<T, bool> ? "bool"
                                      : std::is_same_v<T, double>
                                          ? "float64"
                                          : Element<std::conditional_t<isElement<T>, T, int>>::name;
  static T from(Passed passed) { return T(passed); }
};
template <typename T>
struct Parameter<T, std::enable_if_t<std::is_enum_v<T>>> : Parameter<std::underlying_type_t<T>> {
  static T from(std::underlying_type_t<T> passed) { return T(passed); }
};

template <auto kernel, typename... Parameters>
void runKernel(typename Parameter<Parameters>::Passed... arguments) {
  kernel(Parameter<Parameters>::from(arguments)...);
}

template <auto kernel, typename... Parameters>
bool addKernel(const char* name, const char* parameters, void (*)(Parameters...)) {
  ask<void>("add_kernel", name, parameters, function(&runKernel<kernel, std::decay_t<Parameters>...>),
            Parameter<std::decay_t<Parameters>>::type...);
  return true;
}

template <auto kernel>
bool addKernel(const char* name, const char* parameters) {
  return addKernel<kernel>(name, parameters, kernel);
}

// Mentioning `done` has `Work::add()` called when the program is loaded.
template <typename Work>
struct AtLoad {
  static inline const bool done = Work::add();
};

// Mentions a variable in any scope, with no code.
template <const bool&>
struct Mention {};

// A constant array that is declared __gm__. It is sent in pieces that fit a row.
template <auto& table, char... name>
struct ConstantTable {
  static bool add() {
    constexpr size_t piece = 4096;
    const char text[] = {name..., 0};
    for (size_t at = 0; at < sizeof table; at += piece) {
      Bytes part =
          bytes(reinterpret_cast<const char*>(&table) + at, sizeof table - at < piece ? sizeof table - at : piece);
      ask<void>("add_table_bytes", text, Word(&table), at, part);
    }
    return true;
  }
};

// Each source has its own. A kernel type that is declared outside any function sets it.
[[maybe_unused]] static void (*declareSourcesType)();

// The first thing that a kernel does. The counts are those of __mix__, or both 0 if it does not say.
template <typename... Targets>
static SIM_INLINE void enterKernel(const char* name, int cubes, int vectors, const char* pointerNames,
                                   Targets*... pointers) {
  ask<void>("enter_kernel", name, cubes, vectors, pointerNames, Word(pointers)...);
  if (declareSourcesType) declareSourcesType();
}

template <typename T>
SIM_INLINE void systemWorkspace(T* workspace) {
  ask<void>("set_sys_workspace", workspace);
}

// Under HAVE_WORKSPACE, the kernel is handed what follows the system's part.
template <typename T>
SIM_INLINE void splitWorkspace(T*& workspace) {
  systemWorkspace(workspace);
  workspace = ask<T*>("get_user_workspace", workspace);
}

}  // namespace sim

// All that the header aclrtlaunch_KERNEL.h holds.
#define SIM_LAUNCHER(kernel)                                                  \
  template <typename... Arguments>                                            \
  auto aclrtlaunch_##kernel(uint32_t blocks, void*, Arguments... arguments) { \
    return ::sim::launchByName(#kernel, blocks, nullptr, arguments...);       \
  }
#define ACLRT_LAUNCH_KERNEL(kernel) aclrtlaunch_##kernel
