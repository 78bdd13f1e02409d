// What a Matmul object is declared with. These are template arguments, so the compiler has to work them out.
#pragma once
#include <array>
#include <tuple>

#include "ascend_sim/cube_tiling.h"
#include "ascend_sim/tensors.h"

SIM_ENUM(CubeFormat, int, ND = 0, NZ, ZN, ZZ, NN, ND_ALIGN, SCALAR, VECTOR, ROW_MAJOR = ND, COLUMN_MAJOR = 8)
SIM_ENUM(LayoutMode, int, NONE = 0, BSNGD, SBNGD, BNGS1S2, NORMAL)
SIM_ENUM(BatchMode, int, NONE = 0, BATCH_LESS_THAN_L1, BATCH_LARGE_THAN_L1, SINGLE_LARGE_THAN_L1)
SIM_PLAIN_ENUM(BatchOutMode, int, SINGLE_BATCH = 0, MULTI_BATCH, DYNAMIC)
SIM_ENUM(IterateOrder, int, ORDER_M = 0, ORDER_N, UNDEF)
SIM_ENUM(ScheduleType, int, INNER_PRODUCT = 0, OUTER_PRODUCT)
enum class MatmulConfigMode { CONFIG_NORM, CONFIG_MDL, CONFIG_SPECIALMDL, CONFIG_IBSHARE };
enum IterateMode : uint8_t {
  ITERATE_MODE_NORMAL = 1,
  ITERATE_MODE_ALL = 2,
  ITERATE_MODE_BATCH = 4,
  ITERATE_MODE_N_BATCH = 8,
  ITERATE_MODE_DEFAULT = 255,
};

constexpr uint32_t SHARED_CO1_BUFFER_SIZE = 64 * 1024;

struct MatmulConfig {
  bool doNorm{}, doBasicBlock{}, doMultiDataLoad{};
  uint32_t basicM{}, basicN{}, basicK{};
  bool intrinsicsCheck{}, isNBatch{}, enVecND2NZ{}, doSpecialBasicBlock{};
  uint32_t doMTE2Preload{}, singleCoreM{}, singleCoreN{}, singleCoreK{}, stepM{}, stepN{}, baseMN{}, singleCoreMN{};
  bool enUnitFlag = true, isPerTensor{}, hasAntiQuantOffset{}, doIBShareNorm{}, doSpecialMDL{}, enableInit = true;
  BatchMode batchMode{};
  bool enableEnd = true, enableGetTensorC = true, enableSetOrgShape = true, enableSetBias = true, enableSetTail = true;
  bool enableQuantVector = true, enableSetDefineData = true;
  uint8_t iterateMode = ITERATE_MODE_DEFAULT;
  bool enableReuse = true, enableUBReuse{}, enableL1CacheUB{}, intraBlockPartSum{};
  IterateOrder iterateOrder = IterateOrder::UNDEF;
  ScheduleType scheduleType{};
  bool enableDoubleCache{}, isBiasBatch = true, enableStaticPadZeros{}, isPartialOutput{}, enableMixDualMaster{};
  bool isA2B2Shared{}, isEnableChannelSplit{}, enableKdimReorderLoad{}, isCO1Shared{};
  uint32_t sharedCO1BufferSize = SHARED_CO1_BUFFER_SIZE;
  BatchOutMode bmmOutMode = SINGLE_BATCH;
  bool enableL1BankConflictOptimise{}, enableRelu{};
  // Those that change a run. The others only trim the compiled code.
  SIM_FIELDS(MatmulConfig, doNorm, doBasicBlock, doMultiDataLoad, basicM, basicN, basicK, intrinsicsCheck,
             doSpecialBasicBlock, doMTE2Preload, singleCoreM, singleCoreN, singleCoreK, enUnitFlag, doIBShareNorm,
             doSpecialMDL, batchMode, enableSetBias, intraBlockPartSum, iterateOrder, scheduleType, isBiasBatch,
             isPartialOutput, enableMixDualMaster, isEnableChannelSplit, enableKdimReorderLoad, enableRelu)
};

constexpr MatmulConfig GetNormalConfig(bool intrinsicsLimit = false, bool batchLoop = false, bool isVecND2NZ = false,
                                       BatchMode bmmMode = BatchMode::BATCH_LESS_THAN_L1, bool isMsgReuse = true,
                                       IterateOrder iterateOrder = IterateOrder::UNDEF,
                                       ScheduleType scheduleType = ScheduleType::INNER_PRODUCT, bool enUnitFlag = true,
                                       bool enableMixDualMaster = false, BatchOutMode bmmOutMode = SINGLE_BATCH) {
  MatmulConfig c;
  c.doNorm = c.enableUBReuse = true, c.intrinsicsCheck = intrinsicsLimit, c.isNBatch = batchLoop;
  c.enVecND2NZ = isVecND2NZ, c.batchMode = bmmMode, c.enableReuse = isMsgReuse, c.iterateOrder = iterateOrder;
  c.scheduleType = scheduleType, c.enUnitFlag = enUnitFlag, c.enableMixDualMaster = enableMixDualMaster;
  c.bmmOutMode = bmmOutMode;
  return c;
}

