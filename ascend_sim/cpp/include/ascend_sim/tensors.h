// LocalTensor and GlobalTensor: typed places in the chip's memories.
#pragma once
#include "ascend_sim/constants.h"
#include "ascend_sim/layout.h"

#ifndef K_MAX_SHAPE_DIM
#define K_MAX_SHAPE_DIM 8
#endif

namespace AscendC {

// cpp/arguments.py numbers the positions in the same order.
SIM_ENUM(TPosition, uint8_t, GM, A1, A2, B1, B2, C1, C2, CO1, CO2, VECIN, VECOUT, VECCALC, LCM = VECCALC, SPM,
         SHM = SPM, TSCM, C2PIPE2GM, C2PIPE2LOCAL, MAX)
using QuePosition = TPosition;
SIM_ENUM(Hardware, uint8_t, GM, UB, L1, L0A, L0B, L0C, BIAS, FIXBUF, MAX)
SIM_ENUM(CacheMode, int, CACHE_MODE_DISABLE = 0, CACHE_MODE_NORMAL = 1, CACHE_MODE_LAST = 2, CACHE_MODE_PERSISTENT = 4)
SIM_ENUM(CacheRwMode, int, READ = 1, WRITE = 2, RW = 3)
using TTagType = int32_t;

struct ShapeInfo {
  ShapeInfo() = default;
  ShapeInfo(uint8_t shapeDim, const uint32_t sizes[], uint8_t originalShapeDim, const uint32_t originalSizes[],
            DataFormat dataFormat)
      : shapeDim(shapeDim), originalShapeDim(originalShapeDim), dataFormat(dataFormat) {
    for (int axis = 0; axis < min(int(shapeDim), kMostAxes); ++axis) shape[axis] = sizes[axis];
    for (int axis = 0; axis < min(int(originalShapeDim), kMostAxes); ++axis) originalShape[axis] = originalSizes[axis];
  }
  ShapeInfo(uint8_t shapeDim, const uint32_t sizes[], DataFormat dataFormat = DataFormat::ND)
      : ShapeInfo(shapeDim, sizes, shapeDim, sizes, dataFormat) {}

  static constexpr int kMostAxes = 8;
  uint8_t shapeDim = 0, originalShapeDim = 0;
  DataFormat dataFormat = DataFormat::ND;
  uint32_t shape[kMostAxes] = {}, originalShape[kMostAxes] = {};
  SIM_FIELDS(ShapeInfo, shapeDim, shape, originalShapeDim, originalShape, dataFormat)
};

inline uint64_t GetShapeSize(const ShapeInfo& info) {
  uint64_t size = 1;
  for (int axis = 0; axis < info.shapeDim; ++axis) size *= info.shape[axis];
  return size;
}

template <typename T, TPosition Position = TPosition::GM, typename L = Layout<Shape<>, Stride<>>>
struct TensorTrait {
  using LiteType = T;
  using LiteLayoutType = L;
  static constexpr TPosition tPos = Position;

  constexpr TensorTrait(const L& layout = {}) : simLayout(layout) {}
  const L& GetLayout() const { return simLayout; }
  void SetLayout(const L& layout) { simLayout = layout; }
  auto GetShape() const { return simLayout.GetShape(); }
  auto GetStride() const { return simLayout.GetStride(); }
  L simLayout;
};

template <typename T, TPosition Position, typename L>
constexpr TensorTrait<T, Position, L> MakeTensorTrait(const L& layout) {
  return {layout};
}

}  // namespace AscendC

namespace sim {

template <typename T>
struct Primitive {
  using Type = std::remove_cv_t<T>;
};
template <typename T, AscendC::TPosition Position, typename Layout>
struct Primitive<AscendC::TensorTrait<T, Position, Layout>> : Primitive<T> {};

template <typename T>
constexpr int64_t bytesOf(int64_t elements) {
  return elements * Element<T>::bits / 8;
}

// A tensor of a TensorTrait has its layout.
template <typename T>
struct Traits {};
template <typename T, AscendC::TPosition Position, typename Layout>
struct Traits<AscendC::TensorTrait<T, Position, Layout>> : AscendC::TensorTrait<T, Position, Layout> {
  using Trait = AscendC::TensorTrait<T, Position, Layout>;
  Trait& GetTensorTrait() { return *this; }
  const Trait& GetTensorTrait() const { return *this; }
  void SetTensorTrait(const Trait& trait) { GetTensorTrait() = trait; }
};

// What both kinds of tensor have.
template <typename Tensor, typename T>
struct AnyTensor : Traits<T> {
  using PrimType = typename Primitive<T>::Type;

