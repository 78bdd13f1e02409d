// The Matmul object. Its Python object is made when it is registered, or else at its first call.
#pragma once
#include "ascend_sim/matmul_config.h"
#include "kernel_operator.h"

namespace AscendC {

// The type of L0C for an input of type T.
template <typename T>
struct GetMmDstType {
  using Type = std::conditional_t<std::is_integral_v<T> || std::is_same_v<T, int4b_t>, int32_t, float>;
};
template <typename T>
using GetDstType = GetMmDstType<T>;

template <typename T>
constexpr T CeilT(T value, T step) {
  return (value + step - 1) / step;
}
template <typename T>
constexpr T Ceil(T value, T step) {
  return CeilT(value, step);
}
template <typename T>
constexpr T CeilAlign(T value, T step) {
  return CeilT(value, step) * step;
}
}  // namespace AscendC

// Undocumented helpers that the vendor's operators call. From here they do not hide a kernel's own of the same name.
namespace sim::matmul_helpers {
constexpr int64_t Align(Count value, Count step) {
  return step.value ? AscendC::CeilAlign(value.value, step.value) : 0;
}
constexpr uint16_t in16Bits(const char* call, int64_t number) {
  if (number != uint16_t(number)) ask<void>("warn_of_16_bits", call, number);
  return number;
}
constexpr uint16_t CeilDiv(Count value, Count step) {
  return AscendC::CeilT<uint32_t>(in16Bits("CeilDiv", value.value), in16Bits("CeilDiv", step.value));
}
constexpr uint16_t CeilAlign(Count value, Count step) {
  return in16Bits("CeilAlign", Align(in16Bits("CeilAlign", value.value), in16Bits("CeilAlign", step.value)));
}
}  // namespace sim::matmul_helpers

namespace AscendC {
using sim::matmul_helpers::CeilAlign;
using namespace sim::matmul_helpers;

struct DataCopyOutParams {
  uint8_t quantMode = 0;
  uint16_t cBurstNum = 0, burstLen = 0, srcStride = 0;
  uint32_t dstStride = 0;
  uint16_t oriNSize = 0;
  bool enUnitFlag = false;
  uint64_t quantScalar = 0;
  int curM = 0, curN = 0;
  uint64_t cbufWorkspaceAddr = 0;
  SIM_FIELDS(DataCopyOutParams, cBurstNum, burstLen, srcStride, dstStride, oriNSize, enUnitFlag, quantScalar, curM,
             curN)
};

}  // namespace AscendC

namespace sim {

using MatmulCopyOut = void(const void*, const AscendC::LocalTensor<int8_t>&, const void*, uint64_t, uint64_t);
using MatmulCopyIn = void(const AscendC::LocalTensor<int8_t>&, const void*, int, int, int, int, uint64_t, uint64_t);

template <MatmulCopyOut* copy>
void copyOutWithParams(const void* gm, const AscendC::LocalTensor<int8_t>& co1,
                       const AscendC::DataCopyOutParams& params, uint64_t tilingPtr, uint64_t dataPtr) {
  copy(gm, co1, &params, tilingPtr, dataPtr);
}

template <auto given, auto called = given>
auto functionIfGiven() {
  if constexpr (given == nullptr) {
    return nullptr;
  } else {
    return function(called);
  }
}

struct OperandType {
  AscendC::TPosition position, srcPos, scalePosition;
  CubeFormat format, scaleFormat;
  TypeName dtype;
  LayoutMode layout;
  bool isTrans, ibShare, sparse;
  SIM_FIELDS(MatmulType, position, srcPos, scalePosition, format, scaleFormat, dtype, layout, isTrans, ibShare, sparse)
};

template <class T>
constexpr OperandType operandType = {
    T::pos,    T::srcPos,  T::scalePosition, T::format,   T::scaleFormat, type<typename T::T>(),
    T::layout, T::isTrans, T::ibShare,       T::simSparse};

// `inPlace` is for the cube core's own object. The other kind is a vector core's, and asks its cube core.
template <bool inPlace, class A_TYPE, class B_TYPE, class C_TYPE, class BIAS_TYPE, const auto& MM_CFG, class MM_CB,
          MATMUL_POLICY_TEMPLATE_OF(MATMUL_POLICY)>
class MatmulObject {
  template <typename T>
  using Global = AscendC::GlobalTensor<T>;
  template <typename T>
  using Local = AscendC::LocalTensor<T>;
  using SrcAT = typename A_TYPE::T;
  using SrcBT = typename B_TYPE::T;
  using DstT = typename C_TYPE::T;
  using BiasT = typename BIAS_TYPE::T;
  template <typename Tensor>
  using IfTensor = std::enable_if_t<isTensor<Tensor>>;

