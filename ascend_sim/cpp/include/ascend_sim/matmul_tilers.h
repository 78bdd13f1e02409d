// The host's Matmul tilers.
#pragma once
#include "ascend_sim/cube_tiling.h"
#include "tiling/platform/platform_ascendc.h"

namespace matmul_tiling {

SIM_ENUM(DataType, int32_t, DT_FLOAT = 0, DT_FLOAT16, DT_INT8, DT_INT32, DT_UINT8, DT_INT16 = 6, DT_UINT16, DT_UINT32,
         DT_INT64, DT_UINT64, DT_DOUBLE, DT_BOOL, DT_BF16 = 27, DT_UNDEFINED, DT_INT4, DT_BFLOAT16 = 33, DT_HIFLOAT8,
         DT_FLOAT8_E4M3FN, DT_FLOAT8_E5M2, DT_FLOAT4_E2M1, DT_FLOAT8_E8M0, DT_FLOAT4_E1M2, DT_MAX)
SIM_ENUM(TPosition, int32_t, GM, A1, A2, B1, B2, C1, C2, CO1, CO2, VECIN, VECOUT, VECCALC, LCM = VECCALC, SPM,
         SHM = SPM, TSCM, MAX)
SIM_ENUM(CubeFormat, int32_t, ND = 0, NZ, ZN, ZZ, NN, ND_ALIGN, SCALAR, VECTOR, ROW_MAJOR = ND, COLUMN_MAJOR = 8)
SIM_ENUM(MatrixTraverse, int32_t, NOSET, FIRSTM, FIRSTN)
SIM_ENUM(MatrixMadType, int32_t, NORMAL, HF32, MXMODE)
SIM_ENUM(DequantType, int32_t, SCALAR, TENSOR)
SIM_ENUM(ScheduleType, int32_t, INNER_PRODUCT, OUTER_PRODUCT, N_BUFFER_33)

constexpr int32_t UINT8_BYTES = 1, INT8_BYTES = 1, FP16_BYTES = 2, FP32_BYTES = 4;
constexpr int32_t C0_SIZE = 16, C0_BYTE_SIZE = 32, BITS_PER_BYTE = 8;

struct SysTilingTempBufSize {
  int32_t ubSize = 0, l1Size = 0, l0cSize = 0;
  SIM_FIELDS(SysTilingTempBufSize, ubSize, l1Size, l0cSize)
};

struct PlatformInfo {
  platform_ascendc::SocVersion socVersion;
  uint64_t l1Size = 0, l0CSize = 0, ubSize = 0, l0ASize = 0, l0BSize = 0;
};

struct MatmulConfigParams {
  MatmulConfigParams(int32_t mmConfigType = 1, bool enableL1CacheUB = false,
                     ScheduleType scheduleType = ScheduleType::INNER_PRODUCT,
                     MatrixTraverse traverse = MatrixTraverse::NOSET, bool enVecND2NZ = false)
      : mmConfigType(mmConfigType),
        enableL1CacheUB(enableL1CacheUB),
        scheduleType(scheduleType),
        traverse(traverse),
        enVecND2NZ(enVecND2NZ) {}
  int32_t mmConfigType;
  bool enableL1CacheUB;
  ScheduleType scheduleType;
  MatrixTraverse traverse;
  bool enVecND2NZ;
  SIM_FIELDS(MatmulConfigParams, mmConfigType, enableL1CacheUB, scheduleType, traverse, enVecND2NZ)
};

#define SIM_ASK(name, ...) sim::ask<int32_t>("." #name, tiler, ##__VA_ARGS__)

class MatmulApiTilingBase {
 public:
  int32_t SetAType(TPosition pos, CubeFormat type, DataType dataType, bool isTrans = false) {
    return SIM_ASK(set_a_type, pos, type, dataType, isTrans);
  }
  int32_t SetBType(TPosition pos, CubeFormat type, DataType dataType, bool isTrans = false) {
    return SIM_ASK(set_b_type, pos, type, dataType, isTrans);
  }
  int32_t SetCType(TPosition pos, CubeFormat type, DataType dataType) {
    return SIM_ASK(set_c_type, pos, type, dataType);
  }
  int32_t SetBiasType(TPosition pos, CubeFormat type, DataType dataType) {
    return SIM_ASK(set_bias_type, pos, type, dataType);
  }
  int32_t SetScaleAType(TPosition pos, CubeFormat type, bool isTrans = false) {
    return SIM_ASK(set_scale_a_type, pos, type, isTrans);
  }
  int32_t SetScaleBType(TPosition pos, CubeFormat type, bool isTrans = true) {
    return SIM_ASK(set_scale_b_type, pos, type, isTrans);
  }
  int32_t SetDequantType(DequantType type) { return SIM_ASK(set_dequant_type, type); }
  int32_t SetMadType(MatrixMadType type) { return SIM_ASK(set_mad_type, type); }
  int32_t SetSparse(bool isSparse = false) { return SIM_ASK(set_sparse, isSparse); }
  int32_t EnableBias(bool isBias = false) { return SIM_ASK(enable_bias, isBias); }
  int32_t SetBias(bool isBias = false) { return EnableBias(isBias); }

