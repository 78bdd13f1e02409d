// The host runtime. Work is carried out when it is asked for, so streams, contexts and events have nothing to keep.
#pragma once
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "ascend_sim/builtin.h"
#include "securec.h"

using aclError = int;
using aclFloat16 = uint16_t;
using aclrtStream = void*;
using aclrtContext = void*;
using aclrtEvent = void*;

constexpr aclError ACL_SUCCESS = 0, ACL_ERROR_NONE = 0, ACL_ERROR_INVALID_PARAM = 100000;
constexpr aclError ACL_ERROR_REPEAT_INITIALIZE = 100002, ACL_ERROR_BAD_ALLOC = 200000, ACL_ERROR_FAILURE = 500000;

enum aclrtMemMallocPolicy {
  ACL_MEM_MALLOC_HUGE_FIRST,
  ACL_MEM_MALLOC_HUGE_ONLY,
  ACL_MEM_MALLOC_NORMAL_ONLY,
  ACL_MEM_MALLOC_HUGE_FIRST_P2P,
  ACL_MEM_MALLOC_HUGE_ONLY_P2P,
  ACL_MEM_MALLOC_NORMAL_ONLY_P2P,
  ACL_MEM_MALLOC_HUGE1G_ONLY,
  ACL_MEM_TYPE_LOW_BAND_WIDTH = 0x100,
  ACL_MEM_TYPE_HIGH_BAND_WIDTH = 0x1000,
};
enum aclrtMemcpyKind {
  ACL_MEMCPY_HOST_TO_HOST,
  ACL_MEMCPY_HOST_TO_DEVICE,
  ACL_MEMCPY_DEVICE_TO_HOST,
  ACL_MEMCPY_DEVICE_TO_DEVICE,
  ACL_MEMCPY_DEFAULT,
};
constexpr uint32_t ACL_EVENT_SYNC = 1, ACL_EVENT_TIME_LINE = 8;
constexpr uint32_t ACL_STREAM_FAST_LAUNCH = 1, ACL_STREAM_FAST_SYNC = 2;
enum aclDeviceInfo { ACL_DEVICE_INFO_AI_CORE_NUM, ACL_DEVICE_INFO_VECTOR_CORE_NUM, ACL_DEVICE_INFO_L2_SIZE };
enum aclrtRunMode { ACL_DEVICE, ACL_HOST };
enum aclrtLastErrLevel { ACL_RT_THREAD_LEVEL };
SIM_PLAIN_ENUM(aclrtDevAttr, int, ACL_DEV_ATTR_AICORE_CORE_NUM = 101, ACL_DEV_ATTR_CUBE_CORE_NUM = 102,
               ACL_DEV_ATTR_VECTOR_CORE_NUM = 201, ACL_DEV_ATTR_L2_CACHE_SIZE = 302)
enum aclDataType {
  ACL_DT_UNDEFINED = -1,
  ACL_FLOAT,
  ACL_FLOAT16,
  ACL_INT8,
  ACL_INT32,
  ACL_UINT8,
  ACL_INT16 = 6,
  ACL_UINT16,
  ACL_UINT32,
  ACL_INT64,
  ACL_UINT64,
  ACL_DOUBLE,
  ACL_BOOL,
  ACL_STRING,
  ACL_COMPLEX64 = 16,
  ACL_COMPLEX128,
  ACL_BF16 = 27,
  ACL_INT4 = 29,
  ACL_HIFLOAT8 = 34,
  ACL_FLOAT8_E5M2,
  ACL_FLOAT8_E4M3FN,
  ACL_FLOAT8_E8M0,
  ACL_FLOAT4_E2M1 = 40,
  ACL_FLOAT4_E1M2,
};
enum aclFormat {
  ACL_FORMAT_UNDEFINED = -1,
  ACL_FORMAT_NCHW,
  ACL_FORMAT_NHWC,
  ACL_FORMAT_ND,
  ACL_FORMAT_NC1HWC0,
  ACL_FORMAT_FRACTAL_Z,
  ACL_FORMAT_FRACTAL_NZ = 29,
  ACL_FORMAT_NCDHW,
  ACL_FORMAT_NDC1HWC0 = 32,
  ACL_FORMAT_NCL = 47,
};

