// C = A1 x B1 + A2 x B2 + ..., summed in L0C or on the vector unit. One cube core does the whole of C.
#include "kernel_operator.h"

using AscendC::GlobalTensor, AscendC::LocalTensor, AscendC::TPosition, AscendC::TQue;

constexpr uint16_t M = 32, N = 32, K = 32;
constexpr uint16_t PRODUCT_READY = 0;  // the cross-core flag's id

template <typename T>
__aicore__ inline GlobalTensor<T> TensorAt(GM_ADDR address, uint32_t offset) {
  GlobalTensor<T> tensor;
  tensor.SetGlobalBuffer((__gm__ T*)address + offset);
  return tensor;
}

// GM to L1 to L0 to Mmad with double buffers, and from L0C out to GM.
class Cube {
 public:
  __aicore__ inline Cube(AscendC::TPipe& pipe, GM_ADDR a, GM_ADDR b) : a(a), b(b) {
    pipe.InitBuffer(a1, 2, M * K * sizeof(half));
    pipe.InitBuffer(a2, 2, M * K * sizeof(half));
    pipe.InitBuffer(b1, 2, K * N * sizeof(half));
    pipe.InitBuffer(b2, 2, K * N * sizeof(half));
    pipe.InitBuffer(co1, 1, M * N * sizeof(float));
  }

  __aicore__ inline LocalTensor<float> Start() { return co1.AllocTensor<float>(); }

  // c = A x B for one term, or c += A x B with `add`.
  __aicore__ inline void Multiply(const LocalTensor<float>& c, uint32_t term, bool add) {
    LocalTensor<half> left = Load(a1, a2, TensorAt<half>(a, term * M * K), M, K);
    LocalTensor<half> right = Load(b1, b2, TensorAt<half>(b, term * K * N), K, N);
    if (add) AscendC::PipeBarrier<PIPE_M>();  // so small an Mmad could overtake the one before it
    AscendC::MmadParams params;
    params.m = M;
    params.n = N;
    params.k = K;
    params.cmatrixInitVal = !add;
    AscendC::Mmad(c, left, right, params);
    a2.FreeTensor(left);
    b2.FreeTensor(right);
  }

  __aicore__ inline void WriteOut(const GlobalTensor<float>& target, LocalTensor<float> c) {
    co1.EnQue(c);
    c = co1.DeQue<float>();
    AscendC::FixpipeParamsV220 params;
    params.nSize = N;
    params.mSize = M;
    params.srcStride = M;
    params.dstStride = N;
    AscendC::Fixpipe(target, c, params);
    co1.FreeTensor(c);
  }

 private:
  // A row-major matrix, through L1 into L0A or L0B.
  template <typename L1, typename L0>
  __aicore__ inline static LocalTensor<half> Load(L1& l1, L0& l0, const GlobalTensor<half>& source, uint16_t rows,
                                                  uint16_t columns) {
    LocalTensor<half> staged = l1.template AllocTensor<half>();
    AscendC::DataCopy(staged, source, AscendC::Nd2NzParams{1, rows, columns, 0, columns, rows, 1, 0});
    l1.EnQue(staged);

    staged = l1.template DeQue<half>();
    LocalTensor<half> block = l0.template AllocTensor<half>();
    AscendC::LoadData3DParamsV2<half> window;
    window.l1H = 1;
    window.l1W = window.mExtension = rows;
    window.channelSize = window.kExtension = columns;
    AscendC::LoadData(block, staged, window);
    l1.FreeTensor(staged);
    l0.EnQue(block);
    return l0.template DeQue<half>();
  }

  GM_ADDR a;
  GM_ADDR b;
  TQue<TPosition::A1, 1> a1;
  TQue<TPosition::A2, 1> a2;
  TQue<TPosition::B1, 1> b1;
  TQue<TPosition::B2, 1> b2;
  TQue<TPosition::CO1, 1> co1;
};

// One of the two vector cores adds up its half of the rows of every product.
__aicore__ inline void AddProducts(AscendC::TPipe& pipe, GM_ADDR c, GM_ADDR workspace, uint32_t terms) {
  constexpr uint16_t rows = M / 2;
  const uint32_t offset = AscendC::GetSubBlockIdx() * rows * N;
  const AscendC::DataCopyParams bursts{rows, N * sizeof(float) / 32, 0, 0};
  TQue<TPosition::VECIN, 1> inputs;
  TQue<TPosition::VECOUT, 1> outputs;
  pipe.InitBuffer(inputs, 2, rows * N * sizeof(float));
  pipe.InitBuffer(outputs, 1, rows * N * sizeof(float));

  LocalTensor<float> first, total = outputs.AllocTensor<float>();
  for (uint32_t term = 0; term < terms; term++) {
    AscendC::CrossCoreWaitFlag<2, PIPE_MTE2>(PRODUCT_READY);
    LocalTensor<float> latest = inputs.AllocTensor<float>();
    AscendC::DataCopy(latest, TensorAt<float>(workspace, term * M * N + offset), bursts);
    inputs.EnQue(latest);
    latest = inputs.DeQue<float>();
    if (term == 0) {
      first = latest;
      continue;
    }
    AscendC::Add(total, term == 1 ? first : total, latest, rows * N);
    if (term == 1) inputs.FreeTensor(first);
    inputs.FreeTensor(latest);
  }
  outputs.EnQue(total);
  total = outputs.DeQue<float>();
  AscendC::DataCopy(TensorAt<float>(c, offset), total, bursts);
  outputs.FreeTensor(total);
}

// The slow way: every product goes out to a workspace, comes back into UB, and is added there.
extern "C" __global__ __mix__(1, 2) void accumulate_on_vector(GM_ADDR a, GM_ADDR b, GM_ADDR c, GM_ADDR workspace,
                                                              uint32_t terms) {
  AscendC::TPipe pipe;
  if ASCEND_IS_AIC {
    Cube cube(pipe, a, b);
    for (uint32_t term = 0; term < terms; term++) {
      LocalTensor<float> product = cube.Start();
      cube.Multiply(product, term, false);
      cube.WriteOut(TensorAt<float>(workspace, term * M * N), product);
      AscendC::CrossCoreSetFlag<2, PIPE_FIX>(PRODUCT_READY);  // mode 2 flags both vector cores
    }
  }
  if ASCEND_IS_AIV {
    AddProducts(pipe, c, workspace, terms);
  }
}

// The fast way: every product lands on the same L0C tile, which leaves the core once.
extern "C" __global__ __cube__ void accumulate_in_l0c(GM_ADDR a, GM_ADDR b, GM_ADDR c, uint32_t terms) {
  AscendC::TPipe pipe;
  Cube cube(pipe, a, b);
  LocalTensor<float> total = cube.Start();
  for (uint32_t term = 0; term < terms; term++) cube.Multiply(total, term, term > 0);
  cube.WriteOut(TensorAt<float>(c, 0), total);
}
