// The vendor's named sizes, and its small helpers on numbers and types.
#pragma once
#include "ascend_sim/builtin.h"

#ifndef likely
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#endif

namespace AscendC {

SIM_ENUM(DataFormat, uint8_t, ND = 0, NZ, NCHW, NC1HWC0, NHWC, NCDHW, NDC1HWC0, FRACTAL_Z_3D)

// The vendor's host headers have these two unsigned, which matters to a template that takes two of a type.
#ifdef ASCEND_SIM_OPERATOR_HOST
constexpr uint32_t ONE_BLK_SIZE = 32, BLOCK_CUBE = 16;
#else
constexpr int32_t ONE_BLK_SIZE = 32, BLOCK_CUBE = 16;
#endif
constexpr int32_t DEFAULT_C0_SIZE = 32, DEFAULT_BLK_NUM = 8, DEFAULT_BLOCK_SIZE = 256;
constexpr int32_t ONE_REPEAT_BYTE_SIZE = 256, MAX_REPEAT_TIMES = 255, ONE_BYTE_BIT_SIZE = 8, FULL_MASK_LEN = 128;
constexpr int32_t DEFAULT_BLK_STRIDE = 1, DEFAULT_REPEAT_STRIDE = 8, HALF_DEFAULT_REPEAT_STRIDE = 4;
constexpr int32_t ONE_FOURTH_DEFAULT_REPEAT_STRIDE = 2, DEFAULT_DATA_COPY_NBURST = 1, DEFAULT_DATA_COPY_STRIDE = 0;
constexpr int32_t CUBE_MAX_SIZE = 256, BYTE_PER_FRACTAL = 512, VALUE_512 = 512;
constexpr int32_t B8_BYTE_SIZE = 1, B16_BYTE_SIZE = 2, B32_BYTE_SIZE = 4, B64_BYTE_SIZE = 8;
constexpr int32_t B8_DATA_NUM_PER_BLOCK = 32, B16_DATA_NUM_PER_BLOCK = 16, B32_DATA_NUM_PER_BLOCK = 8;
constexpr int32_t B16_DATA_NUM_PER_REPEAT = 128, B32_DATA_NUM_PER_REPEAT = 64;
constexpr int32_t ONE_BLK_HALF_NUM = 16, ONE_BLK_FLOAT_NUM = 8, ONE_REPEAT_HALF_SIZE = 128, ONE_REPEAT_FLOAT_SIZE = 64;
constexpr int32_t BRCB_BROADCAST_NUMBER = 8, NCHW_CONV_ADDR_LIST_SIZE = 16, PAD_SIZE = 4;
constexpr uint32_t ONE_BLOCK_SIZE = ONE_BLK_SIZE;
constexpr uint64_t FULL_MASK = ~uint64_t(0);

// The build defines the sizes from the chip file.
constexpr uint32_t TOTAL_UB_SIZE = ASCEND_SIM_UB_BYTES;
constexpr uint32_t TOTAL_VEC_LOCAL_SIZE = TOTAL_UB_SIZE - (__NPU_ARCH__ == 3510 ? 0 : 8 * 1024);
constexpr uint32_t TMP_UB_SIZE = 8 * 1024, TMP_UB_OFFSET = TOTAL_VEC_LOCAL_SIZE;
constexpr uint32_t TOTAL_L1_SIZE = ASCEND_SIM_L1_BYTES, TOTAL_L0C_SIZE = ASCEND_SIM_L0C_BYTES;
constexpr uint32_t TOTAL_L0A_SIZE = ASCEND_SIM_L0A_BYTES, TOTAL_L0B_SIZE = ASCEND_SIM_L0B_BYTES;

constexpr int16_t GetDataBlockSizeInBytes() { return ONE_BLK_SIZE; }
constexpr uint32_t GetVecLen() { return ONE_REPEAT_BYTE_SIZE; }
constexpr uint32_t GetUBSizeInBytes() { return TOTAL_UB_SIZE; }

constexpr uint32_t DivCeil(uint32_t a, uint32_t b) { return (a + b - 1) / b; }
constexpr uint32_t AlignUp(uint32_t a, uint32_t b) { return DivCeil(a, b) * b; }
constexpr uint32_t ConstCeil(uint32_t a, uint32_t b) { return DivCeil(a, b); }
constexpr uint32_t Ceil(uint32_t a, uint32_t b) { return DivCeil(a, b); }
constexpr int32_t CeilDivision(int32_t a, int32_t b) { return b ? (a + b - 1) / b : 0; }

template <typename T>
struct SizeOfBits : std::integral_constant<uint32_t, std::is_same_v<T, int4b_t> ? 4 : 8 * sizeof(T)> {};
template <typename A, typename B>
struct IsSameType : std::is_same<A, B> {};
template <bool Condition, typename A, typename B>
struct Conditional : std::conditional<Condition, A, B> {};
template <typename T, typename... Supported>
constexpr bool SupportType() {
  return (std::is_same_v<T, Supported> || ...);
}
template <typename T, int... Sizes>
constexpr bool SupportBytes() {
  return ((sizeof(T) == Sizes) || ...);
}

}  // namespace AscendC
