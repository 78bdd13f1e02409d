// What the vector library's kernels and its host helpers share: tilings, patterns and choices of algorithm.
// It leaves out the tensors, whose Shape and TPosition would clash with the host's under `using namespace`.
#pragma once
#include "ascend_sim/constants.h"
#include "register/tilingdata_base.h"

namespace AscendC::tiling {

// Each has the vendor's fields in the vendor's order. Python is given, and fills, those that follow SIM_FIELDS.
// clang-format off
#define U(name) SIM_TILING_FIELD(uint32_t, name)
#define F(name) SIM_TILING_FIELD(float, name)
#define SIM_ROUNDS \
  U(tmpBufSize) U(oneTmpSize) U(firstTmpStartPos) U(secondTmpStartPos) U(thirdTmpStartPos) U(loopRound)
#define SIM_TAILS \
  U(inputRoundSize) U(inputTailSize) U(inputTailPos) U(meanVarRoundSize) U(meanVarTailSize) U(meanVarTailPos)
#define SIM_STATISTICS \
  U(inputXSize) U(meanVarSize) U(numberOfTmpBuf) U(meanTmpPos) U(meanTmpSize) U(varianceTmpPos) U(varianceTmpSize)
#define SIM_ROWS U(bLength) U(sLength) U(hLength) U(originalHLength)

struct alignas(8) SoftMaxTiling {
  SIM_TILING_METHODS
  U(srcM) U(srcK) U(srcSize) U(outMaxM) U(outMaxK) U(outMaxSize) U(splitM) U(splitK) U(splitSize) U(reduceM)
  U(reduceK) U(reduceSize) U(rangeM) U(tailM) U(tailSplitSize) U(tailReduceSize)
  SIM_FIELDS(SoftMaxTiling, srcM, srcK, srcSize, outMaxM, outMaxK, outMaxSize, splitM, splitK, splitSize, reduceM,
             reduceK, reduceSize, rangeM, tailM, tailSplitSize, tailReduceSize)
};
using LogSoftMaxTiling = SoftMaxTiling;

struct alignas(8) RmsNormTiling {
  SIM_TILING_METHODS
  SIM_ROWS F(reciprocalOfHLength) U(mainBshLength) U(mainBsLength) U(mainBsLengthAlign) U(loopRound) U(inputTailPos)
  U(tailBshLength) U(tailBsLength)
  SIM_FIELDS(RmsNormTiling, bLength, sLength, hLength, originalHLength, reciprocalOfHLength, mainBshLength,
             mainBsLength, mainBsLengthAlign, loopRound, inputTailPos, tailBshLength, tailBsLength)
};

struct alignas(8) LayerNormTiling {
  SIM_TILING_METHODS
  SIM_ROWS SIM_STATISTICS SIM_ROUNDS SIM_TAILS U(bshCurLength) U(bsCurLength) F(lastDimValueBack)
  SIM_FIELDS(LayerNormTiling, bLength, sLength, hLength, originalHLength, bsCurLength)
};
using DeepNormTiling = LayerNormTiling;

struct alignas(8) LayerNormSeparateTiling {
  SIM_TILING_METHODS
  U(aLength) U(rLength) U(halfAddRepeatTimes) U(rHeadLength) F(k2Rec) F(k2RRec) U(inputXSize) U(meanVarSize)
  U(numberOfTmpBuf) U(varianceTmpPos) U(varianceTmpSize) SIM_ROUNDS SIM_TAILS U(arCurLength) U(aCurLength)
  F(rValueBack)
};

struct alignas(8) LayerNormGradTiling {
  SIM_TILING_METHODS
  U(stackBufferSize) SIM_ROWS U(oneCalSize) U(nohCalSize) U(loopNum) U(tailSize) U(nohTailSize) U(tmpTensorBSHPos)
  U(tmpTensorBSHSize) U(pdVarTensorPos) U(pdVarTensorSize) U(pdMeanTensorPos) U(pdMeanTensorSize) U(x1TensorPos)
  U(x1TensorSize) U(x2TensorPos) U(x2TensorSize) U(x3TensorPos) U(x3TensorSize) U(tmpTensorPos) U(tmpTensorSize)
  U(tmpTensor1Pos) U(tmpTensor1Size) U(tmpTensor2Pos) U(tmpTensor2Size) U(lastDimValueBack) U(lastDimValueBackMulTwo)
  SIM_FIELDS(LayerNormTiling, bLength, sLength, hLength, originalHLength)
};

struct alignas(8) LayerNormGradBetaTiling {
  SIM_TILING_METHODS
  U(stackBufferSize) SIM_ROWS U(bshLength) U(bsLength) U(oneCalSize) U(numberOfTmpBuf) U(loopRound) U(inputTailSize)
  U(inputTailPos) U(bsTailSize) U(bshCurLength) U(bsCurLength) U(gammaTempTensorPos) U(betaTempTensorPos)
  U(inputDyTmpTensorPos) U(resForGammaTmpTensorPos) U(reserved)
  SIM_FIELDS(LayerNormTiling, bLength, sLength, hLength, originalHLength)
};

struct alignas(8) GroupNormTiling {
  SIM_TILING_METHODS
  U(n) U(c) U(hw) U(g) U(d) U(hwAlignSize) U(dhwAlignSize) SIM_STATISTICS SIM_ROUNDS SIM_TAILS U(bshCurLength)
  U(bsCurLength) F(factor) SIM_TILING_FIELD(bool, smallShape)
  SIM_FIELDS(GroupNormTiling, n, c, hw, g, hwAlignSize, bsCurLength)
};

struct alignas(8) BatchNormTiling {
  SIM_TILING_METHODS
  U(originalBLength) U(meanVarSize) U(meanTmpPos) U(varianceTmpPos) SIM_ROUNDS U(inputTailSize) U(inputTailPos)
  U(meanVarTailSize) U(meanVarTailPos) U(bshCurLength) U(shCurLength) F(firstDimValueBack) U(castHalfRepStride)
  U(shCurLengthBlockNum) U(castHalfOutRepStride)
  SIM_FIELDS(BatchNormTiling, originalBLength, meanVarSize, shCurLength)
};

struct alignas(8) PadTiling {
  SIM_TILING_METHODS
  U(srcHeight) U(srcWidth) U(srcOriWidth)
  uint32_t unused[23] = {};
  SIM_FIELDS(PadTiling, srcHeight, srcWidth, srcOriWidth)
};

struct alignas(8) UnPadTiling {
  SIM_TILING_METHODS
  U(srcHeight) U(srcWidth)
  uint32_t unused[6] = {};
  SIM_FIELDS(PadTiling, srcHeight, srcWidth)
};

struct alignas(8) ConfusionTransposeTiling {
  SIM_TILING_METHODS
  U(param0) U(param1) U(param2) U(param3) U(param4) U(param5) U(param6) U(param7)
  uint32_t unused[10] = {};
  SIM_FIELDS(ConfusionTransposeTiling, param0, param1, param2, param3, param4, param5, param6, param7)
};

struct alignas(8) TopkTiling {
  SIM_TILING_METHODS
  SIM_TILING_FIELD(int32_t, tmpLocalSize) SIM_TILING_FIELD(int32_t, allDataSize)
  uint32_t unused[26] = {};
};

#undef U
#undef F
#undef SIM_ROUNDS
#undef SIM_TAILS
#undef SIM_STATISTICS
#undef SIM_ROWS
// clang-format on

}  // namespace AscendC::tiling

