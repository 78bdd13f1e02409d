// Mmad, with its MX and sparse forms and its modes.
#pragma once
#include "ascend_sim/tensors.h"

namespace AscendC {

struct MmadParams {
  MmadParams() = default;
  MmadParams(sim::Field m, sim::Field n, sim::Field k, sim::Field unitFlag, bool cmatrixSource, bool cmatrixInitVal)
      : m(m), n(n), k(k), unitFlag(unitFlag), cmatrixSource(cmatrixSource), cmatrixInitVal(cmatrixInitVal) {}
  MmadParams(sim::Field m, sim::Field n, sim::Field k, bool isBias, sim::Field fmOffset, bool enSsparse,
             bool enWinogradA, bool enWinogradB)
      : m(m),
        n(n),
        k(k),
        fmOffset(fmOffset),
        isBias(isBias),
        enSsparse(enSsparse),
        enWinogradA(enWinogradA),
        enWinogradB(enWinogradB) {}
  sim::Field m = 0, n = 0, k = 0, unitFlag = 0, fmOffset = 0;
  bool isBias = false, enSsparse = false, enWinogradA = false, enWinogradB = false, kDirectionAlign = false,
       cmatrixSource = false, cmatrixInitVal = true, disableGemv = false;
  SIM_FIELDS(MmadParams, m, n, k, unitFlag, fmOffset, isBias, enSsparse, enWinogradA, enWinogradB, kDirectionAlign,
             cmatrixSource, cmatrixInitVal, disableGemv)
};

#define SIM_MMAD(Name, python)                                                                 \
  template <typename T, typename U, typename S>                                                \
  void Name(const LocalTensor<T>& dst, const LocalTensor<U>& fm, const LocalTensor<S>& filter, \
            const MmadParams& params) {                                                        \
    sim::record(python, sim::inL0C(dst), fm, filter, params);                                  \
  }                                                                                            \
  template <typename T, typename U, typename S, typename V>                                    \
  void Name(const LocalTensor<T>& dst, const LocalTensor<U>& fm, const LocalTensor<S>& filter, \
            const LocalTensor<V>& bias, const MmadParams& params) {                            \
    sim::record(python, sim::inL0C(dst), fm, filter, bias, params);                            \
  }
SIM_MMAD(Mmad, "mmad")
SIM_MMAD(MmadMx, "mmad_mx")
#undef SIM_MMAD

template <typename T = int32_t, typename U = int8_t>
void MmadWithSparse(const LocalTensor<T>& dst, const LocalTensor<U>& fm, const LocalTensor<U>& filter,
                    const MmadParams& params) {
  sim::record("mmad_with_sparse", dst, fm, filter, params);
}

enum class HF32Mode { ENABLE, DISABLE };
enum class HF32TransMode { NEAREST_ZERO, NEAREST_EVEN };

inline void SetHF32Mode(bool on) { sim::record("set_hf32_mode", on); }
inline void SetHF32Mode(HF32Mode mode) { SetHF32Mode(mode == HF32Mode::ENABLE); }
inline void SetHF32TransMode(bool mode) { sim::record("set_hf32_trans_mode", mode); }
inline void SetHF32TransMode(HF32TransMode mode) { SetHF32TransMode(mode == HF32TransMode::NEAREST_ZERO); }
inline void SetMMLayoutTransform(bool alongN) { sim::record("set_mm_layout_transform", alongN); }
inline void SetMMRowMajor() { SetMMLayoutTransform(true); }
inline void SetMMColumnMajor() { SetMMLayoutTransform(false); }

}  // namespace AscendC
