// The 950's parameters that are packed as its instructions take them. Each call unpacks them into the plain form.
#pragma once
#include "ascend_sim/cube.h"
#include "ascend_sim/loads.h"

namespace sim {

class Packed {
 public:
  void SetConfig0(uint64_t config) { words[0] = config; }
  void SetConfig1(uint64_t config) { words[1] = config; }
  uint64_t GetConfig0() const { return words[0]; }
  uint64_t GetConfig1() const { return words[1]; }

 protected:
  Field get(int bit, int width) const { return words[bit / 64] >> bit % 64 & ((1ull << width) - 1); }
  void set(int bit, int width, Field value) {
    words[bit / 64] ^= (uint64_t(get(bit, width) ^ value) & ((1ull << width) - 1)) << bit % 64;
  }

 private:
  uint64_t words[3] = {};
};

}  // namespace sim

#define SIM_BITS(Name, bit, width)                             \
  void Set##Name(sim::Field value) { set(bit, width, value); } \
  sim::Field Get##Name() const { return get(bit, width); }

namespace AscendC {

struct Load2DBitModeParam : sim::Packed {
  Load2DBitModeParam() = default;
  Load2DBitModeParam(const LoadData2DParamsV2& p) {
    SetMStartPosition(p.mStartPosition), SetKStartPosition(p.kStartPosition), SetMStep(p.mStep), SetKStep(p.kStep);
    SetSrcStride(p.srcStride), SetDstStride(p.dstStride), SetIfTranspose(p.ifTranspose);
  }
  SIM_BITS(MStartPosition, 0, 16)
  SIM_BITS(KStartPosition, 16, 16)
  SIM_BITS(MStep, 32, 8)
  SIM_BITS(KStep, 40, 8)
  SIM_BITS(SrcStride, 64, 16)
  SIM_BITS(DstStride, 80, 16)
  SIM_BITS(IfTranspose, 128, 1)
};

template <TPosition DstPos, TPosition SrcPos, typename T>
void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const Load2DBitModeParam& p) {
  LoadData(dst, src,
           LoadData2DParamsV2(p.GetMStartPosition(), p.GetKStartPosition(), p.GetMStep(), p.GetKStep(),
                              p.GetSrcStride(), p.GetDstStride(), p.GetIfTranspose(), 0));
}

struct Load3DBitModeParam : sim::Packed {
  Load3DBitModeParam() = default;
  template <typename T>
  Load3DBitModeParam(const LoadData3DParamsV2<T>& p) {
    SetKExtension(p.kExtension), SetMExtension(p.mExtension), SetKStartPt(p.kStartPt), SetMStartPt(p.mStartPt);
    SetStrideW(p.strideW), SetStrideH(p.strideH), SetFilterW(p.filterW), SetFilterH(p.filterH);
    SetDilationFilterW(p.dilationFilterW), SetDilationFilterH(p.dilationFilterH), SetFilterSizeW(p.filterSizeW);
    SetFilterSizeH(p.filterSizeH), SetTranspose(p.enTranspose), SetFMatrixCtrl(p.fMatrixCtrl);
    SetChannelSize(p.channelSize);
  }
  SIM_BITS(KExtension, 0, 16)
  SIM_BITS(MExtension, 16, 16)
  SIM_BITS(KStartPt, 32, 16)
  SIM_BITS(MStartPt, 48, 16)
  SIM_BITS(StrideW, 64, 6)
  SIM_BITS(StrideH, 70, 6)
  SIM_BITS(FilterW, 76, 8)
  SIM_BITS(FilterH, 84, 8)
  SIM_BITS(DilationFilterW, 92, 8)
  SIM_BITS(DilationFilterH, 100, 8)
  SIM_BITS(FilterSizeW, 108, 1)
  SIM_BITS(FilterSizeH, 109, 1)
  SIM_BITS(Transpose, 110, 1)
  SIM_BITS(FMatrixCtrl, 111, 1)
  SIM_BITS(ChannelSize, 112, 16)
};

template <TPosition DstPos, TPosition SrcPos, typename T>
void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const Load3DBitModeParam& p) {
  uint64_t filter = p.GetStrideW() | p.GetStrideH() << 8 | p.GetFilterW() << 16 | p.GetFilterH() << 24 |
                    p.GetDilationFilterW() << 32 | p.GetDilationFilterH() << 40;
  LoadData(dst, src,
           LoadData3DParamsV2Pro(p.GetChannelSize(), p.GetTranspose(), false, p.GetFilterSizeW(), p.GetFilterSizeH(),
                                 p.GetFMatrixCtrl(), p.GetConfig0(), filter));
}

struct SetFMatrixBitModeParams : sim::Packed {
  SetFMatrixBitModeParams() = default;
  template <typename T>
  SetFMatrixBitModeParams(const LoadData3DParamsV2<T>& p) {
    SetL1H(p.l1H), SetL1W(p.l1W), SetPadList(p.padList);
  }
  SIM_BITS(L1H, 0, 16)
  SIM_BITS(L1W, 16, 16)
  void SetPadList(const uint8_t padList[PAD_SIZE]) {
    for (int side = 0; side < PAD_SIZE; ++side) set(32 + 8 * side, 8, padList[side]);
  }
};

inline void SetFmatrix(const SetFMatrixBitModeParams& p, FmatrixMode mode) {
  uint8_t padList[PAD_SIZE];
  for (int side = 0; side < PAD_SIZE; ++side) padList[side] = p.GetConfig0() >> (32 + 8 * side);
  SetFmatrix(p.GetL1H(), p.GetL1W(), padList, mode);
}

// Mmad and MmadMx take it through its conversion.
struct MmadBitModeParams : sim::Packed {
  MmadBitModeParams() = default;
  MmadBitModeParams(const MmadParams& p) {
    SetM(p.m), SetK(p.k), SetN(p.n), SetUnitFlag(p.unitFlag), SetDisableGemv(p.disableGemv);
    SetCmatrixSource(p.cmatrixSource), SetCmatrixInitVal(p.cmatrixInitVal);
  }
  operator MmadParams() const {
    MmadParams plain(GetM(), GetN(), GetK(), GetUnitFlag(), GetCmatrixSource(), GetCmatrixInitVal());
    plain.disableGemv = GetDisableGemv();
    return plain;
  }
  SIM_BITS(M, 0, 12)
  SIM_BITS(K, 12, 12)
  SIM_BITS(N, 24, 12)
  SIM_BITS(UnitFlag, 55, 2)
  SIM_BITS(DisableGemv, 61, 1)
  SIM_BITS(CmatrixSource, 62, 1)
  SIM_BITS(CmatrixInitVal, 63, 1)
};

}  // namespace AscendC

#undef SIM_BITS
