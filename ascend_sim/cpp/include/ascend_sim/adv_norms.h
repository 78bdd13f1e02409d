// The vector library's norms.
#pragma once
#include "ascend_sim/adv_forms.h"

namespace AscendC {

struct LayerNormPara {
  uint32_t aLength, rLength, rLengthWithPadding;
  SIM_FIELDS(LayerNormPara, aLength, rLength, rLengthWithPadding)
};
using NormalizePara = LayerNormPara;

struct LayerNormConfig {
  bool isNoBeta = false, isNoGamma = false, isOnlyOutput = false, isOutputRstd = true;
};
struct NormalizeConfig {
  ReducePattern reducePattern = ReducePattern::AR;
  int32_t aLength = -1;
  bool isNoBeta = false, isNoGamma = false, isOnlyOutput = false;
};
inline constexpr LayerNormConfig LNCFG_NORM;
inline constexpr NormalizeConfig NLCFG_NORM, NLCFG_NOBETA{{}, -1, true}, NLCFG_NOGAMMA{{}, -1, false, true},
    NLCFG_NOOPT{{}, -1, true, true};

struct LayerNormGradShapeInfo {
  DataFormat dataFormat = DataFormat::ND;
};

#define SIM_BASIC_BLOCK SIM_REUSE, bool isBasicBlock = false
#define SIM_RESULTS SIM_OF(T, dst), SIM_OF(T, mean), SIM_OF(T, variance), SIM_OF(T, src)
#define SIM_NORM(Name, python, Tiling)                                                       \
  SIM_ADV(Name, python, (SIM_BASIC_BLOCK), (SIM_RESULTS, SIM_OF(T, gamma), SIM_OF(T, beta)), \
          (, PrimT<T> epsilon, const Tiling& tiling),                                        \
          (dst, mean, variance, src, gamma, beta, epsilon, tiling, sharedTmpBuffer))
SIM_NORM(LayerNorm, "layernorm", LayerNormTiling)
SIM_NORM(GroupNorm, "groupnorm", GroupNormTiling)
SIM_NORM(BatchNorm, "batchnorm", BatchNormTiling)
SIM_ADV(DeepNorm, "deepnorm", (SIM_BASIC_BLOCK), (SIM_RESULTS, SIM_OF(T, gx), SIM_OF(T, beta), SIM_OF(T, gamma)),
        (, PrimT<T> alpha, PrimT<T> epsilon, const DeepNormTiling& tiling),
        (dst, mean, variance, src, gx, beta, gamma, alpha, epsilon, tiling, sharedTmpBuffer))
#undef SIM_NORM
#undef SIM_RESULTS
#undef SIM_BASIC_BLOCK

SIM_ADV(RmsNorm, "rmsnorm", (typename T, bool isBasicBlock = false), (SIM_DST_SRC(T), SIM_OF(T, gamma)),
        (, PrimT<T> epsilon, const RmsNormTiling& tiling), (dst, src, gamma, epsilon, tiling, sharedTmpBuffer))

#define SIM_WEIGHTS \
  sim::Wanted<U>{gamma, !config.isNoGamma}, sim::Wanted<U> { beta, !config.isNoBeta }
SIM_ADV(LayerNorm, "layernorm_rstd", (typename U, SIM_REUSE, const LayerNormConfig& config = LNCFG_NORM),
        (SIM_OF(T, dst), SIM_OF(float, mean), SIM_OF(float, rstd), SIM_OF(T, src), SIM_OF(U, gamma), SIM_OF(U, beta),
         float epsilon),
        (, const LayerNormPara& para, const LayerNormSeparateTiling&),
        (dst, mean, rstd, src, SIM_WEIGHTS, epsilon, para, sharedTmpBuffer, config.isOutputRstd))
SIM_ADV(Normalize, "normalize", (typename U, SIM_REUSE, const NormalizeConfig& config = NLCFG_NORM),
        (SIM_OF(T, dst), SIM_OF(float, rstd), SIM_OF(float, mean), SIM_OF(float, variance), SIM_OF(T, src),
         SIM_OF(U, gamma), SIM_OF(U, beta)),
        (, float epsilon, const NormalizePara& para),
        (dst, rstd, mean, variance, src, SIM_WEIGHTS, epsilon, para, sharedTmpBuffer))
#undef SIM_WEIGHTS

SIM_ADV(LayerNormGrad, "layernorm_grad", (SIM_REUSE),
        (SIM_OF(T, pdX), SIM_OF(T, resForGamma), SIM_OF(T, dy), SIM_OF(T, src), SIM_OF(T, variance), SIM_OF(T, mean),
         SIM_OF(T, gamma)),
        (, PrimT<T> epsilon, const LayerNormGradTiling& tiling, const LayerNormGradShapeInfo& = {}),
        (pdX, resForGamma, dy, src, variance, mean, gamma, epsilon, tiling, sharedTmpBuffer))
SIM_ADV(LayerNormGradBeta, "layernorm_grad_beta", (SIM_REUSE),
        (SIM_OF(T, pdGamma), SIM_OF(T, pdBeta), SIM_OF(T, resForGamma), SIM_OF(T, dy)),
        (, const LayerNormGradBetaTiling& tiling), (pdGamma, pdBeta, resForGamma, dy, tiling, sharedTmpBuffer))

struct WelfordUpdateConfig {
  bool isInplace = false;
};
struct WelfordFinalizeConfig {
  bool isCorrection = false;
};
inline constexpr WelfordUpdateConfig WFUPDATE_DEFAULT_CFG;
inline constexpr WelfordFinalizeConfig WFFINALIZE_DEFAULT_CFG;
struct WelfordUpdateParam {
  uint32_t rnLength, abLength, abComputeLength;
  float nRec;
  SIM_FIELDS(WelfordUpdateParam, rnLength, abLength, abComputeLength, nRec)
};
struct WelfordFinalizePara {
  uint32_t rnLength, abLength, headCount, headCountLength, tailCount, tailCountLength;
  float abRec, rRec, rRecWithCorrection = 0;
  SIM_FIELDS(WelfordFinalizePara, rnLength, abLength, headCount, headCountLength, tailCount, tailCountLength, abRec,
             rRec, rRecWithCorrection)
};

#define SIM_STATES(U) SIM_OF(U, mean), SIM_OF(U, variance), SIM_OF(U, inMean), SIM_OF(U, inVariance)
#define SIM_FINAL (bool isReuseSource = false, const WelfordFinalizeConfig& config = WFFINALIZE_DEFAULT_CFG)
SIM_ADV(WelfordUpdate, "welford_update",
        (typename T, typename U, bool isReuseSource = false, const WelfordUpdateConfig& config = WFUPDATE_DEFAULT_CFG),
        (SIM_STATES(U), SIM_OF(T, src)), (, const WelfordUpdateParam& para),
        (mean, variance, inMean, inVariance, src, para, sharedTmpBuffer, config.isInplace))
SIM_ADV(WelfordFinalize, "welford_finalize", SIM_FINAL, (SIM_STATES(float)), (, const WelfordFinalizePara& para),
        (mean, variance, inMean, inVariance, para, nullptr, sharedTmpBuffer, config.isCorrection))
SIM_ADV(WelfordFinalize, "welford_finalize", SIM_FINAL, (SIM_STATES(float), SIM_OF(int32_t, counts)),
        (, const WelfordFinalizePara& para),
        (mean, variance, inMean, inVariance, para, counts, sharedTmpBuffer, config.isCorrection))
#undef SIM_STATES
#undef SIM_FINAL

}  // namespace AscendC