 public:
  using AType = A_TYPE;
  using BType = B_TYPE;
  using CType = C_TYPE;
  using BiasType = BIAS_TYPE;
  using CallBack = MM_CB;

// A setter has nothing to wait for. The other calls may run the kernel's callbacks.
#define SIM_SET(name, ...) record("." #name, self(), ##__VA_ARGS__)
#define SIM_RUN(Result, name, ...) ask<Result>("." #name, self(), ##__VA_ARGS__)

  void Init(const TCubeTiling* cubeTiling, AscendC::TPipe* = nullptr) {
    if (cubeTiling) SIM_SET(init, TCubeTiling(*cubeTiling));
  }
  void SetOrgShape(int orgM, int orgN, int orgK) { SIM_SET(set_org_shape, orgM, orgN, orgK); }
  void SetOrgShape(int orgM, int orgN, int orgKa, int orgKb, int orgKc = 0) {
    SIM_SET(set_org_shape, orgM, orgN, orgKa, orgKb, orgKc);
  }
  void SetSingleShape(int m, int n, int k) { SIM_SET(set_single_shape, m, n, k); }
  void SetTail(int m = -1, int n = -1, int k = -1) { SIM_SET(set_tail, m, n, k); }

  void SetTensorA(const Global<SrcAT>& a, bool isTranspose = false) { SIM_SET(set_tensor_a, a, isTranspose); }
  void SetTensorA(const Local<SrcAT>& a, bool isTranspose = false) { SIM_SET(set_tensor_a, a, isTranspose); }
  void SetTensorA(SrcAT scalar) { SIM_SET(set_tensor_a, scalar); }
  void SetTensorB(const Global<SrcBT>& b, bool isTranspose = false) { SIM_SET(set_tensor_b, b, isTranspose); }
  void SetTensorB(const Local<SrcBT>& b, bool isTranspose = false) { SIM_SET(set_tensor_b, b, isTranspose); }
  void SetTensorB(SrcBT scalar) { SIM_SET(set_tensor_b, scalar); }
  template <typename Tensor>
  IfTensor<Tensor> SetTensorScaleA(const Tensor& scales, bool isTranspose = false) {
    SIM_SET(set_tensor_scale_a, scales, isTranspose);
  }
  template <typename Tensor>
  IfTensor<Tensor> SetTensorScaleB(const Tensor& scales, bool isTranspose = true) {
    SIM_SET(set_tensor_scale_b, scales, isTranspose);
  }
  void SetSparseIndex(const Global<uint8_t>& index) { SIM_SET(set_sparse_index, index); }
  void SetBias(const Global<BiasT>& bias) { SIM_SET(set_bias, bias); }
  void SetBias(const Local<BiasT>& bias) { SIM_SET(set_bias, bias); }
  void DisableBias() { SIM_SET(disable_bias); }
  void ClearBias() { DisableBias(); }

