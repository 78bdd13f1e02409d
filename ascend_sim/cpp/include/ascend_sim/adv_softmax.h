// The vector library's softmax calls. Data are of type D, and maxima and sums of type U.
#pragma once
#include "ascend_sim/adv_forms.h"

namespace AscendC {

// The vendor's softmax code has these for itself, and attention kernels borrow them.
constexpr uint32_t FLOAT_REPEAT_SIZE = 64, HALF_REPEAT_SIZE = 128, FLOAT_NUM_PER_BLK = 8, SCALAR_STACK_DEPTH = 8;
constexpr uint32_t SOFTMAX_SHAPE_NZ_BASIC_COUNT = 16;
constexpr int32_t HALF_FACTOR = 2;
constexpr uint8_t SOFTMAX_BASIC_TILE_NUM = 8;
struct LastAxisShapeND {
  uint32_t m, k;
};
struct ReduceLastND {
  uint32_t originalSrcM, originalSrcK, srcM, srcK, dstM, dstK;
};

enum class SoftmaxMode { SOFTMAX_NORMAL, SOFTMAX_OUTPUT_WITHOUT_BRC };
struct SoftmaxConfig {
  constexpr SoftmaxConfig(bool isCheckTiling, uint32_t oriSrcM = 0, uint32_t oriSrcK = 0, SoftmaxMode mode = {})
      : isCheckTiling(isCheckTiling), oriSrcM(oriSrcM), oriSrcK(oriSrcK), mode(mode) {}
  bool isCheckTiling;
  uint32_t oriSrcM, oriSrcK;
  SoftmaxMode mode;
};
inline constexpr SoftmaxConfig SOFTMAX_DEFAULT_CFG{true};

struct SoftMaxShapeInfo {
  uint32_t srcM = 0, srcK = 0, oriSrcM = 0, oriSrcK = 0;
  SIM_FIELDS(SoftMaxShapeInfo, srcM, srcK, oriSrcM, oriSrcK)
};
struct SoftMaxParams {
  uint32_t srcM = 0, srcK = 0, oriSrcM = 0, oriSrcK = 0, loopCnt = 1, splitMeanCnt = 8;
  float alpha = 0.9375;
  SIM_FIELDS(SoftMaxParams, srcM, srcK, oriSrcM, oriSrcK, loopCnt, splitMeanCnt, alpha)
};

// It has only the shape: the call works out its rounds from its scratch, as this helper does on the chip.
constexpr SoftMaxTiling SoftMaxFlashV2TilingFunc(const SoftMaxShapeInfo& shape, uint32_t, uint32_t, uint32_t,
                                                 bool = false, bool = false, bool = false, bool = false) {
  return {shape.srcM, shape.srcK, shape.srcM * shape.srcK};
}

}  // namespace AscendC

namespace sim {
// The shape that a call is given, or else the one that its source carries.
template <typename T>
AscendC::SoftMaxShapeInfo rowsOf(const AscendC::LocalTensor<T>& src, const AscendC::SoftMaxShapeInfo& given) {
  if (given.srcM || !src.simShape) return given;
  const AscendC::ShapeInfo& info = *src.simShape;
  AscendC::SoftMaxShapeInfo shape{1, 1, 1, 1};
  for (int axis = 0; axis < info.shapeDim; ++axis) shape.srcM *= shape.srcK, shape.srcK = info.shape[axis];
  for (int axis = 0; axis < info.originalShapeDim; ++axis) {
    shape.oriSrcM *= shape.oriSrcK, shape.oriSrcK = info.originalShape[axis];
  }
  return shape;
}
}  // namespace sim