constexpr MatmulConfig GetMDLConfig(bool intrinsicsLimit = false, bool batchLoop = false, uint32_t doMTE2Preload = 0,
                                    bool isVecND2NZ = false, bool isPerTensor = false, bool hasAntiQuantOffset = false,
                                    bool enUnitFlag = false, bool isMsgReuse = true, bool enableUBReuse = true,
                                    bool enableL1CacheUB = false, bool enableMixDualMaster = false,
                                    bool enableKdimReorderLoad = false, bool enableL1BankConflictOptimise = false) {
  MatmulConfig c = GetNormalConfig(intrinsicsLimit, batchLoop, isVecND2NZ, BatchMode::NONE, isMsgReuse);
  c.doNorm = false, c.doMultiDataLoad = true, c.doMTE2Preload = doMTE2Preload, c.isPerTensor = isPerTensor;
  c.hasAntiQuantOffset = hasAntiQuantOffset, c.enUnitFlag = enUnitFlag, c.enableUBReuse = enableUBReuse;
  c.enableL1CacheUB = enableL1CacheUB, c.enableMixDualMaster = enableMixDualMaster;
  c.enableKdimReorderLoad = enableKdimReorderLoad, c.enableL1BankConflictOptimise = enableL1BankConflictOptimise;
  return c;
}

constexpr MatmulConfig GetSpecialMDLConfig(bool intrinsicsLimit = false, bool batchLoop = false,
                                           uint32_t doMTE2Preload = 0, bool isVecND2NZ = false,
                                           bool isPerTensor = false, bool hasAntiQuantOffset = false) {
  MatmulConfig c = GetMDLConfig(intrinsicsLimit, batchLoop, doMTE2Preload, isVecND2NZ, isPerTensor, hasAntiQuantOffset);
  c.doMultiDataLoad = false, c.doSpecialMDL = true;
  return c;
}

constexpr MatmulConfig GetBasicConfig(uint32_t basicM, uint32_t basicN, uint32_t basicK, bool intrinsicsLimit = false,
                                      bool batchLoop = false, BatchMode bmmMode = BatchMode::BATCH_LESS_THAN_L1) {
  MatmulConfig c = GetNormalConfig(intrinsicsLimit, batchLoop, false, bmmMode);
  c.doNorm = c.enUnitFlag = false, c.doBasicBlock = true, c.basicM = basicM, c.basicN = basicN, c.basicK = basicK;
  return c;
}

constexpr MatmulConfig GetSpecialBasicConfig(uint32_t basicM, uint32_t basicN, uint32_t basicK, uint32_t singleCoreM,
                                             uint32_t singleCoreN, uint32_t singleCoreK, uint32_t stepM, uint32_t stepN,
                                             bool intrinsicsLimit = false, bool batchLoop = false,
                                             BatchMode bmmMode = BatchMode::BATCH_LESS_THAN_L1) {
  MatmulConfig c = GetBasicConfig(basicM, basicN, basicK, intrinsicsLimit, batchLoop, bmmMode);
  c.doBasicBlock = false, c.doSpecialBasicBlock = true, c.stepM = stepM, c.stepN = stepN;
  c.singleCoreM = singleCoreM, c.singleCoreN = singleCoreN, c.singleCoreK = singleCoreK;
  c.baseMN = basicM * basicN, c.singleCoreMN = singleCoreM * singleCoreN;
  return c;
}

constexpr MatmulConfig GetIBShareNormConfig(bool intrinsicsLimit = false, bool batchLoop = false,
                                            bool isVecND2NZ = false, BatchMode bmmMode = BatchMode::BATCH_LESS_THAN_L1,
                                            bool isDoubleCache = false, bool enUnitFlag = true) {
  MatmulConfig c = GetNormalConfig(intrinsicsLimit, batchLoop, isVecND2NZ, bmmMode);
  c.doNorm = false, c.doIBShareNorm = true, c.enableDoubleCache = isDoubleCache, c.enUnitFlag = enUnitFlag;
  return c;
}

inline constexpr MatmulConfig CFG_NORM = GetNormalConfig(), CFG_MDL = GetMDLConfig();
inline constexpr MatmulConfig MM_CFG_BB = GetBasicConfig(128, 128, 128), CFG_IBSHARE_NORM = GetIBShareNormConfig();

