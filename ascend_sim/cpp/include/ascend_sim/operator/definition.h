// OpDef, in which an operator declares its inputs, outputs and attributes. cpp/custom/definition.py holds them.
#pragma once
#include "ascend_sim/operator/graph_node.h"
#include "ascend_sim/operator/registry.h"

namespace ops {
SIM_PLAIN_ENUM(Option, int, IGNORE = 0, OPTIONAL, REQUIRED, DYNAMIC, VIRTUAL)
SIM_ENUM(FollowType, uint32_t, ALL = 0, DTYPE, FORMAT, SHAPE)
enum class DependScope : uint32_t { ALL, TILING };
enum class FormatCheckOption : uint32_t { DEFAULT, STRICT };
enum class CommentSection : uint32_t { CATEGORY, BRIEF, CONSTRAINTS, RESTRICTIONS, SEE, THIRDPARTYFWKCOMPAT };
enum class ScalarType : uint32_t { UINT64, INT64, UINT32, INT32, UINT16, INT16, UINT8, INT8, FLOAT32, FLOAT16 };

struct ScalarVar {
  template <typename T>
  ScalarVar(ScalarType, T value) : value(value) {}
  double value;
};

#define SIM_TELL(...) (sim::ask<void>(__VA_ARGS__), *this)
// A setting for the vendor's graph compiler or its generated interfaces, which has no bearing on a launch.
#define SIM_IGNORE(Name) \
  template <typename... T> auto& Name(const T&...) { return *this; }

template <typename T>
sim::Span<T> simItems(const std::vector<T>& items) {
  return sim::array(items.data(), items.size());
}

class OpParamDef {
 public:
  OpParamDef(sim::Object owner, const char* name, bool isOutput) {
    self_.make("ParameterDefinition", owner, name, isOutput);
  }
  OpParamDef& ParamType(Option option) { return SIM_TELL(".set_option", self_, option); }
  OpParamDef& DataType(std::vector<ge::DataType> types) {
    return SIM_TELL(".set_dtypes", self_, simItems(types), false);
  }
  OpParamDef& DataTypeList(std::vector<ge::DataType> types) {
    return SIM_TELL(".set_dtypes", self_, simItems(types), true);
  }
  OpParamDef& Format(std::vector<ge::Format> formats) {
    return SIM_TELL(".set_formats", self_, simItems(formats), false);
  }
  OpParamDef& FormatList(std::vector<ge::Format> formats) {
    return SIM_TELL(".set_formats", self_, simItems(formats), true);
  }
  OpParamDef& Follow(const char* input, FollowType what = FollowType::ALL) {
    return SIM_TELL(".follow", self_, input, what);
  }
  OpParamDef& ValueDepend(Option, DependScope = DependScope::ALL) { return SIM_TELL(".show_values", self_); }
  OpParamDef& InitValue(uint64_t value) { return SIM_TELL(".add_initial_value", self_, value); }
  OpParamDef& InitValue(const ScalarVar& scalar) { return SIM_TELL(".add_initial_value", self_, scalar.value); }
  OpParamDef& InitValue(const std::vector<ScalarVar>& scalars) {
    for (const ScalarVar& scalar : scalars) InitValue(scalar);
    return *this;
  }
  OpParamDef& OutputShapeDependOnCompute() { return SIM_TELL(".leave_shape_to_kernel", self_); }

  OpParamDef& UnknownShapeFormat(std::vector<ge::Format>) { return *this; }
  OpParamDef& FormatForBinQuery(std::vector<ge::Format>) { return *this; }
  OpParamDef& DataTypeForBinQuery(std::vector<ge::DataType>) { return *this; }
  SIM_IGNORE(AutoContiguous)
  SIM_IGNORE(IgnoreContiguous)
  SIM_IGNORE(Scalar)
  SIM_IGNORE(ScalarList)
  SIM_IGNORE(To)
  SIM_IGNORE(Version)
  SIM_IGNORE(Comment)