namespace sim {
template <typename T, typename Value>
aclError give(T* out, Value value) {
  return *out = T(value), ACL_SUCCESS;
}
inline aclError giveHandle(void** out) { return give(out, out); }
}  // namespace sim

inline aclError aclInit(const char*) { return ACL_SUCCESS; }
inline aclError aclFinalize() { return ACL_SUCCESS; }
// No package of the toolkit is installed, so a caller takes its path for old versions.
inline aclError aclsysGetVersionNum(const char*, int32_t*) { return ACL_ERROR_INVALID_PARAM; }
inline const char* aclGetRecentErrMsg() { return ""; }
inline aclError aclrtGetLastError(aclrtLastErrLevel) { return ACL_SUCCESS; }

inline aclError aclrtSetDevice(int32_t) { return ACL_SUCCESS; }
inline aclError aclrtResetDevice(int32_t) { return ACL_SUCCESS; }
inline aclError aclrtResetDeviceForce(int32_t) { return ACL_SUCCESS; }
inline aclError aclrtGetDevice(int32_t* device) { return sim::give(device, 0); }
inline aclError aclrtGetDeviceCount(uint32_t* count) { return sim::give(count, 1); }
inline aclError aclrtGetRunMode(aclrtRunMode* mode) { return sim::give(mode, ACL_HOST); }
inline const char* aclrtGetSocName() { return sim::ask<const char*>("soc_name"); }
inline aclError aclrtGetDeviceInfo(uint32_t, aclrtDevAttr attribute, int64_t* value) {
  return sim::give(value, sim::ask<int64_t>("device_info", attribute));
}
inline aclError aclGetDeviceCapability(uint32_t device, aclDeviceInfo info, int64_t* value) {
  aclrtDevAttr same[] = {ACL_DEV_ATTR_AICORE_CORE_NUM, ACL_DEV_ATTR_VECTOR_CORE_NUM, ACL_DEV_ATTR_L2_CACHE_SIZE};
  return aclrtGetDeviceInfo(device, same[info], value);
}
inline aclError aclrtGetHardwareSyncAddr(void** address) { return sim::give(address, nullptr); }

inline aclError aclrtCreateContext(aclrtContext* context, int32_t) { return sim::giveHandle(context); }
inline aclError aclrtGetCurrentContext(aclrtContext* context) { return sim::giveHandle(context); }
inline aclError aclrtSetCurrentContext(aclrtContext) { return ACL_SUCCESS; }
inline aclError aclrtDestroyContext(aclrtContext) { return ACL_SUCCESS; }
inline aclError aclrtCreateStream(aclrtStream* stream) { return sim::giveHandle(stream); }
inline aclError aclrtCreateStreamWithConfig(aclrtStream* stream, uint32_t, uint32_t) { return sim::giveHandle(stream); }
inline aclError aclrtDestroyStream(aclrtStream) { return sim::record("end_stream"), ACL_SUCCESS; }
inline aclError aclrtDestroyStreamForce(aclrtStream) { return ACL_SUCCESS; }

inline aclError aclrtSynchronizeDevice() { return sim::ask<aclError>("synchronize"); }
inline aclError aclrtSynchronizeDeviceWithTimeout(int32_t) { return aclrtSynchronizeDevice(); }
inline aclError aclrtSynchronizeStream(aclrtStream) { return aclrtSynchronizeDevice(); }
inline aclError aclrtSynchronizeStreamWithTimeout(aclrtStream, int32_t) { return aclrtSynchronizeDevice(); }

