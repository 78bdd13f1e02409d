// The bounded copies that the vendor's host code uses.
#pragma once
#include <cerrno>
#include <cstdarg>
#include <cstdio>
#include <cstring>

using errno_t = int;
#define EOK 0

inline errno_t memcpy_s(void* dst, size_t dstMax, const void* src, size_t count) {
  return count > dstMax ? ERANGE : (std::memmove(dst, src, count), EOK);
}
inline errno_t memmove_s(void* dst, size_t dstMax, const void* src, size_t count) {
  return memcpy_s(dst, dstMax, src, count);
}
inline errno_t memset_s(void* dst, size_t dstMax, int value, size_t count) {
  return count > dstMax ? ERANGE : (std::memset(dst, value, count), EOK);
}
inline errno_t strcpy_s(char* dst, size_t dstMax, const char* src) {
  return memcpy_s(dst, dstMax, src, std::strlen(src) + 1);
}
inline errno_t strcat_s(char* dst, size_t dstMax, const char* src) {
  const size_t used = strnlen(dst, dstMax);
  return strcpy_s(dst + used, dstMax - used, src);
}
inline int vsnprintf_s(char* dst, size_t dstMax, size_t count, const char* format, va_list arguments) {
  const size_t room = count < dstMax ? count + 1 : dstMax;
  const int length = std::vsnprintf(dst, room, format, arguments);
  return size_t(length) < room ? length : -1;
}
template <typename... Arguments>
int sprintf_s(char* dst, size_t dstMax, const char* format, Arguments... arguments) {
  const int length = std::snprintf(dst, dstMax, format, arguments...);
  return size_t(length) < dstMax ? length : -1;
}
template <typename... Arguments>
int snprintf_s(char* dst, size_t dstMax, size_t count, const char* format, Arguments... arguments) {
  return sprintf_s(dst, count < dstMax ? count + 1 : dstMax, format, arguments...);
}
