// What an operator's tiling and inference functions are handed. Python knows the call; see cpp/custom/host.py.
#pragma once
#include <map>

#include "ascend_sim/operator/platform.h"
#include "ascend_sim/operator/tensors.h"

namespace sim {
struct CallShape {
  int64_t rank, dims[gert::Shape::kMaxDimNum];
  SIM_FIELDS(CallShape, rank, dims)
  void copyTo(gert::Shape& shape) const {
    for (int64_t dim = 0; dim < rank; dim++) shape.AppendDim(dims[dim]);
  }
};

// One tensor of the call. A dynamic input has several, and an optional one that is left out has none.
struct CallTensor {
  int64_t parameter, dtype, format, valueBytes;
  CallShape origin, storage;
  SIM_FIELDS(CallTensor, parameter, dtype, format, valueBytes, origin, storage)
};

// Bytes of any length that Python holds, fetched a piece at a time.
inline std::vector<char> fetchBytes(const char* name, size_t index, size_t size) {
  struct Piece {
    char bytes[1024];
  };
  std::vector<char> bytes((size / sizeof(Piece) + 1) * sizeof(Piece));
  for (size_t at = 0; at < size; at += sizeof(Piece)) {
    *reinterpret_cast<Piece*>(&bytes[at]) = ask<Piece>(name, index, at, sizeof(Piece));
  }
  return bytes;
}
}  // namespace sim

namespace gert {
struct AnchorInstanceInfo {
  size_t GetInstanceNum() const { return count; }
  size_t GetInstanceStart() const { return start; }
  size_t start = 0, count = 0;
};

// The inputs or the outputs, found by their place in the call or by their place in the OpDef.
class TensorTable {
 public:
  explicit TensorTable(bool outputs) : parameters_(sim::ask<size_t>("operator_parameter_count", outputs)) {
    for (size_t i = 0, count = sim::ask<size_t>("operator_tensor_count", outputs); i < count; i++) {
      const auto given = sim::ask<sim::CallTensor>("operator_tensor", outputs, i);
      Tensor& tensor = tensors_.emplace_back();
      tensor.dtype = ge::DataType(given.dtype);
      tensor.format = ge::Format(given.format);
      given.origin.copyTo(tensor.shape.MutableOriginShape());
      given.storage.copyTo(tensor.shape.MutableStorageShape());
      if (given.valueBytes)
        tensor.values = values_.emplace_back(sim::fetchBytes("operator_input_bytes", i, given.valueBytes)).data();
      if (parameters_[given.parameter].count++ == 0) parameters_[given.parameter].start = i;
    }
  }
  size_t size() const { return tensors_.size(); }
  size_t parameterCount() const { return parameters_.size(); }
  Tensor* at(size_t index) const { return index < size() ? &tensors_[index] : nullptr; }
  const AnchorInstanceInfo* parameter(size_t index) const {
    return index < parameters_.size() ? &parameters_[index] : nullptr;
  }
  Tensor* at(size_t index, size_t instance) const {
    return parameter(index) && instance < parameters_[index].count ? at(parameters_[index].start + instance) : nullptr;
  }

 private:
  std::vector<AnchorInstanceInfo> parameters_;
  mutable std::vector<Tensor> tensors_;
  std::vector<std::vector<char>> values_;
};

// The four ways to find an input: each gives `Result`, by `from(tensor)`.
#define SIM_INPUT_GETTERS(What, from)                                                            \
  auto GetInput##What(size_t index) const { return from(inputs_.at(index)); }                    \
  auto GetRequiredInput##What(size_t parameter) const { return from(inputs_.at(parameter, 0)); } \
  auto GetOptionalInput##What(size_t parameter) const { return from(inputs_.at(parameter, 0)); } \
  auto GetDynamicInput##What(size_t parameter, size_t instance) const { return from(inputs_.at(parameter, instance)); }

class ExtendedKernelContext {
 protected:
  static const CompileTimeTensorDesc* descOf(const Tensor* tensor) { return tensor; }
  static const Tensor* tensorOf(const Tensor* tensor) { return tensor; }
  TensorTable inputs_{false}, outputs_{true};
  RuntimeAttrs attrs_;

 public:
  ExtendedKernelContext() {
    for (size_t i = 0, count = sim::ask<size_t>("operator_attribute_count"); i < count; i++) {
      attrs_.values.push_back(
          sim::fetchBytes("operator_attribute_bytes", i, sim::ask<size_t>("operator_attribute_size", i)));
    }
  }
  ExtendedKernelContext(const ExtendedKernelContext&) = delete;
  const char* GetNodeType() const { return sim::ask<const char*>("operator_name"); }
  const char* GetNodeName() const { return GetNodeType(); }
  const RuntimeAttrs* GetAttrs() const { return &attrs_; }
  SIM_INPUT_GETTERS(Desc, descOf)
  SIM_INPUT_GETTERS(Tensor, tensorOf)
  const CompileTimeTensorDesc* GetOutputDesc(size_t index) const { return outputs_.at(index); }
  bool InputIsView(size_t) const { return false; }  // arrays arrive contiguous, so they need no strides
  const Stride* GetInputStride(size_t) const { return nullptr; }
  const AnchorInstanceInfo* GetIrInputInstanceInfo(size_t parameter) const { return inputs_.parameter(parameter); }
  const AnchorInstanceInfo* GetIrOutputInstanceInfo(size_t parameter) const { return outputs_.parameter(parameter); }
  size_t GetComputeNodeInputNum() const { return inputs_.size(); }
  size_t GetComputeNodeOutputNum() const { return outputs_.size(); }