// Parts of a MatmulConfig, under its own names. `FIELDS(X)` is `X(name, default) X(name, default) ...`.
#define SIM_PART_FIELD(name, value) decltype(MatmulConfig::name) name{value};
#define SIM_PART_COPY(name, value) config.name = name;
#define SIM_CONFIG_PART(Name, FIELDS)                                             \
  struct Name {                                                                   \
    FIELDS(SIM_PART_FIELD)                                                        \
    constexpr void simApply(MatmulConfig& config) const { FIELDS(SIM_PART_COPY) } \
  };
// clang-format off
#define SIM_SHAPE_PART(X) X(singleCoreM, ) X(singleCoreN, ) X(singleCoreK, ) X(basicM, ) X(basicN, ) X(basicK, )
#define SIM_QUANT_PART(X) X(isPerTensor, ) X(hasAntiQuantOffset, )
#define SIM_BATCH_PART(X) X(isNBatch, ) X(batchMode, ) X(isBiasBatch, true) X(bmmOutMode, )
#define SIM_BIAS_PART(X) X(enableSetBias, true)
#define SIM_FUNC_PART(X)                                                                                     \
  X(intrinsicsCheck, ) X(enVecND2NZ, ) X(enableDoubleCache, ) X(enableL1CacheUB, ) X(doMTE2Preload, )        \
  X(iterateOrder, ) X(scheduleType, ) X(enableReuse, true) X(enableUBReuse, ) X(isPartialOutput, )           \
  X(isA2B2Shared, ) X(isEnableChannelSplit, ) X(enableKdimReorderLoad, ) X(enableL1BankConflictOptimise, )   \
  X(enableRelu, )
// clang-format on
SIM_CONFIG_PART(MatmulShapeParams, SIM_SHAPE_PART)
SIM_CONFIG_PART(MatmulQuantParams, SIM_QUANT_PART)
SIM_CONFIG_PART(MatmulBatchParams, SIM_BATCH_PART)
SIM_CONFIG_PART(MatmulBiasParams, SIM_BIAS_PART)
SIM_CONFIG_PART(MatmulFuncParams, SIM_FUNC_PART)

template <MatmulConfigMode configMode, typename... Parts>
constexpr MatmulConfig GetMMConfig(const Parts&... parts) {
  MatmulConfig templates[] = {CFG_NORM, CFG_MDL, GetSpecialMDLConfig(), CFG_IBSHARE_NORM};
  (parts.simApply(templates[int(configMode)]), ...);
  return templates[int(configMode)];
}

// A field at -1 is open: Python works it out, or takes it from the tiling that the object is given.
#define SIM_OPEN_FIELD(Type, name) Type name = -1;
struct MatmulApiStaticTiling {
  SIM_CUBE_TILING(SIM_OPEN_FIELD)
  MatmulConfig cfg = CFG_NORM;
  int32_t simL1Bytes = AscendC::TOTAL_L1_SIZE;
  SIM_TILING_FIELDS(MatmulApiStaticTiling SIM_CUBE_TILING(SIM_COMMA_NAME), cfg)
};

struct MatrixOffset {
  int32_t offset, row, col, height, width;
};

#include "ascend_sim/matmul_modules.h"