  void SetQuantScalar(uint64_t word) { SIM_SET(set_quant_scalar, word); }
  void SetQuantVector(const Global<uint64_t>& words) { SIM_SET(set_quant_vector, words); }
  void SetQuantVector(const Local<uint64_t>& words) { SIM_SET(set_quant_vector, words); }
  void SetAntiQuantScalar(SrcAT offset, SrcAT scale) { SIM_SET(set_anti_quant, offset, scale); }
  void SetAntiQuantVector(const Local<SrcAT>& offsets, const Local<SrcAT>& scales) {
    SIM_SET(set_anti_quant, offsets, scales);
  }
  void SetHF32(bool enable = false, int32_t transMode = 0) { SIM_SET(set_hf32, enable, transMode); }
  void SetBatchNum(int32_t batchA, int32_t batchB) { SIM_SET(set_batch_num, batchA, batchB); }
  void SetSubBlockIdx(uint8_t index) { SIM_SET(set_sub_block_idx, index); }
  uint8_t GetSubBlockIdx() { return SIM_RUN(uint8_t, get_sub_block_idx); }

  void SetUserDefInfo(uint64_t tilingPtr) { SIM_SET(set_user_def_info, tilingPtr); }
  // A struct reaches the callbacks as the address of a copy.
  template <typename T>
  void SetSelfDefineData(T data) {
    if constexpr (std::is_class_v<T>) {
      SIM_SET(set_self_define_data, uint64_t(ascend_sim_keep(&data, sizeof data)));
    } else {
      SIM_SET(set_self_define_data, uint64_t(data));
    }
  }

  template <typename T>
  void SetWorkspace(const Global<T>& addr) {
    SIM_SET(set_workspace, addr);
  }
  template <typename T>
  void SetWorkspace(const T* addr, int size) {
    SIM_SET(set_workspace, addr, size);
  }
  void SetLocalWorkspace(const Local<uint8_t>& tmpBuffer) { SIM_SET(set_local_workspace, tmpBuffer); }

  // The cube core's own object takes no notice of `sync`.
  template <bool sync = true>
  bool Iterate(bool enPartialSum = false) {
    return SIM_RUN(bool, next_tile, enPartialSum, sync || inPlace);
  }
  template <bool sync = true, typename T>
  bool Iterate(bool enPartialSum, const Local<T>& localCmatrix) {
    return SIM_RUN(bool, next_tile, enPartialSum, sync || inPlace, localCmatrix);
  }
  template <bool sync = true>
  void IterateAll(const Global<DstT>& c, uint8_t enAtomic = 0, bool enSequentialWrite = false,
                  bool waitIterateAll = false, bool fakeMsg = false) {
    SIM_RUN(void, iterate_all, c, enAtomic, sync || inPlace, enSequentialWrite, waitIterateAll, fakeMsg);
  }
  template <bool sync = true>
  void IterateAll(const Local<DstT>& c, uint8_t enAtomic = 0, bool enSequentialWrite = false) {
    SIM_RUN(void, iterate_all, c, enAtomic, sync || inPlace, enSequentialWrite);
  }
  void WaitIterateAll() { SIM_RUN(void, wait_iterate_all); }

  template <bool sync = true, bool doPad = false, typename Tensor>
  IfTensor<Tensor> GetTensorC(const Tensor& c, uint8_t enAtomic = 0, bool enSequentialWrite = false, uint32_t = 0,
                              uint32_t = 0, uint32_t = 0, uint32_t = 0) {
    if (doPad) sim::lacking("GetTensorC with doPad (declare C as CubeFormat::ND_ALIGN instead)");
    SIM_RUN(void, get_tensor_c, c, enAtomic, enSequentialWrite);
  }
  template <bool sync = true>
  void GetTensorC(const Global<DstT>& gm, const Local<DstT>& co2Local, uint8_t enAtomic = 0,
                  bool enSequentialWrite = false) {
    SIM_RUN(void, get_tensor_c, gm, enAtomic, enSequentialWrite, sync, co2Local);
  }
  template <bool sync = true>
  Global<DstT> GetTensorC(uint8_t enAtomic = 0, bool enSequentialWrite = false) {
    return SIM_RUN(Global<DstT>, get_tensor_c, nullptr, enAtomic, enSequentialWrite);
  }
  void AsyncGetTensorC(const Local<DstT>& c) { SIM_RUN(void, async_get_tensor_c, c); }
  void WaitGetTensorC() { SIM_RUN(void, wait_get_tensor_c); }
  template <bool isTurnOnDebug = true>
  MatrixOffset GetOffsetC() {
    return SIM_RUN(void, get_offset_c), MatrixOffset{};
  }

