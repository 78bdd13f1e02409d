// Fixpipe, and the registers of DataCopy out of L0C.
#pragma once
#include "ascend_sim/tensors.h"

SIM_PLAIN_ENUM(QuantMode_t, int, NoQuant = 0, F322F16, VQF322HIF8_PRE, QF322HIF8_PRE, VQF322HIF8_PRE_HYBRID,
               QF322HIF8_PRE_HYBRID, VDEQS16, DEQS16, VREQ8, REQ8, VDEQF16, DEQF16, VQF322FP8_PRE, QF322FP8_PRE,
               VQF322F32_PRE, QF322F32_PRE, F322BF16, VQF162B8_PRE, QF162B8_PRE, VQF162S4_PRE, QF162S4_PRE, VREQ4, REQ4,
               VQF322B8_PRE, QF322B8_PRE, VQF162S16_PRE, QF162S16_PRE, VQF322F16_PRE, QF322F16_PRE, VQF322BF16_PRE,
               QF322BF16_PRE, VQS322BF16_PRE, QS322BF16_PRE)

namespace AscendC {

SIM_ENUM(CO2Layout, uint8_t, NZ = 0, ROW_MAJOR, COLUMN_MAJOR)
SIM_ENUM(ReluMode, int, NO_RELU = 0, NORMAL_RELU, SCALAR_RELU, VECTOR_RELU)
SIM_ENUM(ClipReluMode, int, NOCLIP_RELU = 0, CLIP_RELU)

struct FixpipeConfig {
  constexpr FixpipeConfig(CO2Layout format, bool isToUB = false) : format(format), isToUB(isToUB) {}
  CO2Layout format;
  bool isToUB;
};
inline constexpr FixpipeConfig CFG_NZ{CO2Layout::NZ}, CFG_ROW_MAJOR{CO2Layout::ROW_MAJOR},
    CFG_COLUMN_MAJOR{CO2Layout::COLUMN_MAJOR};

struct FixpipeParamsV220 {
  FixpipeParamsV220() = default;
  FixpipeParamsV220(sim::Field nSize, sim::Field mSize, sim::Field srcStride, sim::Field dstStride, bool reluEn)
      : nSize(nSize), mSize(mSize), srcStride(srcStride), dstStride(dstStride), reluEn(reluEn) {}
  FixpipeParamsV220(sim::Field nSize, sim::Field mSize, sim::Field srcStride, sim::Field dstStride, bool reluEn,
                    QuantMode_t quantPre, uint64_t deqScalar, sim::Field ndNum, sim::Field srcNdStride,
                    sim::Field dstNdStride, sim::Field unitFlag, bool isChannelSplit = false)
      : nSize(nSize),
        mSize(mSize),
        srcStride(srcStride),
        dstStride(dstStride),
        reluEn(reluEn),
        quantPre(quantPre),
        deqScalar(deqScalar),
        ndNum(ndNum),
        srcNdStride(srcNdStride),
        dstNdStride(dstNdStride),
        unitFlag(unitFlag),
        isChannelSplit(isChannelSplit) {}
  sim::Field nSize = 0, mSize = 0, srcStride = 0, dstStride = 0;
  bool reluEn = false;
  QuantMode_t quantPre = NoQuant;
  uint64_t deqScalar = 0;
  sim::Field ndNum = 1, srcNdStride = 0, dstNdStride = 0, unitFlag = 0;
  bool isChannelSplit = false;
  SIM_FIELDS(FixpipeParamsV220, nSize, mSize, srcStride, dstStride, reluEn, quantPre, deqScalar, ndNum, srcNdStride,
             dstNdStride, unitFlag, isChannelSplit)
};
using FixpipeParamsM300 = FixpipeParamsV220;
using FixpipeParamsM310 = FixpipeParamsV220;

struct Nz2NdParams {
  Nz2NdParams() = default;
  Nz2NdParams(sim::Field ndNum, sim::Field srcNdStride, sim::Field dstNdStride)
      : ndNum(ndNum), srcNdStride(srcNdStride), dstNdStride(dstNdStride) {}
  Nz2NdParams(bool nz2ndEn, sim::Field ndNum, sim::Field srcNdStride, sim::Field dstNdStride, sim::Field originalNSize)
      : ndNum(ndNum),
        srcNdStride(srcNdStride),
        dstNdStride(dstNdStride),
        originalNSize(originalNSize),
        nz2ndEn(nz2ndEn) {}
  sim::Field ndNum = 1, srcNdStride = 0, dstNdStride = 0;
  sim::Field originalNSize = 0;  // this and the next are for FixpipeParams only
  bool nz2ndEn = false;
  SIM_FIELDS(FixpipeMatrices, ndNum, srcNdStride, dstNdStride)
};

struct Nz2DnParams {
  Nz2DnParams() = default;
  Nz2DnParams(sim::Field dnNum, sim::Field srcNzMatrixStride, sim::Field dstDnMatrixStride, sim::Field srcNzC0Stride)
      : dnNum(dnNum),
        srcNzMatrixStride(srcNzMatrixStride),
        dstDnMatrixStride(dstDnMatrixStride),
        srcNzC0Stride(srcNzC0Stride) {}
  sim::Field dnNum = 1, srcNzMatrixStride = 0, dstDnMatrixStride = 0, srcNzC0Stride = 0;
  SIM_FIELDS(column_matrices, dnNum, srcNzMatrixStride, dstDnMatrixStride, srcNzC0Stride)
};

template <CO2Layout format>
struct TransformParams {
  using PARAMS = std::conditional_t<format == CO2Layout::NZ, uint8_t,
                                    std::conditional_t<format == CO2Layout::ROW_MAJOR, Nz2NdParams, Nz2DnParams>>;
};

template <CO2Layout format = CO2Layout::ROW_MAJOR>
struct FixpipeParamsArch3510 {
  FixpipeParamsArch3510() = default;
  FixpipeParamsArch3510(sim::Field nSize, sim::Field mSize, sim::Field srcStride, sim::Field dstStride)
      : nSize(nSize), mSize(mSize), srcStride(srcStride), dstStride(dstStride) {}
  sim::Field nSize = 0, mSize = 0, srcStride = 0, dstStride = 0, unitFlag = 0, dualDstCtl = 0;
  QuantMode_t quantPre = NoQuant;
  uint64_t deqScalar = 0, reluScalar = 0, vectorRelu = 0;
  bool reluEn = false, subBlockId = false, isChannelSplit = false;
  ReluMode preReluMode = ReluMode::NO_RELU;
  ClipReluMode preClipReluMode = ClipReluMode::NOCLIP_RELU;
  typename TransformParams<format>::PARAMS params = {};
  SIM_FIELDS(fixpipe_params_c310, nSize, mSize, srcStride, dstStride, unitFlag, dualDstCtl, quantPre, deqScalar, reluEn,
             subBlockId, isChannelSplit, preReluMode, preClipReluMode, params)
};

template <CO2Layout format = CO2Layout::ROW_MAJOR>
struct FixpipeParamsC310 : FixpipeParamsArch3510<format> {
  using FixpipeParamsArch3510<format>::FixpipeParamsArch3510;
};

struct QuantParams {
  QuantParams(QuantMode_t quantPre = NoQuant, uint64_t deqScalar = 0) : quantPre(quantPre), deqScalar(deqScalar) {}
  QuantMode_t quantPre;
  uint64_t deqScalar;
};

// The oldest form, in bursts and gaps.
template <typename T = int32_t>
struct FixpipeParams {
  FixpipeParams() = default;
  FixpipeParams(sim::Field cburstNum, sim::Field burstLen, sim::Field srcStride, sim::Field dstStride)
      : cburstNum(cburstNum), burstLen(burstLen), srcStride(srcStride), dstStride(dstStride) {}
  sim::Field cburstNum = 1, burstLen = 1, srcStride = 0, dstStride = 0, unitFlag = 0;
  QuantParams quantParams;
  bool reluEn = false;
  Nz2NdParams nz2ndParams;
};

struct DataCopyCO12DstParams {
  DataCopyCO12DstParams() = default;
  DataCopyCO12DstParams(sim::Field nSize, sim::Field mSize, sim::Field dstStride, sim::Field srcStride,
                        QuantMode_t quantPre, sim::Field reluPre, bool channelSplit, bool nz2ndEn)
      : nSize(nSize),
        mSize(mSize),
        dstStride(dstStride),
        srcStride(srcStride),
        quantPre(quantPre),
        reluPre(reluPre),
        channelSplit(channelSplit),
        nz2ndEn(nz2ndEn) {}
  sim::Field nSize = 0, mSize = 0, dstStride = 0, srcStride = 0;
  QuantMode_t quantPre = NoQuant;
  sim::Field reluPre = 0, unitFlag = 0, clipReluPre = 0, eltWiseOp = 0, sid = 0;
  bool channelSplit = false, nz2ndEn = false;
  SIM_FIELDS(DataCopyCO12DstParams, nSize, mSize, dstStride, srcStride, quantPre, reluPre, unitFlag, clipReluPre,
             eltWiseOp, sid, channelSplit, nz2ndEn)
};

#define SIM_FIXPIPES(Dst, Params)                                                                       \
  template <typename T, typename U, const FixpipeConfig& config = CFG_ROW_MAJOR>                        \
  void Fixpipe(const Dst<T>& dst, const LocalTensor<U>& src, const Params& params) {                    \
    sim::record("fixpipe_in_layout", dst, sim::inL0C(src), nullptr, params, config.format);             \
  }                                                                                                     \
  template <typename T, typename U, const FixpipeConfig& config = CFG_ROW_MAJOR, typename S = uint64_t> \
  void Fixpipe(const Dst<T>& dst, const LocalTensor<U>& src, const LocalTensor<S>& cbufWorkspace,       \
               const Params& params) {                                                                  \
    sim::record("fixpipe_in_layout", dst, sim::inL0C(src), cbufWorkspace, params, config.format);       \
  }
SIM_FIXPIPES(GlobalTensor, FixpipeParamsV220)
SIM_FIXPIPES(LocalTensor, FixpipeParamsV220)
SIM_FIXPIPES(GlobalTensor, FixpipeParamsArch3510<config.format>)
SIM_FIXPIPES(LocalTensor, FixpipeParamsArch3510<config.format>)
#undef SIM_FIXPIPES

template <typename Dst, typename U, typename Words, typename V>
void Fixpipe(const Dst& dst, const LocalTensor<U>& src, const Words& cbufWorkspace, const FixpipeParams<V>& p) {
  FixpipeParamsV220 rest(p.nz2ndParams.originalNSize, 0, p.srcStride, p.dstStride, p.reluEn, p.quantParams.quantPre,
                         p.quantParams.deqScalar, p.nz2ndParams.ndNum, p.nz2ndParams.srcNdStride,
                         p.nz2ndParams.dstNdStride, p.unitFlag);
  sim::record("fixpipe_in_bursts", dst, src, cbufWorkspace, p.cburstNum, p.burstLen, p.nz2ndParams.nz2ndEn, rest);
}
template <typename Dst, typename U, typename V>
void Fixpipe(const Dst& dst, const LocalTensor<U>& src, const FixpipeParams<V>& params) {
  Fixpipe(dst, src, nullptr, params);
}

template <typename T, bool setRelu = false>
void SetFixPipeConfig(const LocalTensor<T>& preData, bool isUnitFlag = false) {
  if (setRelu) sim::lacking("SetFixPipeConfig with setRelu");
  sim::record("set_fix_pipe_config", preData, isUnitFlag);
}
// The chips ignore reluPre.
template <typename T>
void SetFixPipeConfig(const LocalTensor<T>& /*reluPre*/, const LocalTensor<T>& quantPre, bool isUnitFlag = false) {
  sim::record("set_fix_pipe_config", quantPre, isUnitFlag);
}
// An inner name of the vendor's, which libraries call.
template <typename T>
void SetFixPipeConfigImpl(const LocalTensor<T>& quantPre, bool isUnitFlag = false) {
  SetFixPipeConfig(quantPre, isUnitFlag);
}
inline void SetFixpipeNz2ndFlag(sim::Field ndNum, sim::Field srcNdStride, sim::Field dstNdStride) {
  sim::record("set_fixpipe_nz2nd_flag", ndNum, srcNdStride, dstNdStride);
}
inline void SetFixpipePreQuantFlag(uint64_t config) { sim::record("set_fix_pipe_pre_quant_flag", config); }
inline void SetFixPipeClipRelu(uint64_t config) { sim::record("SetFixPipeClipRelu", config); }
template <typename T>
void SetFixPipeAddr(const LocalTensor<T>& eleWiseData, sim::Field c0ChStride) {
  sim::record("SetFixPipeAddr", eleWiseData, c0ChStride);
}

}  // namespace AscendC
