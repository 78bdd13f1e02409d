// The toolkit's log. Python gives its errors and warnings as the reason why a host function failed; the rest is
// dropped.
#pragma once
#include <cstdarg>
#include <cstdio>

#include "ascend_sim/builtin.h"

#define LOG_TYPES_H_  // programs test for the vendor's guards
#define DLOG_PUB_H_
#define MSG_LENGTH 1024
enum { DLOG_DEBUG, DLOG_INFO, DLOG_WARN, DLOG_ERROR, DLOG_EVENT = 16 };
enum { DLOG_TYPE_DEBUG };
#ifndef OP
enum { OP = 63 };
#endif

inline int CheckLogLevel(int, int level) { return level == DLOG_WARN || level == DLOG_ERROR; }
inline int AlogCheckDebugLevel(int module, int level) { return CheckLogLevel(module, level); }

inline void DlogRecord(int module, int level, const char* format, ...) {
  if (!CheckLogLevel(module, level)) return;
  char text[MSG_LENGTH];
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  sim::ask<void>("log_line", static_cast<const char*>(text));
}
#define AlogRecord(module, type, ...) DlogRecord(module, __VA_ARGS__)
#define REPORT_INNER_ERR_MSG(...) void()  // repeats a line that is already logged
