// LoadData in all its forms, the registers of its 3D forms, and Fill.
#pragma once
#include "ascend_sim/tensors.h"

namespace AscendC {

struct LoadData2DParams {
  LoadData2DParams() = default;
  LoadData2DParams(sim::Field startIndex, sim::Field repeatTimes, sim::Field srcStride, sim::Field sid,
                   sim::Field dstGap, bool ifTranspose, sim::Field addrMode)
      : startIndex(startIndex),
        repeatTimes(repeatTimes),
        srcStride(srcStride),
        sid(sid),
        dstGap(dstGap),
        ifTranspose(ifTranspose),
        addrMode(addrMode) {}
  sim::Field startIndex = 0, repeatTimes = 0, srcStride = 0, sid = 0, dstGap = 0;
  bool ifTranspose = false;
  sim::Field addrMode = 0;
  SIM_FIELDS(LoadData2DParams, startIndex, repeatTimes, srcStride, sid, dstGap, ifTranspose, addrMode)
};
using LoadData2dParams = LoadData2DParams;

struct LoadData2DParamsV2 {
  LoadData2DParamsV2() = default;
  LoadData2DParamsV2(sim::Field mStartPosition, sim::Field kStartPosition, sim::Field mStep, sim::Field kStep,
                     sim::Field srcStride, sim::Field dstStride, bool ifTranspose, sim::Field sid)
      : mStartPosition(mStartPosition),
        kStartPosition(kStartPosition),
        mStep(mStep),
        kStep(kStep),
        srcStride(srcStride),
        dstStride(dstStride),
        ifTranspose(ifTranspose),
        sid(sid) {}
  sim::Field mStartPosition = 0, kStartPosition = 0, mStep = 0, kStep = 0, srcStride = 0, dstStride = 0;
  bool ifTranspose = false;
  sim::Field sid = 0;
  SIM_FIELDS(LoadData2DParamsV2, mStartPosition, kStartPosition, mStep, kStep, srcStride, dstStride, ifTranspose, sid)
};

struct LoadData2DMxParams {
  LoadData2DMxParams() = default;
  LoadData2DMxParams(sim::Field xStartPosition, sim::Field yStartPosition, sim::Field xStep, sim::Field yStep,
                     sim::Field srcStride, sim::Field dstStride)
      : xStartPosition(xStartPosition),
        yStartPosition(yStartPosition),
        xStep(xStep),
        yStep(yStep),
        srcStride(srcStride),
        dstStride(dstStride) {}
  sim::Field xStartPosition = 0, yStartPosition = 0, xStep = 0, yStep = 0, srcStride = 0, dstStride = 0;
  SIM_FIELDS(LoadData2DMxParams, xStartPosition, yStartPosition, xStep, yStep, srcStride, dstStride)
};

struct LoadData2dTransposeParams {
  LoadData2dTransposeParams() = default;
  LoadData2dTransposeParams(sim::Field startIndex, sim::Field repeatTimes, sim::Field srcStride, sim::Field dstGap,
                            sim::Field dstFracGap, sim::Field addrMode = 0)
      : startIndex(startIndex),
        repeatTimes(repeatTimes),
        srcStride(srcStride),
        dstGap(dstGap),
        dstFracGap(dstFracGap),
        addrMode(addrMode) {}
  sim::Field startIndex = 0, repeatTimes = 0, srcStride = 0, dstGap = 0, dstFracGap = 0, addrMode = 0;
  SIM_FIELDS(LoadData2dTransposeParams, startIndex, repeatTimes, srcStride, dstGap, dstFracGap, addrMode)
};

struct LoadData2dTransposeParamsV2 {
  LoadData2dTransposeParamsV2() = default;
  LoadData2dTransposeParamsV2(sim::Field startIndex, sim::Field repeatTimes, sim::Field srcStride, sim::Field dstGap,
                              sim::Field dstFracGap, sim::Field srcFracGap, sim::Field addrMode = 0)
      : startIndex(startIndex),
        repeatTimes(repeatTimes),
        srcStride(srcStride),
        dstGap(dstGap),
        dstFracGap(dstFracGap),
        srcFracGap(srcFracGap),
        addrMode(addrMode) {}
  sim::Field startIndex = 0, repeatTimes = 0, srcStride = 0, dstGap = 0, dstFracGap = 0, srcFracGap = 0, addrMode = 0;
  SIM_FIELDS(LoadData2dTransposeParamsV2, startIndex, repeatTimes, srcStride, dstGap, dstFracGap, srcFracGap, addrMode)
};

template <typename T>
struct LoadData3DParamsV1 {
  LoadData3DParamsV1() = default;
  LoadData3DParamsV1(const uint8_t padList[PAD_SIZE], sim::Field l1H, sim::Field l1W, sim::Field c1Index,
                     sim::Field fetchFilterW, sim::Field fetchFilterH, sim::Field leftTopW, sim::Field leftTopH,
                     sim::Field strideW, sim::Field strideH, sim::Field filterW, sim::Field filterH,
                     sim::Field dilationFilterW, sim::Field dilationFilterH, sim::Field jumpStride,
                     sim::Field repeatMode, sim::Field repeatTime, sim::Field cSize, T padValue)
      : padList{padList[0], padList[1], padList[2], padList[3]},
        l1H(l1H),
        l1W(l1W),
        c1Index(c1Index),
        fetchFilterW(fetchFilterW),
        fetchFilterH(fetchFilterH),
        leftTopW(leftTopW),
        leftTopH(leftTopH),
        strideW(strideW),
        strideH(strideH),
        filterW(filterW),
        filterH(filterH),
        dilationFilterW(dilationFilterW),
        dilationFilterH(dilationFilterH),
        jumpStride(jumpStride),
        repeatMode(repeatMode),
        repeatTime(repeatTime),
        cSize(cSize),
        padValue(padValue) {}
  uint8_t padList[PAD_SIZE] = {};
  sim::Field l1H = 0, l1W = 0, c1Index = 0, fetchFilterW = 0, fetchFilterH = 0, leftTopW = 0, leftTopH = 0, strideW = 0,
             strideH = 0, filterW = 0, filterH = 0, dilationFilterW = 0, dilationFilterH = 0, jumpStride = 0,
             repeatMode = 0, repeatTime = 0, cSize = 0;
  T padValue = T();
  SIM_FIELDS(LoadData3DParamsV1, padList, l1H, l1W, c1Index, fetchFilterW, fetchFilterH, leftTopW, leftTopH, strideW,
             strideH, filterW, filterH, dilationFilterW, dilationFilterH, jumpStride, repeatMode, repeatTime, cSize,
             padValue)
};

template <typename T>
struct LoadData3DParamsV2 {
  LoadData3DParamsV2() = default;
  LoadData3DParamsV2(const uint8_t padList[PAD_SIZE], sim::Field l1H, sim::Field l1W, sim::Field channelSize,
                     sim::Field kExtension, sim::Field mExtension, sim::Field kStartPt, sim::Field mStartPt,
                     sim::Field strideW, sim::Field strideH, sim::Field filterW, sim::Field filterH,
                     sim::Field dilationFilterW, sim::Field dilationFilterH, bool enTranspose, bool enSmallK,
                     T padValue, bool filterSizeW = false, bool filterSizeH = false, bool fMatrixCtrl = false)
      : padList{padList[0], padList[1], padList[2], padList[3]},
        l1H(l1H),
        l1W(l1W),
        channelSize(channelSize),
        kExtension(kExtension),
        mExtension(mExtension),
        kStartPt(kStartPt),
        mStartPt(mStartPt),
        strideW(strideW),
        strideH(strideH),
        filterW(filterW),
        filterH(filterH),
        dilationFilterW(dilationFilterW),
        dilationFilterH(dilationFilterH),
        enTranspose(enTranspose),
        enSmallK(enSmallK),
        padValue(padValue),
        filterSizeW(filterSizeW),
        filterSizeH(filterSizeH),
        fMatrixCtrl(fMatrixCtrl) {}
  uint8_t padList[PAD_SIZE] = {};
  sim::Field l1H = 0, l1W = 0, channelSize = 0, kExtension = 0, mExtension = 0, kStartPt = 0, mStartPt = 0, strideW = 1,
             strideH = 1, filterW = 1, filterH = 1, dilationFilterW = 1, dilationFilterH = 1;
  bool enTranspose = false, enSmallK = false;
  T padValue = T();
  bool filterSizeW = false, filterSizeH = false, fMatrixCtrl = false;
  SIM_FIELDS(LoadData3DParamsV2, padList, l1H, l1W, channelSize, kExtension, mExtension, kStartPt, mStartPt, strideW,
             strideH, filterW, filterH, dilationFilterW, dilationFilterH, enTranspose, padValue, filterSizeW,
             filterSizeH, fMatrixCtrl)
};

struct LoadData3DParamsV2Pro {
  LoadData3DParamsV2Pro() = default;
  LoadData3DParamsV2Pro(sim::Field channelSize, bool enTranspose, bool enSmallK, bool filterSizeW, bool filterSizeH,
                        bool fMatrixCtrl, uint64_t extConfig, uint64_t filterConfig)
      : channelSize(channelSize),
        enTranspose(enTranspose),
        enSmallK(enSmallK),
        filterSizeW(filterSizeW),
        filterSizeH(filterSizeH),
        fMatrixCtrl(fMatrixCtrl),
        extConfig(extConfig),
        filterConfig(filterConfig) {}
  sim::Field channelSize = 0;
  bool enTranspose = false, enSmallK = false, filterSizeW = false, filterSizeH = false, fMatrixCtrl = false;
  uint64_t extConfig = 0, filterConfig = 0x010101010101;
  SIM_FIELDS(LoadData3DParamsV2Pro, channelSize, enTranspose, enSmallK, filterSizeW, filterSizeH, fMatrixCtrl,
             extConfig, filterConfig)
};

struct LoadDataRepeatParam {
  LoadDataRepeatParam() = default;
  LoadDataRepeatParam(sim::Field repeatStride, sim::Field repeatTime, sim::Field repeatMode)
      : repeatStride(repeatStride), repeatTime(repeatTime), repeatMode(repeatMode) {}
  sim::Field repeatStride = 0, repeatTime = 1, repeatMode = 0;
  SIM_FIELDS(LoadDataRepeatParam, repeatStride, repeatTime, repeatMode)
};

struct LoadDataRepeatParamWithStride {
  LoadDataRepeatParamWithStride() = default;
  LoadDataRepeatParamWithStride(sim::Field repeatStride, sim::Field repeatTime, sim::Field repeatMode,
                                sim::Field dstStride)
      : repeatStride(repeatStride), repeatTime(repeatTime), repeatMode(repeatMode), dstStride(dstStride) {}
  sim::Field repeatStride = 0, repeatTime = 1, repeatMode = 0, dstStride = 0;
  SIM_FIELDS(LoadDataRepeatParamWithStride, repeatStride, repeatTime, repeatMode, dstStride)
};

template <typename T>
struct InitConstValueParams {
  InitConstValueParams() = default;
  InitConstValueParams(sim::Field repeatTimes, sim::Field blockNum, sim::Field dstGap, T initValue)
      : repeatTimes(repeatTimes), blockNum(blockNum), dstGap(dstGap), initValue(initValue) {}
  InitConstValueParams(sim::Field repeatTimes, T initValue) : repeatTimes(repeatTimes), initValue(initValue) {}
  sim::Field repeatTimes = 0, blockNum = 0, dstGap = 0;
  T initValue = T();
  SIM_FIELDS(InitConstValueParams, repeatTimes, blockNum, dstGap, initValue)
};

SIM_ENUM(FmatrixMode, uint8_t, FMATRIX_LEFT = 0, FMATRIX_RIGHT)

struct IsResetLoad3dConfig {
  constexpr IsResetLoad3dConfig(bool isSetFMatrix, bool isSetPadding)
      : isSetFMatrix(isSetFMatrix), isSetPadding(isSetPadding) {}
  bool isSetFMatrix, isSetPadding;
  SIM_FIELDS(IsResetLoad3dConfig, isSetFMatrix, isSetPadding)
};
inline constexpr IsResetLoad3dConfig IS_RESER_LOAD3D_DEFAULT_CONFIG{true, true};

#define SIM_LOAD(Name, python, Src, Params)                                       \
  template <typename T>                                                           \
  void Name(const LocalTensor<T>& dst, const Src<T>& src, const Params& params) { \
    sim::record(python, dst, src, params);                                        \
  }
SIM_LOAD(LoadData, "load_data", LocalTensor, LoadData2DParams)
SIM_LOAD(LoadData, "load_data", GlobalTensor, LoadData2DParams)
SIM_LOAD(LoadData, "load_data", LocalTensor, LoadData2DParamsV2)
SIM_LOAD(LoadData, "load_data", GlobalTensor, LoadData2DParamsV2)
SIM_LOAD(LoadData, "load_data", LocalTensor, LoadData3DParamsV2Pro)
SIM_LOAD(LoadDataWithTranspose, "load_data_with_transpose", LocalTensor, LoadData2dTransposeParams)
SIM_LOAD(LoadDataWithTranspose, "load_data_with_transpose", LocalTensor, LoadData2dTransposeParamsV2)
#undef SIM_LOAD

#define SIM_LOAD_3D(Name, python, Params)                                                                          \
  template <typename T, const IsResetLoad3dConfig& config = IS_RESER_LOAD3D_DEFAULT_CONFIG, typename U = PrimT<T>> \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const Params<U>& params) {                       \
    sim::record(python, dst, src, params, config);                                                                 \
  }                                                                                                                \
  template <const IsResetLoad3dConfig& config>                                                                     \
  void Name(const LocalTensor<bfloat16_t>& dst, const LocalTensor<bfloat16_t>& src,                                \
            const Params<bfloat16_t>& params) {                                                                    \
    sim::record(python, dst, src, params, config);                                                                 \
  }
