// Vector calls that move elements to other places: broadcasts, gathers, transposes and sorts.
#pragma once
#include <initializer_list>

#include "ascend_sim/vector.h"

namespace AscendC {

template <typename T>
void Brcb(SIM_DST_SRC(T), sim::Field repeatTime, const BrcbRepeatParams& repeatParams) {
  sim::record("brcb", dst, src, repeatTime, repeatParams);
}

SIM_BOTH_FORMS(VectorPadding, "vector_padding", (typename T), (SIM_DST_SRC(T), sim::Field padMode, bool padSide),
               (dst, src, padMode, padSide), UnaryRepeatParams)

#define SIM_TWO_DSTS const LocalTensor<T>&dst0, const LocalTensor<T>&dst1, const LocalTensor<T>&src0
SIM_BY_COUNT(Interleave, "interleave", (typename T), (SIM_TWO_DSTS, const LocalTensor<T>& src1),
             (dst0, dst1, src0, src1), ())
SIM_BY_COUNT(DeInterleave, "de_interleave", (typename T), (SIM_TWO_DSTS, const LocalTensor<T>& src1),
             (dst0, dst1, src0, src1), ())
SIM_BY_COUNT(DeInterleave, "de_interleave", (typename T), (SIM_TWO_DSTS), (dst0, dst1, src0, nullptr), ())
#undef SIM_TWO_DSTS

// Gather and scatter.

#define SIM_BY_OFFSETS(Name, python)                                                                                \
  SIM_BY_COUNT(Name, python, (typename T), (SIM_DST_SRC(T), const LocalTensor<uint32_t>& offsets, sim::Field base), \
               (dst, src, offsets, base), ())                                                                       \
  template <typename T>                                                                                             \
  void Name(SIM_DST_SRC(T), const LocalTensor<uint32_t>& offsets, sim::Field base, sim::VectorMask mask,            \
            sim::Field repeatTime, sim::Field repStride) {                                                          \
    sim::record(python, dst, src, offsets, base, mask, repeatTime, repStride);                                      \
  }
SIM_BY_OFFSETS(Gather, "gather")
SIM_BY_OFFSETS(Scatter, "scatter")
#undef SIM_BY_OFFSETS

template <typename T>
void Gatherb(SIM_DST_SRC(T), const LocalTensor<uint32_t>& offset, sim::Field repeatTime,
             const GatherRepeatParams& repeatParams) {
  sim::record("gatherb", dst, src, offset, repeatTime, repeatParams);
}

enum class GatherMaskMode : uint8_t { VERSION_V1, VERSION_V2 };
constexpr GatherMaskMode defaultGatherMaskMode = GatherMaskMode(__NPU_ARCH__ == 2201);
constexpr GatherMaskMode defaultGahterMaskMode = defaultGatherMaskMode;

struct GatherMaskParams {
  constexpr GatherMaskParams() = default;
  constexpr GatherMaskParams(sim::Field src0Blk, sim::Field repeats, sim::Field src0Rep, sim::Field src1Rep)
      : src0BlockStride(src0Blk), repeatTimes(repeats), src0RepeatStride(src0Rep), src1RepeatStride(src1Rep) {}
  sim::Field src0BlockStride = 1, repeatTimes = 0, src0RepeatStride = 8, src1RepeatStride = 8;
  SIM_FIELDS(GatherMaskParams, src0BlockStride, repeatTimes, src0RepeatStride, src1RepeatStride)
};

inline int64_t GetGatherMaskRemainCount() { return sim::ask<int64_t>("get_gather_mask_remain_count"); }
template <typename T, typename U, GatherMaskMode = defaultGatherMaskMode>
void GatherMask(SIM_DST_SRC(T), const LocalTensor<U>& pattern, bool reduceMode, sim::Field mask,
                const GatherMaskParams& params, uint64_t& rsvdCnt) {
  rsvdCnt = sim::ask<uint64_t>("gather_mask_and_count", dst, src, pattern, reduceMode, mask, params);
}
template <typename T, GatherMaskMode = defaultGatherMaskMode>
void GatherMask(SIM_DST_SRC(T), sim::Field pattern, bool reduceMode, sim::Field mask, const GatherMaskParams& params,
                uint64_t& rsvdCnt) {
  rsvdCnt = sim::ask<uint64_t>("gather_mask_and_count", dst, src, pattern, reduceMode, mask, params);
}

template <typename T>
void BilinearInterpolation(SIM_DST_SRC(T), const LocalTensor<uint32_t>& srcOffset, const LocalTensor<T>& weights,
                           sim::VectorMask mask, sim::Field hRepeat, bool repeatMode, sim::Field dstBlkStride,
                           sim::Field vROffset, sim::Field vRepeat, const LocalTensor<uint8_t>& sharedTmpBuffer) {
  sim::record("bilinear_interpolation", dst, src, srcOffset, weights, mask, hRepeat, repeatMode, dstBlkStride, vROffset,
              vRepeat, sharedTmpBuffer);
}

// Transposes.

SIM_ENUM(TransposeType, uint8_t, TRANSPOSE_TYPE_NONE, TRANSPOSE_NZ2ND_0213, TRANSPOSE_NZ2NZ_0213,
         TRANSPOSE_NZ2NZ_012_WITH_N, TRANSPOSE_NZ2ND_012_WITH_N, TRANSPOSE_NZ2ND_012_WITHOUT_N,
         TRANSPOSE_NZ2NZ_012_WITHOUT_N, TRANSPOSE_ND2ND_ONLY, TRANSPOSE_ND_UB_GM, TRANSPOSE_GRAD_ND_UB_GM,
         TRANSPOSE_ND2ND_B16, TRANSPOSE_NCHW2NHWC, TRANSPOSE_NHWC2NCHW, TRANSPOSE_ND2ND_021, TRANSPOSE_ND2ND_102,
         TRANSPOSE_ND2ND_210, TRANSPOSE_ND2NZ_WITH_INTLV)

struct TransposeParamsExt {
  sim::Field nSize = 0, cSize = 0, hSize = 0, wSize = 0;
  TransposeType transposeType = TransposeType::TRANSPOSE_ND2ND_B16;
  constexpr TransposeParamsExt() = default;
  constexpr TransposeParamsExt(sim::Field n, sim::Field c, sim::Field h, sim::Field w, TransposeType type)
      : nSize(n), cSize(c), hSize(h), wSize(w), transposeType(type) {}
  SIM_FIELDS(TransposeParamsExt, nSize, cSize, hSize, wSize, transposeType)
};

template <typename T>
void Transpose(SIM_DST_SRC(T)) {
  sim::record("transpose", dst, src);
}
template <typename T>
void Transpose(SIM_DST_SRC(T), const LocalTensor<uint8_t>& sharedTmpBuffer, const TransposeParamsExt& params) {
  sim::record("transpose", dst, src, sharedTmpBuffer, params);
}

struct TransDataTo5HDParams {
  bool dstHighHalf = false, srcHighHalf = false;
  sim::Field repeatTimes = 1, dstRepStride = 0, srcRepStride = 0;
  constexpr TransDataTo5HDParams() = default;
  constexpr TransDataTo5HDParams(bool dstHigh, bool srcHigh, sim::Field repeats, sim::Field dstRep, sim::Field srcRep)
      : dstHighHalf(dstHigh), srcHighHalf(srcHigh), repeatTimes(repeats), dstRepStride(dstRep), srcRepStride(srcRep) {}
  SIM_FIELDS(TransDataTo5HDParams, dstHighHalf, srcHighHalf, repeatTimes, dstRepStride, srcRepStride)
};

template <typename T>
void TransDataTo5HD(const LocalTensor<T> dstList[], const LocalTensor<T> srcList[],
                    const TransDataTo5HDParams& params) {
  sim::record("trans_data_to_5hd", sim::array(dstList, 16), sim::array(srcList, 16), params);
}
template <typename T>
void TransDataTo5HD(const uint64_t dstList[], const uint64_t srcList[], const TransDataTo5HDParams& params) {
  sim::record("trans_data_to_5hd", sim::array(dstList, 16), sim::array(srcList, 16), params, sim::type<PrimT<T>>());
}
template <typename T>
void TransDataTo5HD(const LocalTensor<uint64_t>& dst, const LocalTensor<uint64_t>& src,
                    const TransDataTo5HDParams& params) {
  sim::ask<void>("trans_data_to_5hd", dst, src, params, sim::type<PrimT<T>>());
}

// Sorting.

constexpr int32_t MRG_SORT_ELEMENT_LEN = 4;

struct MrgSort4Info {
  MrgSort4Info() = default;
  MrgSort4Info(const uint16_t lengths[], bool suspends, sim::Field validBit, sim::Field repeats)
      : elementLengths{lengths[0], lengths[1], lengths[2], lengths[3]},
        ifExhaustedSuspension(suspends),
        validBit(validBit),
        repeatTimes(repeats) {}
  uint16_t elementLengths[MRG_SORT_ELEMENT_LEN] = {};
  bool ifExhaustedSuspension = false;
  sim::Field validBit = 0, repeatTimes = 1;
  SIM_FIELDS(MrgSort4Info, elementLengths, ifExhaustedSuspension, validBit, repeatTimes)
};

template <typename T>
struct MrgSortSrcList {
  MrgSortSrcList() = default;
  MrgSortSrcList(const LocalTensor<T>& src1, const LocalTensor<T>& src2, const LocalTensor<T>& src3,
                 const LocalTensor<T>& src4)
      : src1(src1), src2(src2), src3(src3), src4(src4) {}
  LocalTensor<T> src1, src2, src3, src4;
  SIM_FIELDS(MrgSortSrcList, src1, src2, src3, src4)
};

template <typename T>
void Sort32(SIM_DST_SRC(T), const LocalTensor<uint32_t>& index, sim::Field repeatTime) {
  sim::record("sort32", dst, src, index, repeatTime);
}
template <typename T>
void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& src, const MrgSort4Info& params) {
  sim::record("mrg_sort", dst, src, params);
}
template <typename Count>
void GetMrgSortResult(Count& list1, Count& list2, Count& list3, Count& list4) {
  int list = 0;
  for (Count* taken : {&list1, &list2, &list3, &list4}) *taken = sim::ask<Count>("taken_from_list", list++);
}
template <typename T, bool isExhaustedSuspension = false>
void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& sortList, const uint16_t elementCountList[4],
             uint32_t sortedNum[4], sim::Field validBit, sim::Field repeatTime) {
  sim::record("mrg_sort", dst, sortList, sim::array(elementCountList, 4), nullptr, validBit, repeatTime,
              isExhaustedSuspension);
  if (isExhaustedSuspension) GetMrgSortResult(sortedNum[0], sortedNum[1], sortedNum[2], sortedNum[3]);
}
template <typename T, bool isFullSort>
void Sort(SIM_DST_SRC(T), const LocalTensor<uint32_t>& index, const LocalTensor<T>& tmp, sim::Field repeatTime) {
  sim::record("sort", dst, src, index, tmp, repeatTime, isFullSort);
}
template <typename T>
void Concat(LocalTensor<T>& concat, const LocalTensor<T>& src, const LocalTensor<T>& tmp, sim::Field repeatTime) {
  sim::record("concat", src, tmp, repeatTime);
  concat = __NPU_ARCH__ == 2002 ? tmp : src;
}
template <typename T>
void Extract(const LocalTensor<T>& dstValue, const LocalTensor<uint32_t>& dstIndex, const LocalTensor<T>& sorted,
             sim::Field repeatTime) {
  sim::record("extract", dstValue, dstIndex, sorted, repeatTime);
}
// Where the 310P sorts proposals of eight elements, the other chips sort pairs of eight bytes.
template <typename T>
constexpr uint32_t GetSortLen(uint32_t elemCount) {
  return elemCount * (__NPU_ARCH__ == 2002 ? 8 : 8 / sizeof(PrimT<T>));
}
template <typename T>
constexpr uint32_t GetSortOffset(uint32_t elemOffset) {
  return GetSortLen<T>(elemOffset);
}

template <typename T>
void ProposalConcat(SIM_DST_SRC(T), sim::Field repeatTime, sim::Field modeNumber) {
  sim::record("proposal_concat", dst, src, repeatTime, modeNumber);
}
template <typename T>
void ProposalExtract(SIM_DST_SRC(T), sim::Field repeatTime, sim::Field modeNumber) {
  sim::record("proposal_extract", dst, src, repeatTime, modeNumber);
}
template <typename T>
void RpSort16(SIM_DST_SRC(T), sim::Field repeatTime) {
  sim::record("rp_sort16", dst, src, repeatTime);
}
template <typename T>
void MrgSort4(const LocalTensor<T>& dst, const MrgSortSrcList<T>& src, const MrgSort4Info& params) {
  sim::record("mrg_sort4", dst, src, params);
}

}  // namespace AscendC