 private:
  sim::Object self_;
};

class OpAttrDef {
 public:
  OpAttrDef(sim::Object owner, const char* name) { self_.make("AttributeDefinition", owner, name); }
  OpAttrDef& AttrType(Option option) { return SIM_TELL(".set_option", self_, option); }
#define SIM_KIND(Kind, Type, spelt)                                 \
  OpAttrDef& Kind() { return SIM_TELL(".set_kind", self_, #Kind); } \
  OpAttrDef& Kind(Type value) { return SIM_TELL(".set_kind", self_, #Kind, spelt); }
  SIM_KIND(Bool, bool, value)
  SIM_KIND(Int, int64_t, value)
  SIM_KIND(Float, float, value)
  SIM_KIND(String, const char*, value)
  SIM_KIND(ListBool, std::vector<bool>, simItems(std::vector<int>(value.begin(), value.end())))
  SIM_KIND(ListInt, std::vector<int64_t>, simItems(value))
  SIM_KIND(ListFloat, std::vector<float>, simItems(value))
  SIM_KIND(ListListInt, std::vector<std::vector<int64_t>>, simItems(spans(value)))
#undef SIM_KIND
  SIM_IGNORE(Version)
  SIM_IGNORE(Comment)

 private:
  static std::vector<sim::Span<int64_t>> spans(const std::vector<std::vector<int64_t>>& lists) {
    std::vector<sim::Span<int64_t>> all;
    for (const auto& list : lists) all.push_back(simItems(list));
    return all;
  }
  sim::Object self_;
};

// What differs on one SoC. An OpDef declares its own inputs and outputs in the same way.
class OpAICoreConfig {
 public:
  explicit OpAICoreConfig(const char* = nullptr) { simObject.make("Declarations"); }
  OpParamDef& Input(const char* name) { return parameter(name, false); }
  OpParamDef& Output(const char* name) { return parameter(name, true); }
  OpAICoreConfig& ExtendCfgInfo(const char* key, const char* value) {
    return SIM_TELL(".set_entry", simObject, key, value);
  }
  SIM_IGNORE(DynamicCompileStaticFlag)
  SIM_IGNORE(DynamicFormatFlag)
  SIM_IGNORE(DynamicRankSupportFlag)
  SIM_IGNORE(DynamicShapeSupportFlag)
  SIM_IGNORE(NeedCheckSupportFlag)
  SIM_IGNORE(PrecisionReduceFlag)
  sim::Object simObject;

 private:
  OpParamDef& parameter(const char* name, bool isOutput) {
    return parameters_.try_emplace({name, isOutput}, simObject, name, isOutput).first->second;
  }
  std::map<std::pair<std::string, bool>, OpParamDef> parameters_;
};

class OpAICoreDef {
 public:
  explicit OpAICoreDef(const char* name) : name_(name) {}
  OpAICoreDef& SetTiling(gert::OpImplRegisterV2::TilingKernelFunc function) {
    return gert::OpImplRegisterV2(name_).Tiling(function), *this;
  }
  OpAICoreDef& AddConfig(const char*) { return *this; }
  OpAICoreDef& AddConfig(const char* soc, const OpAICoreConfig& config) {
    return SIM_TELL("add_soc_declarations", name_, soc, config.simObject);
  }
  optiling::OP_CHECK_FUNC GetCheckSupport() const { return nullptr; }
  optiling::OP_CHECK_FUNC GetOpSelectFormat() const { return nullptr; }
  SIM_IGNORE(SetCheckSupport)
  SIM_IGNORE(SetOpSelectFormat)
  SIM_IGNORE(SetOpSupportInfo)
  SIM_IGNORE(SetOpSpecInfo)
  SIM_IGNORE(SetParamGeneralize)
  SIM_IGNORE(LaunchWithZeroEleOutputTensors)

 private:
  const char* name_;
};

class OpDef {
 public:
  explicit OpDef(const char* name) : name_(name), core_(name) {
    sim::ask<void>("add_operator", name, declared_.simObject);
  }
  OpParamDef& Input(const char* name) { return declared_.Input(name); }
  OpParamDef& Output(const char* name) { return declared_.Output(name); }
  OpAttrDef& Attr(const char* name) { return attributes_.try_emplace(name, declared_.simObject, name).first->second; }
  OpAICoreDef& AICore() { return core_; }
  OpDef& SetInferShape(gert::OpImplRegisterV2::InferShapeKernelFunc function) {
    return gert::OpImplRegisterV2(name_).InferShape(function), *this;
  }
  OpDef& SetInferDataType(gert::OpImplRegisterV2::InferDataTypeKernelFunc function) {
    return gert::OpImplRegisterV2(name_).InferDataType(function), *this;
  }
  SIM_IGNORE(SetInferShapeRange)
  SIM_IGNORE(FormatMatchMode)
  SIM_IGNORE(EnableFallBack)
  SIM_IGNORE(Comment)

 private:
  const char* name_;
  OpAICoreConfig declared_;
  OpAICoreDef core_;
  std::map<std::string, OpAttrDef> attributes_;
};
#undef SIM_TELL
#undef SIM_IGNORE
}  // namespace ops

// Python makes the definition once the program is loaded, when all of its constants have their values.
#define OP_ADD(Operator, ...)                             \
  [[maybe_unused]] static const bool simAdded##Operator = \
      (::sim::ask<void>("add_definer", ::sim::function(+[] { Operator definition(#Operator); })), true)
#define REGISTER_OP_AICORE_CONFIG(Operator, soc, makeConfig)                                                    \
  [[maybe_unused]] static const bool simAdded##Operator##soc =                                                  \
      (::sim::ask<void>("add_definer",                                                                          \
                        ::sim::function(+[] { ::ops::OpAICoreDef(#Operator).AddConfig(#soc, makeConfig()); })), \
       true)