  const ExtendedKernelContext* GetComputeNodeInfo() const { return this; }
  size_t GetIrInputsNum() const { return inputs_.parameterCount(); }
  size_t GetIrOutputsNum() const { return outputs_.parameterCount(); }
  size_t GetInputsNum() const { return inputs_.size(); }
  size_t GetOutputsNum() const { return outputs_.size(); }
  const AnchorInstanceInfo* GetInputInstanceInfo(size_t parameter) const { return inputs_.parameter(parameter); }
};
using ComputeNodeInfo = ExtendedKernelContext;

class InferShapeContext : public ExtendedKernelContext {
  static const Shape* shapeOf(const Tensor* tensor) { return tensor ? &tensor->GetOriginShape() : nullptr; }

 public:
  SIM_INPUT_GETTERS(Shape, shapeOf)
  Shape* GetOutputShape(size_t index) { return const_cast<Shape*>(shapeOf(outputs_.at(index))); }
};

class InferDataTypeContext : public ExtendedKernelContext {
  static ge::DataType typeOf(const Tensor* tensor) { return tensor ? tensor->dtype : ge::DT_UNDEFINED; }

 public:
  SIM_INPUT_GETTERS(DataType, typeOf)
  ge::DataType GetOutputDataType(size_t index) const { return typeOf(outputs_.at(index)); }
  ge::graphStatus SetOutputDataType(size_t index, ge::DataType type) {
    if (index >= outputs_.size()) return ge::GRAPH_FAILED;
    outputs_.at(index)->dtype = type;
    return ge::GRAPH_SUCCESS;
  }
};

// Only graphs with unknown shapes infer ranges, so a function that takes this is compiled and never called.
struct InferShapeRangeContext : ExtendedKernelContext {
  const Range<Shape>* GetInputShapeRange(size_t) const { return nullptr; }
  const Range<Shape>* GetOptionalInputShapeRange(size_t) const { return nullptr; }
  Range<Shape>* GetOutputShapeRange(size_t) { return nullptr; }
};

class TilingParseContext : public ExtendedKernelContext {
 public:
  fe::PlatFormInfos* GetPlatformInfo() const { return &platform_; }
  const char* GetCompiledJson() const { return "{}"; }
  template <typename T> T* GetCompiledInfo() const { return static_cast<T*>(compileInfo); }
  void* compileInfo = nullptr;

 private:
  mutable fe::PlatFormInfos platform_;
};

class TilingContext : public TilingParseContext {
  static const StorageShape* shapeOf(const Tensor* tensor) { return tensor ? &tensor->shape : nullptr; }

 public:
  SIM_INPUT_GETTERS(Shape, shapeOf)
  const StorageShape* GetOutputShape(size_t index) const { return shapeOf(outputs_.at(index)); }
  template <typename T = void> const T* GetCompileInfo() const { return GetCompiledInfo<T>(); }
  int32_t GetDeterministic() const { return 0; }
  int32_t GetDeterministicLevel() const { return 0; }

  TilingData* GetRawTilingData() { return &data_; }
  template <typename T> T* GetTilingData() {
    if (sizeof(T) > data_.GetCapacity()) return nullptr;
    data_.SetDataSize(sizeof(T));
    return static_cast<T*>(data_.GetData());
  }
  size_t GetWorkspaceNum() const { return workspaceCount_; }
  size_t* GetWorkspaceSizes(size_t count) {
    return count > std::size(workspaces_) ? nullptr : (workspaceCount_ = count, workspaces_);
  }

#define SIM_SETTING(Name, member)                                                                 \
  ge::graphStatus Set##Name(decltype(member) value) { return member = value, ge::GRAPH_SUCCESS; } \
  auto Get##Name() const { return member; }

 private:
  TilingData data_{48 * 1024};
  size_t workspaces_[16] = {}, workspaceCount_ = 0;
  uint64_t key_ = 0;
  uint32_t blocks_ = 0, scheduleMode_ = 0, localMemory_ = 0;
  bool needAtomic_ = false;

 public:
  SIM_SETTING(TilingKey, key_)
  SIM_SETTING(BlockDim, blocks_)
  SIM_SETTING(SimdNumBlocks, blocks_)
  SIM_SETTING(ScheduleMode, scheduleMode_)
  SIM_SETTING(LocalMemorySize, localMemory_)
  SIM_SETTING(DynUBufSize, localMemory_)
  SIM_SETTING(NeedAtomic, needAtomic_)
#undef SIM_SETTING
  bool NeedAtomic() const { return needAtomic_; }
};
#undef SIM_INPUT_GETTERS
}  // namespace gert
