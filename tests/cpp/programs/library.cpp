// Kernels for the tests of launching, folding and scalar access.
#include "kernel_operator.h"

using namespace AscendC;

struct Shape2 {
  int32_t rows;
  int64_t columns;
};

extern "C" __global__ __vector__ void echo(GM_ADDR out, GM_ADDR absent, Shape2 shape, uint8_t small, half scale,
                                           bool flag) {
  GlobalTensor<float> values;
  values.SetGlobalBuffer((__gm__ float*)out);
  float all[] = {float(!absent), float(shape.rows), float(shape.columns), float(small), float(scale), float(flag)};
  for (int index = 0; index < 6; ++index) values.SetValue(index, all[index]);
}

// Each step names a tile to load, a tile to store to, what to do between, and whether to look at a value.
struct Step {
  int32_t from, to, work, peeks;
};
constexpr int kTile = 64;

extern "C" __global__ __vector__ void follow(GM_ADDR x, GM_ADDR y, GM_ADDR plan, int count, int buffers, int tiles) {
  TPipe pipe;
  TQue<TPosition::VECIN, 1> in;
  TQue<TPosition::VECOUT, 1> out;
  pipe.InitBuffer(in, buffers + GetBlockIdx() % 2, kTile * 4);
  pipe.InitBuffer(out, buffers, kTile * 4);
  GlobalTensor<float> source, target;
  source.SetGlobalBuffer((__gm__ float*)x);
  target.SetGlobalBuffer((__gm__ float*)y + GetBlockIdx() * tiles * kTile);
  for (int index = 0; index < count; ++index) {
    Step step = ((__gm__ Step*)plan)[index];
    auto loaded = in.AllocTensor<float>();
    DataCopy(loaded, source[step.from * kTile], kTile);
    in.EnQue(loaded);
    loaded = in.DeQue<float>();
    auto result = out.AllocTensor<float>();
    if (step.work == 0) {
      Adds(result, loaded, 1.0f, kTile);
    } else {
      Muls(result, loaded, float(step.work), kTile);
    }
    if (step.peeks) Adds(result, result, result.GetValue(0), kTile);
    in.FreeTensor(loaded);
    out.EnQue(result);
    result = out.DeQue<float>();
    DataCopy(target[step.to * kTile], result, kTile);
    out.FreeTensor(result);
  }
}

// Reads the data, overwrites it by a copy, and reads it again.
extern "C" __global__ __vector__ void reread(GM_ADDR data, GM_ADDR seen) {
  GlobalTensor<int32_t> global;
  global.SetGlobalBuffer((__gm__ int32_t*)data);
  LocalTensor<int32_t> local(TPosition::VECCALC, 0, 8);
  auto* out = (__gm__ int32_t*)seen;
  out[0] = global.GetValue(0) + global.GetValue(1);
  Duplicate(local, 50, 8);
  PipeBarrier<PIPE_ALL>();
  DataCopy(global, local, 8);
  PipeBarrier<PIPE_ALL>();
  DataCacheCleanAndInvalid<int32_t, CacheLine::SINGLE_CACHE_LINE>(global);
  out[1] = global.GetValue(0) + out[0];
}

