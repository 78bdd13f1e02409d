// An operator as a node of a graph. The graph engine hands one to the functions that choose formats or check support.
// A direct call uses none of those, so they are compiled and never called.
#pragma once
#include "ascend_sim/graph.h"

namespace ge {
struct TensorDesc {
  Shape GetShape() const { return {}; }
  Shape GetOriginShape() const { return {}; }
  DataType GetDataType() const { return DT_UNDEFINED; }
  Format GetFormat() const { return FORMAT_RESERVED; }
  Format GetOriginFormat() const { return FORMAT_RESERVED; }
};

struct Operator {
  template <typename NameOrIndex> TensorDesc GetInputDesc(const NameOrIndex&) const { return {}; }
  template <typename NameOrIndex> TensorDesc GetOutputDesc(const NameOrIndex&) const { return {}; }
  TensorDesc GetInputDescByName(const char*) const { return {}; }
  TensorDesc GetOutputDescByName(const char*) const { return {}; }
  template <typename Name, typename T> graphStatus GetAttr(const Name&, T&) const { return GRAPH_FAILED; }
  graphStatus GetName(AscendString&) const { return GRAPH_FAILED; }
};
}  // namespace ge

namespace optiling {
using OP_CHECK_FUNC = ge::graphStatus (*)(const ge::Operator&, ge::AscendString&);
struct OpCheckFuncHelper {
  OpCheckFuncHelper(const char*, const char*, OP_CHECK_FUNC) {}
};
}  // namespace optiling

#define FUNC_CHECK_SUPPORTED "check_supported"
#define FUNC_OP_SELECT_FORMAT "op_select_format"