// An event holds the simulated time of all launches so far, in milliseconds.
inline aclError aclrtCreateEvent(aclrtEvent* event) { return sim::give(event, new double()); }
inline aclError aclrtCreateEventWithFlag(aclrtEvent* event, uint32_t) { return aclrtCreateEvent(event); }
inline aclError aclrtCreateEventExWithFlag(aclrtEvent* event, uint32_t) { return aclrtCreateEvent(event); }
inline aclError aclrtDestroyEvent(aclrtEvent event) { return delete static_cast<double*>(event), ACL_SUCCESS; }
inline aclError aclrtRecordEvent(aclrtEvent event, aclrtStream) {
  return sim::give(static_cast<double*>(event), sim::ask<double>("device_time_ms"));
}
inline aclError aclrtResetEvent(aclrtEvent, aclrtStream) { return ACL_SUCCESS; }
inline aclError aclrtStreamWaitEvent(aclrtStream, aclrtEvent) { return ACL_SUCCESS; }
inline aclError aclrtSynchronizeEvent(aclrtEvent) { return aclrtSynchronizeDevice(); }
inline aclError aclrtEventElapsedTime(float* ms, aclrtEvent start, aclrtEvent end) {
  return sim::give(ms, *static_cast<double*>(end) - *static_cast<double*>(start));
}

inline aclError aclrtMalloc(void** pointer, size_t size, aclrtMemMallocPolicy) {
  return (*pointer = sim::ask<void*>("device_malloc", size)) ? ACL_SUCCESS : ACL_ERROR_INVALID_PARAM;
}
inline aclError aclrtMallocAlign32(void** pointer, size_t size, aclrtMemMallocPolicy policy) {
  return aclrtMalloc(pointer, size, policy);
}
inline aclError aclrtFree(void* pointer) { return sim::ask<aclError>("device_free", pointer); }
inline aclError aclrtMallocHost(void** pointer, size_t size) {
  if (!(*pointer = std::calloc(size, 1))) return ACL_ERROR_BAD_ALLOC;
  return sim::record("note_host_memory", *pointer), ACL_SUCCESS;
}
inline aclError aclrtFreeHost(void* pointer) {
  aclError error = sim::ask<aclError>("forget_host_memory", pointer);
  if (!error) std::free(pointer);
  return error;
}

inline aclError aclrtMemcpyAsync(void* dst, size_t dstMax, const void* src, size_t count, aclrtMemcpyKind,
                                 aclrtStream) {
  aclError error = sim::ask<aclError>("check_host_copy", dstMax, count, dst, src);
  if (!error) std::memmove(dst, src, count);
  return error;
}
inline aclError aclrtMemcpy(void* dst, size_t dstMax, const void* src, size_t count, aclrtMemcpyKind kind) {
  sim::record("copy_at_once", dst, src);
  return aclrtMemcpyAsync(dst, dstMax, src, count, kind, nullptr);
}
inline aclError aclrtMemcpy2d(void* dst, size_t dstPitch, const void* src, size_t srcPitch, size_t width, size_t height,
                              aclrtMemcpyKind kind) {
  aclError error = width > srcPitch ? ACL_ERROR_INVALID_PARAM : ACL_SUCCESS;
  for (size_t row = 0; row < height && !error; ++row) {
    error = aclrtMemcpy(static_cast<char*>(dst) + row * dstPitch, dstPitch,
                        static_cast<const char*>(src) + row * srcPitch, width, kind);
  }
  return error;
}
inline aclError aclrtMemset(void* dst, size_t dstMax, int32_t value, size_t count) {
  aclError error = sim::ask<aclError>("check_host_copy", dstMax, count, dst);
  if (!error) std::memset(dst, value, count);
  return error;
}
inline aclError aclrtMemsetAsync(void* dst, size_t dstMax, int32_t value, size_t count, aclrtStream) {
  return aclrtMemset(dst, dstMax, value, count);
}

inline float aclFloat16ToFloat(aclFloat16 bits) { return __builtin_bit_cast(half, bits); }
inline aclFloat16 aclFloatToFloat16(float value) { return __builtin_bit_cast(aclFloat16, half(value)); }

// The older runtime's way to the address that cores signal each other at.
using rtError_t = int;
constexpr rtError_t RT_ERROR_NONE = 0;
inline rtError_t rtGetC2cCtrlAddr(uint64_t* address, uint32_t* length) { return *length = 0, sim::give(address, 0); }
