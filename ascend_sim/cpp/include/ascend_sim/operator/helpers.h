// Ops::Base's helpers that need a context.
#pragma once
#include "ascend_sim/operator/arithmetic.h"
#include "ascend_sim/operator/contexts.h"

namespace Ops::Base {
template <typename Context> uint32_t GetUbBlockSize(const Context*) { return 32; }
template <typename Context> uint32_t GetVRegSize(const Context* context) {
  return platform_ascendc::PlatformAscendC(context->GetPlatformInfo()).GetVecRegLen();
}
template <typename Context> uint32_t GetAivCoreNum(const Context* context) {
  return platform_ascendc::PlatformAscendC(context->GetPlatformInfo()).GetCoreNumAiv();
}
template <typename Context> uint32_t GetAicCoreNum(const Context* context) {
  return platform_ascendc::PlatformAscendC(context->GetPlatformInfo()).GetCoreNumAic();
}
template <typename Context> uint32_t GetUbSize(const Context* context) {
  uint64_t size = 0;
  platform_ascendc::PlatformAscendC(context->GetPlatformInfo()).GetCoreMemSize(platform_ascendc::CoreMemType::UB, size);
  return size;
}

inline ge::graphStatus InferShape4Elewise(gert::InferShapeContext* context) {
  for (size_t i = 0; i < context->GetOutputsNum(); i++) *context->GetOutputShape(i) = *context->GetInputShape(0);
  return ge::GRAPH_SUCCESS;
}

inline ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context, size_t inputs = 2) {
  gert::Shape* all = context->GetOutputShape(0);
  for (size_t i = 0; i < inputs; i++) {
    if (!BroadcastShape(all, context->GetInputShape(i), all)) return ge::GRAPH_FAILED;
  }
  return ge::GRAPH_SUCCESS;
}

// The values of an int32 or int64 input that is declared with ValueDepend.
template <typename Context> bool GetConstIntToShape(Context* context, int64_t input, gert::Shape& values) {
  const gert::Tensor* tensor = context->GetInputTensor(input);
  if (!tensor || !tensor->GetAddr() || (tensor->dtype != ge::DT_INT32 && tensor->dtype != ge::DT_INT64)) return false;
  values.SetScalar();
  for (int64_t i = 0; i < tensor->GetShapeSize(); i++) {
    values.AppendDim(tensor->dtype == ge::DT_INT32 ? tensor->GetData<int32_t>()[i] : tensor->GetData<int64_t>()[i]);
  }
  return true;
}
template <typename Context, typename T> bool GetConstInt(Context* context, int64_t input, T& value) {
  gert::Shape values;
  return GetConstIntToShape(context, input, values) && (value = values[0], true);
}
}  // namespace Ops::Base