  // The two kinds of object have different forms of this call.
  template <bool sync = true, bool waitIterateBatch = false, typename Tensor>
  std::enable_if_t<isTensor<Tensor> && !inPlace> IterateBatch(const Tensor& c, uint32_t batchA, uint32_t batchB,
                                                              bool enSequentialWrite, uint32_t strideA = 0,
                                                              uint32_t strideB = 0, uint32_t strideC = 0,
                                                              bool enPartialSum = false, uint8_t enAtomic = 0) {
    SIM_RUN(void, iterate_batch, c, batchA, batchB, enSequentialWrite, strideA, strideB, strideC, enPartialSum,
            enAtomic, sync, waitIterateBatch);
  }
  template <typename Tensor>
  std::enable_if_t<isTensor<Tensor> && inPlace> IterateBatch(const Tensor& c, bool enPartialSum, uint8_t enAtomic,
                                                             bool enSequentialWrite, uint32_t strideA = 0,
                                                             uint32_t strideB = 0, uint32_t strideC = 0) {
    SIM_RUN(void, iterate_preset_batch, c, enPartialSum, enAtomic, enSequentialWrite, strideA, strideB, strideC);
  }
  template <bool sync = true, bool waitIterateBatch = false>
  void IterateNBatch(uint32_t batchLoop, uint32_t batchA, uint32_t batchB, bool enSequentialWrite, uint32_t strideA = 0,
                     uint32_t strideB = 0, uint32_t strideC = 0) {
    SIM_RUN(void, iterate_n_batch, batchLoop, batchA, batchB, enSequentialWrite, strideA, strideB, strideC,
            sync || inPlace, waitIterateBatch);
  }
  void WaitIterateBatch() { SIM_RUN(void, wait_iterate_batch); }
#define SIM_GET_BATCH(Name)                                                                           \
  template <bool sync = true>                                                                         \
  Global<DstT> Name(uint32_t batchA, uint32_t batchB, bool enSequentialWrite = false) {               \
    return SIM_RUN(Global<DstT>, get_batch_tensor_c, nullptr, batchA, batchB, enSequentialWrite);     \
  }                                                                                                   \
  template <bool sync = true>                                                                         \
  void Name(const Local<DstT>& c, uint32_t batchA, uint32_t batchB, bool enSequentialWrite = false) { \
    SIM_RUN(void, get_batch_tensor_c, c, batchA, batchB, enSequentialWrite);                          \
  }
  SIM_GET_BATCH(GetBatchTensorC)
  SIM_GET_BATCH(GetBatchC)

  void End() { SIM_RUN(void, end); }
#undef SIM_GET_BATCH
#undef SIM_SET
#undef SIM_RUN