  PrimType& operator()(uint64_t index) const {
    auto* element = static_cast<const Tensor*>(this)->simPointer(index);
    ascend_sim_element(element, Element<PrimType>::name);
    return *element;
  }
  PrimType GetValue(uint64_t index) const { return (*this)(index); }
  template <typename Value>
  void SetValue(uint64_t index, Value value) const {
    (*this)(index) = PrimType(value);
  }

  void SetShapeInfo(const AscendC::ShapeInfo& info) {
    simShape = static_cast<const AscendC::ShapeInfo*>(ascend_sim_keep(&info, sizeof info));
  }
  AscendC::ShapeInfo GetShapeInfo() const { return simShape ? *simShape : AscendC::ShapeInfo(); }

  const AscendC::ShapeInfo* simShape = nullptr;
};

}  // namespace sim

namespace AscendC {

template <typename T>
using PrimT = typename sim::Primitive<T>::Type;

// A sim::LocalPlace under the vendor's names, by which some libraries place their tensors.
struct TBuffAddr {
  uint32_t logicPos, bufferHandle;
  int64_t bufferAddr, dataLen;
};

template <typename T>
class LocalTensor : public sim::AnyTensor<LocalTensor<T>, T> {
 public:
  using PrimType = PrimT<T>;

  LocalTensor() = default;
  LocalTensor(TPosition position, uint32_t address, uint32_t elements)
      : simPlace{uint32_t(position), 0, address, sim::bytesOf<PrimType>(elements)} {}
  template <typename L, typename = std::enable_if_t<is_layout_v<L>>>
  LocalTensor(uint32_t address, const L& layout) : LocalTensor(T::tPos, address, layout.GetSize()) {
    this->SetLayout(layout);
  }
  template <typename Trait = T, typename L = typename Trait::LiteLayoutType>
  LocalTensor(uint32_t address) : LocalTensor(address, L()) {}

  LocalTensor operator[](uint32_t offset) const {
    LocalTensor rest = *this;
    rest.simPlace.address = int32_t(simPlace.address + sim::bytesOf<PrimType>(offset));
    rest.simPlace.size -= rest.simPlace.address - simPlace.address;
    return rest;
  }
  template <typename Other>
  LocalTensor<Other> ReinterpretCast() const {
    LocalTensor<Other> same;
    same.simPlace = simPlace, same.simShape = this->simShape;
    return same;
  }
  template <typename Other>
  void SetAddrWithOffset(const LocalTensor<Other>& src, uint32_t offset) {
    simPlace = src[offset].simPlace;
  }
  // For the forms such as `dst = a + b`.
  template <typename Formula, typename = typename Formula::SimFormula>
  void operator=(const Formula& formula) {
    formula.assignTo(*this);
  }

  // Its low 32 bits are the address in the buffer, and as a whole it is a pointer that scalar code can use.
  uint64_t GetPhyAddr(uint32_t offset = 0) const { return uint64_t(simPointer(offset)); }
  int32_t GetPosition() const { return simPlace.position; }
  uint32_t GetSize() const { return simPlace.size * 8 / sim::Element<PrimType>::bits; }
  uint32_t GetLength() const { return simPlace.size; }
  void SetSize(uint32_t elements) { simPlace.size = sim::bytesOf<PrimType>(elements); }
  void SetBufferLen(uint32_t bytes) { simPlace.size = bytes; }
  void SetAddr(const TBuffAddr& address) { address_ = address; }
  void InitBuffer(uint32_t address, uint32_t elements) { simPlace.address = address, SetSize(elements); }
  void SetUserTag(TTagType tag) { sim::record(".set_user_tag", *this, tag); }
  TTagType GetUserTag() const { return sim::ask<TTagType>(".get_user_tag", *this); }