namespace AscendC {

constexpr MatmulConfig ToMatmulConfig(const MatmulConfig& config) { return config; }
constexpr MatmulConfig ToMatmulConfig(const MatmulApiStaticTiling& tiling) { return tiling.cfg; }

template <class A_TYPE, class B_TYPE, class C_TYPE, class BIAS_TYPE>
constexpr MatmulApiStaticTiling GetMatmulApiTiling(const MatmulConfig& c, int32_t l1Size = TOTAL_L1_SIZE) {
  MatmulApiStaticTiling t;
  t.cfg = c, t.simL1Bytes = l1Size;
  if (c.basicM && c.basicN && c.basicK) t.baseM = c.basicM, t.baseN = c.basicN, t.baseK = c.basicK;
  if (c.singleCoreM && c.singleCoreN && c.singleCoreK) {
    t.M = t.singleCoreM = c.singleCoreM, t.N = t.singleCoreN = c.singleCoreN;
    t.Ka = t.Kb = t.singleCoreK = c.singleCoreK;
  }
  return t;
}

// The shapes are tuples of Std::Int: M, N, K and, if B's differs, its K.
template <class A_TYPE, class B_TYPE, class C_TYPE, class BIAS_TYPE, class SingleShape, class L1Shape, class BaseShape>
constexpr MatmulApiStaticTiling GetMatmulApiTiling(MatmulConfig c, int32_t l1Size = TOTAL_L1_SIZE) {
  constexpr auto sizes = [](auto... size) { return std::array<uint32_t, sizeof...(size)>{uint32_t(size)...}; };
  constexpr auto single = std::apply(sizes, SingleShape());
  constexpr auto l1 = std::apply(sizes, L1Shape());
  constexpr auto base = std::apply(sizes, BaseShape());
  if (!(l1[0] && l1[1] && l1[2] && l1.back())) return GetMatmulApiTiling<A_TYPE, B_TYPE, C_TYPE, BIAS_TYPE>(c, l1Size);
  MatmulShapeParams{single[0], single[1], single[2], base[0], base[1], base[2]}.simApply(c);
  MatmulApiStaticTiling t = GetMatmulApiTiling<A_TYPE, B_TYPE, C_TYPE, BIAS_TYPE>(c, l1Size);
  t.Kb = single.back(), t.iterateOrder = 0, t.stepM = Ceil(l1[0], base[0]), t.stepN = Ceil(l1[1], base[1]);
  t.stepKa = Ceil(l1[2], base[2]), t.stepKb = Ceil(l1.back(), base[2]);
  t.depthA1 = 2 * t.stepM * t.stepKa, t.depthB1 = 2 * t.stepN * t.stepKb;
  return t;
}

template <TPosition POSITION, CubeFormat FORMAT, typename TYPE, bool ISTRANS = false,
          LayoutMode LAYOUT = LayoutMode::NONE, bool IBSHARE = false, TPosition SRCPOS = TPosition::GM>
struct MatmulType {
  using T = TYPE;
  static constexpr TPosition pos = POSITION, srcPos = SRCPOS, scalePosition = TPosition::GM;
  static constexpr CubeFormat format = FORMAT, scaleFormat = CubeFormat::ND;
  static constexpr LayoutMode layout = LAYOUT;
  static constexpr bool isTrans = ISTRANS, ibShare = IBSHARE, simSparse = false, simScaled = false;
};

template <TPosition POSITION, TPosition INDEX_POSITION, CubeFormat FORMAT, typename TYPE, bool ISTRANS = false,
          LayoutMode LAYOUT = LayoutMode::NONE, bool IBSHARE = false>
struct SparseMatmulType : MatmulType<POSITION, FORMAT, TYPE, ISTRANS, LAYOUT, IBSHARE> {
  static constexpr TPosition indexPosition = INDEX_POSITION;
  static constexpr bool simSparse = true;
};

template <TPosition POSITION, TPosition SCALE_POSITION, CubeFormat FORMAT, typename TYPE, bool ISTRANS = false,
          TPosition SRCPOS = TPosition::GM, CubeFormat SCALE_FORMAT = FORMAT, bool SCALE_ISTRANS = ISTRANS,
          TPosition SCALE_SRCPOS = SRCPOS>
struct MatmulTypeWithScale : MatmulType<POSITION, FORMAT, TYPE, ISTRANS, LayoutMode::NONE, false, SRCPOS> {
  static constexpr TPosition scalePosition = SCALE_POSITION, srcScalePos = SCALE_SRCPOS;
  static constexpr CubeFormat scaleFormat = SCALE_FORMAT;
  static constexpr bool isScaleTrans = SCALE_ISTRANS, simScaled = true;
};

template <class A_TYPE, class B_TYPE, class C_TYPE, class BIAS_TYPE, const auto& MM_CFG>
struct MatmulApiConfig {
  using AType = A_TYPE;
  using BType = B_TYPE;
  using CType = C_TYPE;
  using BiasType = BIAS_TYPE;
  static constexpr MatmulConfig Config = ToMatmulConfig(MM_CFG);
};

namespace Impl {
constexpr int32_t L1_SIZE = TOTAL_L1_SIZE, QUEUE_DEPTH = 1;
}

#define SIM_POLICY(Name)                            \
  template <const auto& MM_CFG, typename...>        \
  struct Name : ::sim::InnerModules {               \
    static constexpr const char* simPolicy = #Name; \
  };
namespace Impl::Detail {
SIM_POLICY(MatmulPolicy)
SIM_POLICY(MatmulWithScalePolicy)
SIM_POLICY(NBuffer33MatmulPolicy)
SIM_POLICY(TrianUpperMatmulPolicy)
SIM_POLICY(TrianLowerMatmulPolicy)
SIM_POLICY(SplitMMatmulPolicy)
SIM_POLICY(SplitNMatmulPolicy)
}  // namespace Impl::Detail

}  // namespace AscendC

#define MATMUL_POLICY_TEMPLATE_OF(NAME) template <const auto&, typename...> class NAME
#define MATMUL_POLICY_DEFAULT_OF(DEFAULT) MATMUL_POLICY_TEMPLATE_OF(MATMUL_POLICY) = AscendC::Impl::Detail::DEFAULT

namespace matmul = AscendC;
