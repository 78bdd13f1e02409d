// The names with which a policy replaces Matmul's inner modules. Operators carry such policies for some of their tiling
// keys, so a source may hold one. A Matmul object that uses it stops its kernel.
#pragma once
#include <cstdint>
#include <type_traits>

namespace sim {
struct InnerModules {
  using Context = void;
  using CopyCubeInA = void;
  using CopyCubeInB = void;
  using CopyCubeInScaleA = void;
  using CopyCubeInScaleB = void;
  using CubeInBufferA = void;
  using CubeInBufferB = void;
  using CubeInBufferScaleA = void;
  using CubeInBufferScaleB = void;
  using CubeOutBuffer = void;
  using CopyCubeOut = void;
  using Scheduler = void;
  using BatchScheduler = void;
  using BiasScheduler = void;
};

template <typename... Modules>
constexpr bool allVoid = (std::is_void_v<Modules> && ...);
template <typename P>
constexpr bool keepsInnerModules =
    allVoid<typename P::Context, typename P::CopyCubeInA, typename P::CopyCubeInB, typename P::CopyCubeInScaleA,
            typename P::CopyCubeInScaleB, typename P::CubeInBufferA, typename P::CubeInBufferB,
            typename P::CubeInBufferScaleA, typename P::CubeInBufferScaleB, typename P::CubeOutBuffer,
            typename P::CopyCubeOut, typename P::Scheduler, typename P::BatchScheduler, typename P::BiasScheduler>;
}  // namespace sim

namespace AscendC {
enum class InputTypeTag : uint8_t { A, B, C, scaleA, scaleB };
template <typename Operand, typename Transposed>
struct MatmulInputAType;
template <typename Operand, typename Transposed>
struct MatmulInputBType;
}  // namespace AscendC

#define MATMUL_USE_MODULE(Module) static_assert(true)
#define MATMUL_USE_MODULE_ON(Module, ...) static_assert(true)
#define MATMUL_MODULE(Module) IMPL::simInnerModule
