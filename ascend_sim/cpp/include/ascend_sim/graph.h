// The graph engine's plain types, which host code uses to describe tensors.
#pragma once
#include <cstdint>
#include <string>
#include <vector>

// cpp/custom/graph_types.py reads these two tables.
// clang-format off
// Name, number and bits.
#define SIM_GRAPH_TYPES(X) \
  X(FLOAT, 0, 32) X(FLOAT16, 1, 16) X(INT8, 2, 8) X(INT32, 3, 32) X(UINT8, 4, 8) X(INT16, 6, 16) X(UINT16, 7, 16) \
  X(UINT32, 8, 32) X(INT64, 9, 64) X(UINT64, 10, 64) X(DOUBLE, 11, 64) X(BOOL, 12, 8) X(STRING, 13, 0) \
  X(DUAL_SUB_INT8, 14, 8) X(DUAL_SUB_UINT8, 15, 8) X(COMPLEX64, 16, 64) X(COMPLEX128, 17, 128) X(QINT8, 18, 8) \
  X(QINT16, 19, 16) X(QINT32, 20, 32) X(QUINT8, 21, 8) X(QUINT16, 22, 16) X(RESOURCE, 23, 0) X(STRING_REF, 24, 0) \
  X(DUAL, 25, 0) X(VARIANT, 26, 0) X(BF16, 27, 16) X(UNDEFINED, 28, 0) X(INT4, 29, 4) X(UINT1, 30, 1) X(INT2, 31, 2) \
  X(UINT2, 32, 2) X(COMPLEX32, 33, 32) X(HIFLOAT8, 34, 8) X(FLOAT8_E5M2, 35, 8) X(FLOAT8_E4M3FN, 36, 8) \
  X(FLOAT8_E8M0, 37, 8) X(FLOAT6_E3M2, 38, 6) X(FLOAT6_E2M3, 39, 6) X(FLOAT4_E2M1, 40, 4) X(FLOAT4_E1M2, 41, 4) \
  X(MAX, 42, 0)

// Name and number.
#define SIM_GRAPH_FORMATS(X) \
  X(NCHW, 0) X(NHWC, 1) X(ND, 2) X(NC1HWC0, 3) X(FRACTAL_Z, 4) X(NC1HWC0_C04, 12) X(FRACTAL_Z_C04, 13) X(CHWN, 14) \
  X(HWCN, 16) X(C1HWNCoC0, 25) X(NDHWC, 27) X(FRACTAL_ZZ, 28) X(FRACTAL_NZ, 29) X(NCDHW, 30) X(DHWCN, 31) \
  X(NDC1HWC0, 32) X(FRACTAL_Z_3D, 33) X(CN, 34) X(NC, 35) X(DHWNC, 36) X(RESERVED, 40) X(ALL, 41) X(NULL, 42) \
  X(NCL, 47) X(FRACTAL_NZ_C0_16, 50) X(FRACTAL_NZ_C0_32, 51) X(FRACTAL_NZ_C0_2, 52) X(FRACTAL_NZ_C0_4, 53) \
  X(FRACTAL_NZ_C0_8, 54) X(END, 55) X(MAX, 255)
// clang-format on

namespace ge {
using char_t = char;
using float32_t = float;
using float64_t = double;
using graphStatus = uint32_t;
using Status = uint32_t;
constexpr graphStatus GRAPH_SUCCESS = 0, GRAPH_FAILED = 0xFFFFFFFF, GRAPH_PARAM_INVALID = 50331649,
                      GRAPH_NULL_PTR = 50331648, GRAPH_PARAM_OUT_OF_RANGE = 50331644;
constexpr Status SUCCESS = 0, FAILED = 0xFFFFFFFF;
constexpr int64_t UNKNOWN_DIM = -1, UNKNOWN_DIM_NUM = -2;
constexpr int32_t kDataTypeSizeBitOffset = 1000;

#define SIM_MEMBER(name, number, bits) DT_##name = number,
enum DataType { SIM_GRAPH_TYPES(SIM_MEMBER) };
#undef SIM_MEMBER
#define SIM_MEMBER(name, number) FORMAT_##name = number,
enum Format { SIM_GRAPH_FORMATS(SIM_MEMBER) };
#undef SIM_MEMBER

// Bytes; for a type narrower than a byte, its bits plus kDataTypeSizeBitOffset; -1 if it has no size.
inline int GetSizeByDataType(DataType type) {
#define SIM_CASE(name, number, bits) \
  if (type == number && bits) return bits < 8 ? kDataTypeSizeBitOffset + bits : bits / 8;
  SIM_GRAPH_TYPES(SIM_CASE)
#undef SIM_CASE
  return -1;
}

inline int64_t GetSizeInBytes(int64_t elements, DataType type) {
  const int size = GetSizeByDataType(type);
  if (elements < 0 || size < 0) return -1;
  return size > kDataTypeSizeBitOffset ? (elements * (size - kDataTypeSizeBitOffset) + 7) / 8 : elements * size;
}

inline int32_t GetPrimaryFormat(int32_t format) { return format & 0xff; }

inline const char* GetFormatName(Format format) {
#define SIM_CASE(name, number) \
  if (format == number) return #name;
  SIM_GRAPH_FORMATS(SIM_CASE)
#undef SIM_CASE
  return "RESERVED";
}

struct AscendString {
  AscendString(const char* text = "") : text(text) {}
  const char* GetString() const { return text.c_str(); }
  std::string text;
};

struct TypeUtils {
  static bool GetDataTypeLength(DataType type, uint32_t& length) {
    const int size = GetSizeByDataType(type);
    if (size > 0) length = size;
    return size > 0;
  }
  static std::string DataTypeToSerialString(DataType type) {
#define SIM_CASE(name, number, bits) \
  if (type == number) return "DT_" #name;
    SIM_GRAPH_TYPES(SIM_CASE)
#undef SIM_CASE
    return "UNDEFINED";
  }
  static std::string FormatToSerialString(Format format) { return GetFormatName(format); }
  static AscendString DataTypeToAscendString(DataType type) { return DataTypeToSerialString(type).c_str(); }
  static AscendString FormatToAscendString(Format format) { return FormatToSerialString(format).c_str(); }
};

class Shape {
 public:
  Shape() = default;
  explicit Shape(const std::vector<int64_t>& dims) : dims_(dims) {}
  size_t GetDimNum() const { return dims_.size(); }
  int64_t GetDim(size_t index) const { return index < dims_.size() ? dims_[index] : 0; }
  std::vector<int64_t> GetDims() const { return dims_; }
  graphStatus SetDim(size_t index, int64_t value) {
    if (index >= dims_.size()) return GRAPH_FAILED;
    dims_[index] = value;
    return GRAPH_SUCCESS;
  }
  int64_t GetShapeSize() const {
    int64_t size = !dims_.empty();
    for (int64_t dim : dims_) size *= dim;
    return size;
  }

 private:
  std::vector<int64_t> dims_;
};
}  // namespace ge
