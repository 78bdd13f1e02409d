// Handing an operator's host functions to Python, which calls them.
#pragma once
#include <memory>

#include "ascend_sim/operator/contexts.h"
#include "ascend_sim/operator/tiling_def.h"

namespace gert {
enum TilingPlacement { TILING_ON_HOST, TILING_ON_AICPU };

class OpImplRegisterV2 {
 public:
  using TilingKernelFunc = ge::graphStatus (*)(TilingContext*);
  using InferShapeKernelFunc = ge::graphStatus (*)(InferShapeContext*);
  using InferDataTypeKernelFunc = ge::graphStatus (*)(InferDataTypeContext*);
  using InferShapeRangeKernelFunc = ge::graphStatus (*)(InferShapeRangeContext*);

  explicit OpImplRegisterV2(const char* name) : name_(name) {}

  OpImplRegisterV2& Tiling(TilingKernelFunc function, size_t = 0) { return add("tiling", &runTiling, function); }
  template <typename Info>
  OpImplRegisterV2& TilingParse(ge::graphStatus (*function)(TilingParseContext*)) {
    return add("tiling_parse", &runParse<Info>, function);
  }
  OpImplRegisterV2& InferShape(InferShapeKernelFunc function) { return add("infer_shape", &runInferShape, function); }
  OpImplRegisterV2& InferDataType(InferDataTypeKernelFunc function) {
    return add("infer_data_type", &runInferType, function);
  }
  OpImplRegisterV2& InferOutDataTypeSameWithFirstInput() {
    return InferDataType([](InferDataTypeContext* context) {
      for (size_t i = 0; i < context->GetOutputsNum(); i++) context->SetOutputDataType(i, context->GetInputDataType(0));
      return ge::GRAPH_SUCCESS;
    });
  }
  OpImplRegisterV2& InferShapeRange(InferShapeRangeKernelFunc) { return *this; }
  // It names a binary that was built ahead of time. Here each kernel is built for its call.
  OpImplRegisterV2& GenSimplifiedKey(ge::graphStatus (*)(TilingContext*, char*)) { return *this; }
  // Only the graph engine adds these, so a direct call has none.
  template <typename... Value>
  OpImplRegisterV2& PrivateAttr(const char*, const Value&...) {
    return *this;
  }
  OpImplRegisterV2& InputsDataDependency(std::initializer_list<int32_t> inputs, std::initializer_list<int> = {}) {
    return sim::ask<void>("add_value_inputs", name_, sim::array(inputs.begin(), inputs.size())), *this;
  }
  OpImplRegisterV2& TilingInputsDataDependency(std::initializer_list<int32_t> inputs, std::initializer_list<int> = {}) {
    return InputsDataDependency(inputs);
  }

 private:
  // Python keeps `run` and the address of the user's function, and later calls the one with the other.
  template <typename Function>
  OpImplRegisterV2& add(const char* role, void (*run)(sim::Word), Function function) {
    return sim::ask<void>("add_host_function", name_, role, sim::function(run), sim::Word(function)), *this;
  }

  template <typename Context>
  static void call(sim::Word function, Context& context) {
    sim::ask<void>("set_host_status", reinterpret_cast<ge::graphStatus (*)(Context*)>(function)(&context));
  }
  static inline std::shared_ptr<void> compileInfo_;

  template <typename Info>
  static void runParse(sim::Word function) {
    TilingParseContext context;
    compileInfo_ = std::make_shared<Info>();
    context.compileInfo = compileInfo_.get();
    call(function, context);
  }
  static void runTiling(sim::Word function) {
    TilingContext context;
    const auto info = std::move(compileInfo_);
    context.compileInfo = info.get();
    call(function, context);
    optiling::TilingDef::simWriteAll();
    const TilingData& data = *context.GetRawTilingData();
    const size_t workspaces = context.GetWorkspaceNum();
    sim::ask<void>("set_operator_tiling", context.GetBlockDim(), context.GetTilingKey(),
                   sim::array(context.GetWorkspaceSizes(workspaces), workspaces),
                   sim::bytes(data.GetData(), std::min(data.GetDataSize(), data.GetCapacity())));
  }
  static void runInferShape(sim::Word function) {
    InferShapeContext context;
    call(function, context);
    for (size_t i = 0; i < context.GetOutputsNum(); i++) {
      const Shape& shape = *context.GetOutputShape(i);
      sim::ask<void>("set_output_shape", i, sim::array(&shape[0], shape.GetDimNum()));
    }
  }
  static void runInferType(sim::Word function) {
    InferDataTypeContext context;
    call(function, context);
    for (size_t i = 0; i < context.GetOutputsNum(); i++)
      sim::ask<void>("set_output_type", i, context.GetOutputDataType(i));
  }

  const char* name_;
};
using OpImplRegister = OpImplRegisterV2;
using OpImplKernelRegistry = OpImplRegisterV2;
}  // namespace gert

#define IMPL_OP(Operator)                                                                         \
  [[maybe_unused]] static const ::gert::OpImplRegisterV2 SIM_NUMBERED(simRegister, __COUNTER__) = \
      ::gert::OpImplRegisterV2(#Operator)
#define IMPL_OP_OPTILING IMPL_OP
#define IMPL_OP_INFERSHAPE IMPL_OP
#define DEVICE_IMPL_OP_OPTILING IMPL_OP