// None of these says which cores it is for.
template <bool OnCube, bool OnVector>
__aicore__ inline void Load(GM_ADDR x) {
  GlobalTensor<half> global;
  global.SetGlobalBuffer((__gm__ half*)x);
  if (OnCube) DataCopy(LocalTensor<half>(TPosition::A1, 0, 256), global, 256);
  if (OnVector) DataCopy(LocalTensor<half>(TPosition::VECIN, 0, 256), global, 256);
}
extern "C" __global__ __aicore__ void on_cube(GM_ADDR x) { Load<true, false>(x); }
extern "C" __global__ __aicore__ void on_vector(GM_ADDR x) { Load<false, true>(x); }
extern "C" __global__ __aicore__ void on_both(GM_ADDR x) { Load<true, true>(x); }
extern "C" __global__ __aicore__ void late_cube(GM_ADDR x) {
  GetBlockIdx() == 2 ? Load<true, true>(x) : Load<false, true>(x);
}
extern "C" __global__ __aicore__ void late_vector(GM_ADDR x) {
  GetBlockIdx() == 2 ? Load<true, true>(x) : Load<true, false>(x);
}
extern "C" __global__ __aicore__ void only_late_cube(GM_ADDR x) {
  if (GetBlockIdx() == 2) Load<true, false>(x);
}
extern "C" __global__ __vector__ void endless() {
  LocalTensor<float> local(TPosition::VECIN, 0, 64);
  for (float value = 0;; ++value) Duplicate(local, value, 64);
}
extern "C" __global__ __aicore__ void one_to_one(GM_ADDR x) {
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_1);
  Load<true, true>(x);
}
extern "C" __global__ __aicore__ void unscheduled() {
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
  SyncAll();
}
extern "C" __global__ __vector__ void crash(int64_t address) { *(volatile int*)address = 1; }

struct Loop {
  int32_t to, left, right, step, count;
};
constexpr int kElements = 8192;

// With `apart`, a call that takes no time stands between the rounds, so that each access is forwarded by itself.
extern "C" __global__ __vector__ void scalar_loops(GM_ADDR x, GM_ADDR plan, int count, bool apart) {
  TPipe pipe;
  GlobalTensor<uint32_t> all;
  all.SetGlobalBuffer((__gm__ uint32_t*)x + GetBlockIdx() * kElements);
  LocalTensor<uint32_t> in(TPosition::VECIN, 0, kElements), out(TPosition::VECOUT, 0, kElements);
  DataCopy(in, all, kElements);
  for (int index = 0; index < count; ++index) {
    Loop loop = ((__gm__ Loop*)plan)[index];
    auto* raw = (__ubuf__ uint32_t*)out.GetPhyAddr();
    for (int at = 0; at < loop.count; ++at) {
      uint32_t left = in.GetValue(loop.left + at * loop.step);
      out.SetValue(loop.to + at, left + 3 * raw[loop.right + at]);
      if (apart) pipe.FetchEventID(HardEvent::V_S);
    }
  }
  DataCopy(all, out, kElements);
}

const __gm__ int32_t kSquares[2][8] = {{0, 1, 4, 9, 16, 25, 36, 49}, {64, 81, 100, 121, 144, 169, 196, 225}};
struct Tables {
  static constexpr __gm__ int32_t kLong[2048] = {-1};
};
int32_t onHost[8];

extern "C" __global__ __vector__ void look_up(GM_ADDR out, int which, int start) {
  static __gm__ const int32_t kOwn[]{8, 7, 6, 5, 4, 3, 2, 1};
  const int32_t* tables[] = {kSquares[0], Tables::kLong, kOwn, onHost};
  GlobalTensor<int32_t> table, result;
  table.SetGlobalBuffer((__gm__ int32_t*)tables[which] + start);
  result.SetGlobalBuffer((__gm__ int32_t*)out + 16 * GetBlockIdx());
  LocalTensor<int32_t> row(TPosition::VECIN, 0, 16);
  DataCopy(row, table, 8);
  PipeBarrier<PIPE_ALL>();
  row.SetValue(8, table.GetValue(1));
  DataCopyPad(result, row, {1, 36, 0, 0});
}

// With a `rounds` of 0 it never ends.
extern "C" __global__ __vector__ void add_up(GM_ADDR data, int rounds) {
  GlobalTensor<int32_t> numbers;
  numbers.SetGlobalBuffer((__gm__ int32_t*)data);
  numbers.SetValue(0, 3);
  while (!rounds && numbers.GetValue(0)) {
  }
  int32_t sum = 0;
  for (int round = 0; round < rounds; ++round) sum += numbers.GetValue(0);
  numbers.SetValue(1, sum);
}

extern "C" __global__ __vector__ void spin(int step) {
  for (int at = 0; at < 10;) at += step;
}