  int32_t SetShape(int32_t m, int32_t n, int32_t k) { return SIM_ASK(set_shape, m, n, k); }
  int32_t SetOrgShape(int32_t m, int32_t n, int32_t k) { return SIM_ASK(set_org_shape, m, n, k); }
  int32_t SetOrgShape(int32_t m, int32_t n, int32_t ka, int32_t kb) { return SIM_ASK(set_org_shape, m, n, ka, kb); }
  int32_t SetALayout(int32_t b, int32_t s, int32_t n, int32_t g, int32_t d) {
    return SIM_ASK(set_a_layout, b, s, n, g, d);
  }
  int32_t SetBLayout(int32_t b, int32_t s, int32_t n, int32_t g, int32_t d) {
    return SIM_ASK(set_b_layout, b, s, n, g, d);
  }
  int32_t SetCLayout(int32_t b, int32_t s, int32_t n, int32_t g, int32_t d) {
    return SIM_ASK(set_c_layout, b, s, n, g, d);
  }
  int32_t SetBatchNum(int32_t batch) { return SIM_ASK(set_batch_num, batch); }
  int32_t SetBatchInfoForNormal(int32_t batchA, int32_t batchB, int32_t m, int32_t n, int32_t k) {
    return SIM_ASK(set_batch_info_for_normal, batchA, batchB, m, n, k);
  }

  int32_t SetFixSplit(int32_t baseM = -1, int32_t baseN = -1, int32_t baseK = -1) {
    return SIM_ASK(set_fix_split, baseM, baseN, baseK);
  }
  int32_t SetSplitRange(int32_t maxM = -1, int32_t maxN = -1, int32_t maxK = -1, int32_t minM = -1, int32_t minN = -1,
                        int32_t minK = -1) {
    return SIM_ASK(set_split_range, maxM, maxN, maxK, minM, minN, minK);
  }
  int32_t SetBufferSpace(int32_t l1Size = -1, int32_t l0CSize = -1, int32_t ubSize = -1, int32_t btSize = -1) {
    return SIM_ASK(set_buffer_space, l1Size, l0CSize, ubSize, btSize);
  }
  int32_t SetTraverse(MatrixTraverse traverse) { return SIM_ASK(set_traverse, traverse); }
  int32_t SetDoubleBuffer(bool a, bool b, bool c, bool bias, bool transND2NZ = true, bool transNZ2ND = true) {
    return SIM_ASK(set_double_buffer, a, b, c, bias, transND2NZ, transNZ2ND);
  }
  void SetMatmulConfigParams(const MatmulConfigParams& params) {
    sim::ask<void>(".set_matmul_config_params", tiler, params);
  }
  void SetMatmulConfigParams(int32_t mmConfigType = 1, bool enableL1CacheUB = false,
                             ScheduleType scheduleType = ScheduleType::INNER_PRODUCT,
                             MatrixTraverse traverse = MatrixTraverse::NOSET, bool enVecND2NZ = false) {
    SetMatmulConfigParams(MatmulConfigParams(mmConfigType, enableL1CacheUB, scheduleType, traverse, enVecND2NZ));
  }