namespace AscendC {

#define SIM_TILED , const SoftMaxTiling& tiling
#define SIM_SHAPED , const SoftMaxShapeInfo& shapeInfo = {}
#define SIM_SHAPE sim::named("shape_info", sim::rowsOf(src, shapeInfo))
#define SIM_CONFIG const SoftmaxConfig& config = SOFTMAX_DEFAULT_CFG
#define SIM_OPTIONS bool isReuseSource = false, bool isBasicBlock = false, bool isDataFormatNZ = false, SIM_CONFIG
#define SIM_RESULTS SIM_OF(D, dst), SIM_OF(U, sum), SIM_OF(U, max), SIM_OF(D, src)
#define SIM_EARLIER SIM_OF(D, expMax), SIM_OF(U, inSum), SIM_OF(U, inMax)
#define SIM_TYPES typename D, typename U
#define SIM_DENSE config.mode == SoftmaxMode::SOFTMAX_OUTPUT_WITHOUT_BRC

SIM_ADV(SoftMax, "softmax", (typename T = void, SIM_OPTIONS, SIM_TYPES), (SIM_RESULTS), (SIM_TILED SIM_SHAPED),
        (dst, sum, max, src, tiling, sharedTmpBuffer, isReuseSource, isBasicBlock, isDataFormatNZ, SIM_SHAPE))
SIM_ADV(SoftMax, "softmax", (SIM_REUSE, bool isBasicBlock = false, SIM_CONFIG), (SIM_DST_SRC(T)),
        (SIM_TILED SIM_SHAPED), (dst, nullptr, nullptr, src, tiling, sharedTmpBuffer, SIM_SHAPE))
SIM_ADV(SimpleSoftMax, "simple_softmax", (typename T = void, SIM_OPTIONS, SIM_TYPES), (SIM_RESULTS),
        (SIM_TILED SIM_SHAPED), (dst, sum, max, src, tiling, sharedTmpBuffer, isDataFormatNZ, SIM_SHAPE))
SIM_ADV(LogSoftMax, "log_softmax",
        (typename T = void, bool isReuseSource = false, bool isDataFormatNZ = false, SIM_TYPES), (SIM_RESULTS),
        (SIM_TILED SIM_SHAPED), (dst, sum, max, src, tiling, sharedTmpBuffer, isDataFormatNZ, SIM_SHAPE))

SIM_ADV(SoftmaxFlash, "softmax_flash", (typename T = void, SIM_OPTIONS, SIM_TYPES), (SIM_RESULTS, SIM_EARLIER),
        (SIM_TILED, bool isUpdate = false SIM_SHAPED),
        (dst, sum, max, src, expMax, inSum, inMax, tiling, sharedTmpBuffer, isUpdate, SIM_SHAPE))
SIM_ADV(SoftmaxFlashV2, "softmax_flash_v2", (typename T = void, bool isUpdate = false, SIM_OPTIONS, SIM_TYPES),
        (SIM_RESULTS, SIM_EARLIER), (SIM_TILED SIM_SHAPED),
        (dst, sum, max, src, expMax, inSum, inMax, tiling, sharedTmpBuffer, isUpdate, isDataFormatNZ,
         sim::rowsOf(src, shapeInfo), SIM_DENSE))
SIM_ADV(SoftmaxFlashV2, "softmax_flash_v2", (typename D, bool isUpdate = false, SIM_OPTIONS, typename U),
        (SIM_OF(D, dst), SIM_OF(U, reduceMax), SIM_OF(U, sum), SIM_OF(U, max), SIM_OF(D, src), SIM_EARLIER),
        (SIM_TILED SIM_SHAPED),
        (dst, sum, max, src, expMax, inSum, inMax, tiling, sharedTmpBuffer, isUpdate, isDataFormatNZ,
         sim::rowsOf(src, shapeInfo), SIM_DENSE, reduceMax))
SIM_ADV(SoftmaxFlashV3, "softmax_flash_v3", (SIM_TYPES, bool isUpdate = false, SIM_OPTIONS),
        (SIM_OF(D, dst), SIM_OF(U, mean), SIM_OF(U, sum), SIM_OF(U, max), SIM_OF(D, src), SIM_OF(D, expMax),
         SIM_OF(U, inMean), SIM_OF(U, inSum), SIM_OF(U, inMax)),
        (SIM_TILED, const SoftMaxParams& params),
        (dst, mean, sum, max, src, expMax, inMean, inSum, inMax, tiling, params, sharedTmpBuffer, isUpdate))

SIM_ADV(SoftmaxGrad, "softmax_grad", (SIM_REUSE, bool isDataFormatNZ = false),
        (SIM_OF(T, dst), SIM_OF(T, grad), SIM_OF(T, src)), (SIM_TILED, bool isFront = false SIM_SHAPED),
        (dst, grad, src, tiling, sharedTmpBuffer, isFront, isDataFormatNZ, SIM_SHAPE))
SIM_ADV(SoftmaxGradFront, "softmax_grad_front", (typename T, bool isBasicBlock = false, bool isDataFormatNZ = false),
        (SIM_OF(T, dst), SIM_OF(T, grad), SIM_OF(T, src)), (SIM_TILED SIM_SHAPED),
        (dst, grad, src, tiling, sharedTmpBuffer, isDataFormatNZ, SIM_SHAPE))

template <SIM_TYPES, bool isDataFormatNZ = false, uint8_t stepSizeMode = 0>
bool AdjustSoftMaxRes(SIM_OF(D, softMaxRes), SIM_OF(U, max), uint32_t from, PrimT<D> to,
                      const SoftMaxShapeInfo& shape) {
  return sim::ask<bool>("adv_adjust_softmax_res", softMaxRes, max, from, to, shape, isDataFormatNZ, stepSizeMode);
}

#undef SIM_TILED
#undef SIM_SHAPED
#undef SIM_SHAPE
#undef SIM_CONFIG
#undef SIM_OPTIONS
#undef SIM_RESULTS
#undef SIM_EARLIER
#undef SIM_TYPES
#undef SIM_DENSE

}  // namespace AscendC
