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

// ACLRT_LAUNCH_KERNEL.
template <typename... Arguments>
uint32_t launchByName(const char* name, int64_t blocks, const Arguments&... arguments) {
  ask<void>("launch_kernel", name, blocks, arguments...);
  return 0;
}

template <typename... Parameters>
bool addKernel(const char* name, const char* parameters, void (*kernel)(Parameters...)) {
  ask<void>("add_kernel", name, parameters, function(kernel));
  return true;
}

// The first thing that a kernel does. The counts are those of __mix__, or both 0 if it does not say.
SIM_INLINE void enterKernel(const char* name, int cubes, int vectors) {
  ask<void>("enter_kernel", name, cubes, vectors);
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

#define ACLRT_LAUNCH_KERNEL(kernel) aclrtlaunch_##kernel
