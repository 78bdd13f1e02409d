// A crash, or Python's signal that time is up, leaves its call stack in the control page and waits to be killed.
#include <signal.h>
#include <sys/time.h>
#include <unwind.h>

#include <cerrno>
#include <iterator>

#include "runtime.h"

namespace sim {
namespace {

_Unwind_Reason_Code addFrame(_Unwind_Context* frame, void*) {
  ControlPage& page = control();
  int interrupted = 0;
  Word address = _Unwind_GetIPInfo(frame, &interrupted);
  page.stack[page.depth++] = address + interrupted;  // as if it were a return address
  return page.depth < std::size(page.stack) ? _URC_NO_REASON : _URC_END_OF_STACK;
}

// The chip does not trap on a division by zero, and real kernels make ones whose result they drop.
bool skipDivision([[maybe_unused]] ucontext_t* context) {
#ifdef __x86_64__
  greg_t* registers = context->uc_mcontext.gregs;
  auto* at = reinterpret_cast<const uint8_t*>(registers[REG_RIP]);
  if (*at == 0x66) ++at;
  if ((*at & 0xf0) == 0x40) ++at;
  if ((*at++ & 0xfe) != 0xf6) return false;
  int mode = *at >> 6, base = *at++ & 7;
  if (mode != 3 && base == 4) base = *at++ & 7;
  at += mode == 1 ? 1 : mode == 2 || (mode == 0 && base == 5) ? 4 : 0;
  registers[REG_RIP] = greg_t(at), registers[REG_RAX] = registers[REG_RDX] = 0;
  if (!control().divisionByZero) control().divisionByZero = Word(at);
  return true;
#else
  return false;
#endif
}

int quietLimit;

void onSignal(int number, siginfo_t* info, void* context) {
  if (number == SIGVTALRM && (!inKernel() || ++quietSeconds < quietLimit)) return;
  if (number == SIGFPE && inKernel() && skipDivision(static_cast<ucontext_t*>(context))) return;
  ControlPage& page = control();
  page.outOfMemory = errno == ENOMEM, page.faultAddress = Word(info->si_addr), page.signal = number;
  _Unwind_Backtrace(addFrame, nullptr);
  Word nothing = 0;
  if (number != SIGXCPU) sendBytes(&nothing, sizeof nothing);
  raise(SIGSTOP);
}

}  // namespace

volatile int quietSeconds;

void catchCrashes(int mostQuietSeconds) {
  static char stack[1 << 18];  // its own may be what ran out
  stack_t spare{stack, 0, sizeof stack};
  sigaltstack(&spare, nullptr);
  struct sigaction action{};
  action.sa_sigaction = onSignal, action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART;
  for (int number : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT, SIGXCPU, SIGVTALRM}) {
    sigaction(number, &action, nullptr);
  }
  quietLimit = mostQuietSeconds;
  itimerval eachSecond{{1, 0}, {1, 0}};
  setitimer(ITIMER_VIRTUAL, &eachSecond, nullptr);
}

}  // namespace sim