  static constexpr bool simDualMaster = AscendC::ToMatmulConfig(MM_CFG).enableMixDualMaster;
  void simMake() {
    int32_t l1Bytes = 0;
    if constexpr (std::is_same_v<std::decay_t<decltype(MM_CFG)>, MatmulApiStaticTiling>) l1Bytes = MM_CFG.simL1Bytes;
    const OperandType types[] = {operandType<A_TYPE>, operandType<B_TYPE>, operandType<C_TYPE>, operandType<BIAS_TYPE>};
    using Policy = MATMUL_POLICY<MM_CFG, MatmulObject, A_TYPE, B_TYPE, C_TYPE, BIAS_TYPE>;
    if (!keepsInnerModules<Policy>) lacking("a policy that replaces Matmul's inner modules");
    object.make("make_matmul", inPlace, types, A_TYPE::simScaled, MM_CFG, AscendC::ToMatmulConfig(MM_CFG).bmmOutMode,
                l1Bytes, Policy::simPolicy,
                functionIfGiven<MM_CB::DataCopyOutPtr, &copyOutWithParams<MM_CB::DataCopyOutPtr>>(),
                functionIfGiven<MM_CB::CopyA1Ptr>(), functionIfGiven<MM_CB::CopyB1Ptr>());
  }

 private:
  Object self() { return object.handle ? void() : simMake(), object; }
  Object object;
};

// The arguments of REGIST_MATMUL_OBJ are objects, each with its tiling after it if it has one.
template <typename Visit>
void forEachMatmul(Visit, int) {}
template <typename Visit, typename Matmul>
void forEachMatmul(Visit visit, int place, Matmul& last) {
  visit(place, last, false, nullptr);
}
template <typename Visit, typename Matmul, typename Next, typename... Rest>
void forEachMatmul(Visit visit, int place, Matmul& matmul, Next&& next, Rest&&... rest) {
  if constexpr (std::is_convertible_v<Next, const TCubeTiling*>) {
    visit(place, matmul, true, next), forEachMatmul(visit, place + 1, rest...);
  } else {
    visit(place, matmul, false, nullptr), forEachMatmul(visit, place + 1, next, rest...);
  }
}

// Whether this core goes on with the kernel. See cpp/cube_tilings.py for a tiling that only the cube core has.
template <typename Matmul, typename... Rest>
bool registerMatmul(bool cubeOnly, const AscendC::TPipe*, const void*, Matmul& first, Rest&&... rest) {
  const auto report = [](int place, auto&, bool, const TCubeTiling* tiling) {
    if (tiling) ask<void>("keep_cube_tiling", place, TCubeTiling(*tiling));
  };
  const auto make = [](int place, auto& matmul, bool givesTiling, const TCubeTiling* tiling) {
    matmul.simMake(), matmul.Init(tiling);
    if (givesTiling && !tiling && ask<bool>("cube_has_tiling", place)) {
      const auto cubes = ask<TCubeTiling>("cube_tiling", place);
      matmul.Init(&cubes);
    }
  };
  if (ask<bool>("collects_cube_tilings")) return forEachMatmul(report, 0, first, rest...), false;
  if (!ask<bool>("runs_past_registration", cubeOnly, Matmul::simDualMaster)) return false;
  return forEachMatmul(make, 0, first, rest...), true;
}

}  // namespace sim

namespace AscendC {

template <sim::MatmulCopyOut* DataCopyOut = nullptr, sim::MatmulCopyIn* CopyA1 = nullptr,
          sim::MatmulCopyIn* CopyB1 = nullptr>
struct MatmulCallBackFunc {
  static constexpr sim::MatmulCopyOut* DataCopyOutPtr = DataCopyOut;
  static constexpr sim::MatmulCopyIn *CopyA1Ptr = CopyA1, *CopyB1Ptr = CopyB1;
};

#define SIM_MATMUL(Name, inPlace)                                                                              \
  template <class A_TYPE, class B_TYPE, class C_TYPE, class BIAS_TYPE = C_TYPE, const auto& MM_CFG = CFG_NORM, \
            class MM_CB = MatmulCallBackFunc<>, MATMUL_POLICY_DEFAULT_OF(MatmulPolicy)>                        \
  using Name = sim::MatmulObject<inPlace, A_TYPE, B_TYPE, C_TYPE, BIAS_TYPE, MM_CFG, MM_CB, MATMUL_POLICY>;
SIM_MATMUL(MatmulImpl, true)
SIM_MATMUL(MatmulClient, false)

}  // namespace AscendC