SIM_LOAD_3D(LoadData, "load_data", LoadData3DParamsV1)
SIM_LOAD_3D(LoadData, "load_data", LoadData3DParamsV2)
SIM_LOAD_3D(LoadDataWithStride, "load_data_with_stride", LoadData3DParamsV2)
#undef SIM_LOAD_3D

template <typename T, typename U = T>
void LoadData(const LocalTensor<U>& dst, const LocalTensor<T>& src, const LocalTensor<fp8_e8m0_t>& srcMx,
              const LoadData2DParamsV2& params, const LoadData2DMxParams& mxParams) {
  sim::record("load_data_mx", dst, src, srcMx, params, mxParams);
}
template <typename T = int8_t, typename U = uint8_t>
void LoadDataWithSparse(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<U>& idx,
                        const LoadData2DParams& params) {
  sim::record("load_data_with_sparse", dst, src, idx, params);
}

template <typename T, typename U = PrimT<T>>
void Fill(const LocalTensor<T>& dst, const InitConstValueParams<U>& params) {
  sim::record("init_const_value", dst, params);
}
template <typename T, typename U = PrimT<T>>
void InitConstValue(const LocalTensor<T>& dst, const InitConstValueParams<U>& params) {
  Fill(dst, params);
}

inline void SetFmatrix(sim::Field l1H, sim::Field l1W, const uint8_t padList[PAD_SIZE], FmatrixMode mode) {
  sim::record("set_fmatrix", l1H, l1W, sim::array(padList, PAD_SIZE), mode);
}
// Inner names of the vendor's, which libraries call.
inline void Load3DSetFMatrixCal(sim::Field l1H, sim::Field l1W, const uint8_t padList[PAD_SIZE]) {
  SetFmatrix(l1H, l1W, padList, FmatrixMode::FMATRIX_LEFT);
}
inline void Load3DSetFMatrixBCal(sim::Field l1H, sim::Field l1W, const uint8_t padList[PAD_SIZE]) {
  SetFmatrix(l1H, l1W, padList, FmatrixMode::FMATRIX_RIGHT);
}
template <typename T>
void SetLoadDataPaddingValue(T padValue) {
  sim::record("set_load_data_padding_value", padValue);
}
inline void SetLoadDataBoundary(sim::Field boundary) { sim::record("set_load_data_boundary", boundary); }
inline void SetLoadDataRepeat(const LoadDataRepeatParam& params) { sim::record("set_load_data_repeat", params); }
inline void SetLoadDataRepeatWithStride(const LoadDataRepeatParamWithStride& params) {
  sim::record("set_load_data_repeat_with_stride", params);
}

}  // namespace AscendC