  PrimType* simPointer(uint32_t offset) const {
    uint32_t address = simPlace.address + sim::bytesOf<PrimType>(offset);
    return reinterpret_cast<PrimType*>(sim::kWindows + (sim::Word(simPlace.position) << sim::kWindowBits) + address);
  }
  union {
    sim::LocalPlace simPlace{};
    TBuffAddr address_;
  };
};

template <typename T>
class GlobalTensor : public sim::AnyTensor<GlobalTensor<T>, T> {
 public:
  using PrimType = PrimT<T>;

  void SetGlobalBuffer(const PrimType* buffer, uint64_t elements = 0) {
    simPlace.pointer = buffer, bufferSize_ = elements;
    if (buffer && (sim::Word(buffer) - sim::kWindows) >> sim::kWindowBits >= sim::kWindowCount &&
        ascend_sim_in_kernel()) {
      simPlace.pointer = sim::ask<void*>("table_in_device", sim::Word(buffer));
    }
  }
  GlobalTensor operator[](uint64_t offset) const {
    GlobalTensor rest = *this;
    rest.simPlace.pointer = simPointer(offset), rest.bufferSize_ = bufferSize_ - offset;
    return rest;
  }
  template <typename Other>
  GlobalTensor<Other> ReinterpretCast() const {
    GlobalTensor<Other> same;
    same.simPlace = simPlace;
    same.bufferSize_ = bufferSize_ * sim::Element<PrimType>::bits / sim::Element<PrimT<Other>>::bits;
    return same;
  }
  template <CacheRwMode rwMode = CacheRwMode::RW>
  void SetL2CacheHint(CacheMode mode) {
    simPlace.bypassL2 = mode == CacheMode::CACHE_MODE_DISABLE;
  }

  const PrimType* GetPhyAddr() const { return simPointer(0); }
  PrimType* GetPhyAddr(uint64_t offset) const { return simPointer(offset); }
  uint64_t GetSize() const { return bufferSize_; }

  PrimType* simPointer(uint64_t offset) const {
    return reinterpret_cast<PrimType*>(sim::Word(simPlace.pointer) + sim::bytesOf<PrimType>(offset));
  }
  union {
    sim::GlobalPlace simPlace{};
    PrimType* address_;  // the vendor's name for the pointer, which kernels read
  };
  uint64_t bufferSize_ = 0;
};

template <Hardware hard = Hardware::UB>
class LocalMemAllocator {
 public:
  LocalMemAllocator() { allocator.make("LocalMemAllocator", hard); }
  uint32_t GetCurAddr() const { return sim::ask<uint32_t>(".get_cur_addr", allocator); }
  template <TPosition pos, typename T>
  LocalTensor<T> Alloc(uint32_t tileSize) {
    return sim::ask<LocalTensor<T>>(".alloc", allocator, pos, sim::type<PrimT<T>>(), tileSize);
  }
  template <TPosition pos, typename T, uint32_t tileSize>
  LocalTensor<T> Alloc() {
    return Alloc<pos, T>(tileSize);
  }
  template <typename T>
  LocalTensor<T> Alloc(uint32_t tileSize) {
    return Alloc<kPositions[int(hard)], T>(tileSize);
  }
  template <typename T, uint32_t tileSize>
  LocalTensor<T> Alloc() {
    return Alloc<T>(tileSize);
  }
  template <typename Trait, typename L = typename Trait::LiteLayoutType, typename = std::enable_if_t<is_layout_v<L>>>
  LocalTensor<Trait> Alloc(const L& layout = {}) {
    LocalTensor<Trait> tensor = Alloc<Trait::tPos, Trait>(layout.GetSize());
    tensor.SetLayout(layout);
    return tensor;
  }

 private:
  static constexpr TPosition kPositions[] = {TPosition::GM, TPosition::VECCALC, TPosition::A1, TPosition::A2,
                                             TPosition::B2, TPosition::CO1,     TPosition::C2, TPosition::C2PIPE2GM};
  sim::Object allocator;
};

}  // namespace AscendC

namespace sim {

// The instruction implies the buffer, so kernels give Mmad and Fixpipe a tensor that was only declared for its start.
template <typename Tensor>
Tensor inL0C(Tensor tensor) {
  if (tensor.simPlace.position == 0) tensor.simPlace.position = uint32_t(AscendC::TPosition::CO1);
  return tensor;
}

}  // namespace sim
