// Two kernels that work in place, with no main: a framework launches them. Here run.py does.
#include "kernel_operator.h"

constexpr uint32_t TILE = 4096;  // elements

struct Limits {
  float low;
  float high;
};

// Passes each tile of this core's `share` elements through UB, where `compute` changes it.
template <typename Compute>
__aicore__ inline void ForEachTile(GM_ADDR values, uint32_t share, Compute compute) {
  AscendC::GlobalTensor<float> valuesGm;
  valuesGm.SetGlobalBuffer((__gm__ float*)values + AscendC::GetBlockIdx() * share, share);
  AscendC::TPipe pipe;
  AscendC::TQue<AscendC::TPosition::VECIN, 1> inputs;
  AscendC::TQue<AscendC::TPosition::VECOUT, 1> outputs;
  pipe.InitBuffer(inputs, 2, TILE * sizeof(float));
  pipe.InitBuffer(outputs, 2, TILE * sizeof(float));

  for (uint32_t at = 0; at < share; at += TILE) {
    AscendC::LocalTensor<float> x = inputs.AllocTensor<float>();
    AscendC::DataCopy(x, valuesGm[at], TILE);
    inputs.EnQue(x);

    x = inputs.DeQue<float>();
    AscendC::LocalTensor<float> y = outputs.AllocTensor<float>();
    compute(y, x);
    outputs.EnQue(y);
    inputs.FreeTensor(x);

    y = outputs.DeQue<float>();
    AscendC::DataCopy(valuesGm[at], y, TILE);
    outputs.FreeTensor(y);
  }
}

struct Leak {
  __aicore__ inline void operator()(const AscendC::LocalTensor<float>& y, const AscendC::LocalTensor<float>& x) const {
    AscendC::Muls(y, x, slope, TILE);
    AscendC::Max(y, y, x, TILE);
  }
  float slope;
};

struct Clamp {
  __aicore__ inline void operator()(const AscendC::LocalTensor<float>& y, const AscendC::LocalTensor<float>& x) const {
    AscendC::Maxs(y, x, limits.low, TILE);
    AscendC::Mins(y, y, limits.high, TILE);
  }
  Limits limits;
};

extern "C" __global__ __vector__ void leaky_relu(GM_ADDR values, uint32_t share, float slope) {
  ForEachTile(values, share, Leak{slope});
}

extern "C" __global__ __vector__ void clamp(GM_ADDR values, uint32_t share, Limits limits) {
  ForEachTile(values, share, Clamp{limits});
}
