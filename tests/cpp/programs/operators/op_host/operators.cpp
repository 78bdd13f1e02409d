// Three operators in one folder, which between them use each way to declare, tile and choose a kernel.
#include "../op_kernel/add_step_tiling.h"
#include "graph/operator_reg.h"
#include "log/log.h"
#include "register/op_def_registry.h"
#include "register/op_impl_registry.h"
#include "tiling/tiling_api.h"
#include "util/math_util.h"

// clang-format off
REG_OP(AddStep)
    .INPUT(x, TensorType({DT_INT32}))
    .REQUIRED_ATTR(step, Int)
    .OP_END_FACTORY_REG(AddStep)
    // clang-format on

    // The kernels' own Shape and TPosition must stay out of sight here.
    namespace with_all_names {
  using namespace ge;
  using namespace AscendC;
  using namespace matmul_tiling;
  static_assert(std::is_same_v<Shape, ge::Shape> && std::is_same_v<TPosition, matmul_tiling::TPosition>);
}  // namespace with_all_names

namespace optiling {
using Count = uint16_t;  // the kernel does not know these two
constexpr int kMostTerms = 4;

BEGIN_TILING_DATA_DEF(Weights)
TILING_DATA_FIELD_DEF(Count, count);
TILING_DATA_FIELD_DEF_ARR(float, kMostTerms, values);
END_TILING_DATA_DEF;

BEGIN_TILING_DATA_DEF(WeightedSumTiling)
TILING_DATA_FIELD_DEF(bool, negate);
TILING_DATA_FIELD_DEF_STRUCT(Weights, weights);
TILING_DATA_FIELD_DEF(int64_t, start);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(WeightedSum, WeightedSumTiling)

ge::graphStatus TileWeightedSum(gert::TilingContext* context) {
  const auto* weights = context->GetAttrs()->GetListFloat(0);
  const size_t terms = context->GetIrInputInstanceInfo(0)->GetInstanceNum();
  OP_CHECK_IF(weights->GetSize() != terms, OP_LOGE(context, "%zu weights for %zu terms", weights->GetSize(), terms),
              return ge::GRAPH_FAILED);
  WeightedSumTiling tiling;
  tiling.set_negate(std::string(context->GetAttrs()->GetStr(1)) == "minus");
  tiling.weights.set_count(terms);
  std::copy_n(weights->GetData(), terms, tiling.weights.get_values());
  tiling.set_start(*context->GetRequiredInputTensor(1)->GetData<int64_t>());
  tiling.SaveToBuffer(context->GetRawTilingData()->GetData(), context->GetRawTilingData()->GetCapacity());
  context->GetRawTilingData()->SetDataSize(tiling.GetDataSize());
  return context->SetBlockDim(1);
}

struct Cores {
  uint32_t count;
};

ge::graphStatus CountCores(gert::TilingParseContext* context) {
  context->GetCompiledInfo<Cores>()->count = context->GetPlatformInfo()->GetCoreNumByType("VectorCore");
  return ge::GRAPH_SUCCESS;
}

ge::graphStatus TileAddStep(gert::TilingContext* context) {
  const int64_t total = context->GetInputShape(0)->GetOriginShape().GetShapeSize();
  const int64_t blocks =
      std::min<int64_t>(Ops::Base::CeilDiv<int64_t>(total, kShare), context->GetCompileInfo<Cores>()->count);
  context->GetTilingData<AddStepTiling>()->total = total;
  context->SetBlockDim(blocks);
  const auto* attributes = context->GetAttrs();
  ASCENDC_TPL_SEL_PARAM(context, context->GetInputDesc(0)->GetDataType(), *attributes->GetInt(0),
                        *attributes->GetBool(1), );
  return ge::GRAPH_SUCCESS;
}
IMPL_OP_OPTILING(AddStep).Tiling(TileAddStep).TilingParse<Cores>(CountCores).PrivateAttr("hint", 0L);

ge::graphStatus TileProbe(gert::TilingContext* context) {
  const int64_t* settings = context->GetAttrs()->GetListInt(0)->GetData();
  context->SetBlockDim(settings[0]);
  context->SetTilingKey(settings[1]);
  *context->GetWorkspaceSizes(1) = settings[2];
  const gert::Shape& shape = context->GetOptionalInputShape(0)->GetOriginShape();  // null if x is left out
  context->GetRawTilingData()->Append(&shape[0], shape.GetDimNum());
  return ge::GRAPH_SUCCESS;
}
}  // namespace optiling

namespace ops {
struct WeightedSum : OpDef {
  explicit WeightedSum(const char* name) : OpDef(name) {
    Input("terms").ParamType(DYNAMIC).DataType({ge::DT_FLOAT});
    Input("start").DataType({ge::DT_INT64}).ValueDepend(REQUIRED);
    Output("sum").DataType({ge::DT_FLOAT}).InitValue(0);
    Attr("weights").ListFloat();
    Attr("sign").AttrType(OPTIONAL).String("plus");
    AICore().SetTiling(optiling::TileWeightedSum).AddConfig("ascend910b");
  }
};

struct AddStep : OpDef {
  explicit AddStep(const char* name) : OpDef(name) {
    Input("x").DataType({ge::DT_FLOAT, ge::DT_INT32});
    Output("x").Follow("x");
    Attr("step").Int();
    Attr("twice").AttrType(OPTIONAL).Bool(false);
    OpAICoreConfig floatsOnly;
    floatsOnly.Input("x").DataType({ge::DT_FLOAT});
    floatsOnly.Output("x").DataType({ge::DT_FLOAT});
    AICore().AddConfig("ascend910b").AddConfig("ascend910_93", floatsOnly);
  }
};

struct Probe : OpDef {
  explicit Probe(const char* name) : OpDef(name) {
    Input("x").ParamType(OPTIONAL).DataType({ge::DT_INT4, ge::DT_INT4}).Format({ge::FORMAT_FRACTAL_NZ, ge::FORMAT_ND});
    Output("y").DataType({ge::DT_INT4, ge::DT_INT4});
    Attr("settings").ListInt();  // blocks, key and workspace
    AICore().SetTiling(optiling::TileProbe);
  }
};

OP_ADD(WeightedSum);
OP_ADD(AddStep);
OP_ADD(Probe);
}  // namespace ops