#define SIM_ADV_TILINGS                                                                                               \
  using AscendC::tiling::BatchNormTiling, AscendC::tiling::ConfusionTransposeTiling, AscendC::tiling::DeepNormTiling, \
      AscendC::tiling::GroupNormTiling, AscendC::tiling::LayerNormGradBetaTiling,                                     \
      AscendC::tiling::LayerNormGradTiling, AscendC::tiling::LayerNormSeparateTiling,                                 \
      AscendC::tiling::LayerNormTiling, AscendC::tiling::LogSoftMaxTiling, AscendC::tiling::PadTiling,                \
      AscendC::tiling::RmsNormTiling, AscendC::tiling::SoftMaxTiling, AscendC::tiling::TopkTiling,                    \
      AscendC::tiling::UnPadTiling;
SIM_ADV_TILINGS
namespace optiling {
SIM_ADV_TILINGS
}
#undef SIM_ADV_TILINGS

namespace AscendC {

SIM_ENUM(ReducePattern, uint32_t, AR, RA, R, ARA, ARAR, ARARA, ARARAR, ARARARA, ARARARAR, ARARARARA, RAR, RARA, RARAR,
         RARARA, RARARAR, RARARARA)

enum class TopKMode { TOPK_NORMAL, TOPK_NSMALL };
enum class TopKAlgo { RADIX_SELECT, MERGE_SORT };
enum class TopKOrder { UNSET, LARGEST, SMALLEST };
struct TopKConfig {
  TopKAlgo algo = TopKAlgo::MERGE_SORT;
  TopKOrder order = TopKOrder::UNSET;
  bool sorted = true;
};
inline constexpr TopKConfig defaultTopKConfig;

enum class SortType { RADIX_SORT, MERGE_SORT };
struct SortConfig {
  SortType type = SortType::RADIX_SORT;
  bool isDescend = false, hasSrcIndex = false, hasDstIndex = false;
};
inline constexpr SortConfig DEFAULT_SORT_CONFIG;

struct TransDataConfig {
  DataFormat srcFormat, dstFormat;
};

// The 950 offers several algorithms for these. The steps here are the same whichever is chosen.
#define SIM_ALGORITHMS(Name, usual, ...) \
  enum class Name##Algo{__VA_ARGS__};    \
  struct Name##Config {                  \
    Name##Algo algo{};                   \
    uint32_t iterationNum = 11;          \
  };                                     \
  inline constexpr Name##Config usual;
SIM_ALGORITHMS(Sin, defaultSinConfig, POLYNOMIAL_APPROXIMATION, RADIAN_REDUCTION)
SIM_ALGORITHMS(Cos, defaultCosConfig, POLYNOMIAL_APPROXIMATION, RADIAN_REDUCTION)
SIM_ALGORITHMS(Atan, defaultAtanConfig, TAYLOR_EXPANSION, POLYNOMIAL_APPROXIMATION)
SIM_ALGORITHMS(Erf, defaultErfConfig, PADE_APPROXIMATION, SUBSECTION_POLYNOMIAL_APPROXIMATION)
SIM_ALGORITHMS(Tanh, DEFAULT_TANH_CONFIG, INTRINSIC, SUBSECTION_COMPENSATION)
SIM_ALGORITHMS(Power, defaultPowerConfig, INTRINSIC, DOUBLE_FLOAT_TECH)
SIM_ALGORITHMS(Fmod, DEFAULT_FMOD_CONFIG, NORMAL, ITERATION_COMPENSATION)
#undef SIM_ALGORITHMS
constexpr uint32_t FMOD_ITERATION_NUM_MAX = 11;

}  // namespace AscendC