  int64_t GetTiling(TCubeTiling& tiling) {
    tiling_ = sim::ask<TCubeTiling>("tiling_or_blank", tiler);
    return tiling_.usedCoreNum ? (tiling = tiling_, 0) : -1;
  }
  int32_t GetBaseM() const { return SIM_ASK(get_base_m); }
  int32_t GetBaseN() const { return SIM_ASK(get_base_n); }
  int32_t GetBaseK() const { return SIM_ASK(get_base_k); }
  // Matmul here has only the one layout of L1.
  bool EnableL1BankConflictOptimise() const { return false; }

  TCubeTiling tiling_;

 protected:
  MatmulApiTilingBase(const char* kind, const PlatformInfo& sizes) {
    tiler.make("make_tiler", kind, sizes.l1Size, sizes.l0CSize, sizes.ubSize, sizes.l0ASize, sizes.l0BSize);
  }
  // For a Python method that gives several numbers, or None before there is a tiling.
  template <typename... Numbers>
  int32_t unpack(const char* name, Numbers&... numbers) const {
    int index = 0;
    if (tiling_.usedCoreNum) ((numbers = sim::ask<int32_t>("tiler_answer", tiler, name, index++)), ...);
    return index ? 0 : -1;
  }
  sim::Object tiler;
};

#define SIM_TILER(Name, kind)                                         \
 public:                                                              \
  Name() : Name(PlatformInfo()) {}                                    \
  explicit Name(const platform_ascendc::PlatformAscendC&) : Name() {} \
  explicit Name(const PlatformInfo& platform) : MatmulApiTilingBase(kind, platform) {}

class MatmulApiTiling : public MatmulApiTilingBase {
  SIM_TILER(MatmulApiTiling, "one core")
};

class BatchMatmulTiling : public MatmulApiTilingBase {
  SIM_TILER(BatchMatmulTiling, "batch")
  int32_t GetCoreNum(int32_t& dim, int32_t& mDim, int32_t& nDim, int32_t& batchCoreM, int32_t& batchCoreN) {
    return unpack("get_core_num", dim, mDim, nDim, batchCoreM, batchCoreN);
  }
};

class MultiCoreMatmulTiling : public MatmulApiTilingBase {
  SIM_TILER(MultiCoreMatmulTiling, "many cores")
  int32_t SetDim(int32_t dim) { return SIM_ASK(set_dim, dim); }
  int32_t SetSingleShape(int32_t m = -1, int32_t n = -1, int32_t k = -1) { return SIM_ASK(set_single_shape, m, n, k); }
  int32_t SetSingleRange(int32_t maxM = -1, int32_t maxN = -1, int32_t maxK = -1, int32_t minM = -1, int32_t minN = -1,
                         int32_t minK = -1) {
    return SIM_ASK(set_single_range, maxM, maxN, maxK, minM, minN, minK);
  }
  int32_t SetAlignSplit(int32_t m, int32_t n, int32_t k) { return SIM_ASK(set_align_split, m, n, k); }
  void EnableMultiCoreSplitK(bool flag) { sim::ask<void>(".enable_multi_core_split_k", tiler, flag); }
  void SetSplitK(bool flag) { EnableMultiCoreSplitK(flag); }
  int32_t GetSingleShape(int32_t& m, int32_t& n, int32_t& k) { return unpack("get_single_shape", m, n, k); }
  int32_t GetCoreNum(int32_t& dim, int32_t& mDim, int32_t& nDim) { return unpack("get_core_num", dim, mDim, nDim); }
};

#undef SIM_TILER
#undef SIM_ASK

}  // namespace matmul_tiling

inline int32_t MatmulGetTmpBufSize(const TCubeTiling& tiling, matmul_tiling::SysTilingTempBufSize& bufSize) {
  return bufSize = sim::ask<matmul_tiling::SysTilingTempBufSize>("matmul_buffer_sizes", tiling, bufSize), 0;
}
inline constexpr auto &MatmulGetTmpBufSizeV2 = MatmulGetTmpBufSize, &BatchMatmulGetTmpBufSize = MatmulGetTmpBufSize,
                      &BatchMatmulGetTmpBufSizeV2 = MatmulGetTmpBufSize,
                      &MultiCoreMatmulGetTmpBufSize = MatmulGetTmpBufSize,
                      &MultiCoreMatmulGetTmpBufSizeV2 = MatmulGetTmpBufSize;
