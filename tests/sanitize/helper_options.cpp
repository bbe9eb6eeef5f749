// Fits ASan to toolcell-worker and toolcell-spawn, which start with no environment and run confined.

#include <csignal>

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming): ASan looks for this name.
extern "C" const char* __asan_default_options() {
  // A cell reports its own faults, and freed memory that is held back counts against its limit. Finding leaks takes
  // ptrace, which is denied to both programs.
  return "handle_segv=0 handle_sigbus=0 handle_sigfpe=0 use_sigaltstack=0 allocator_may_return_null=1 "
         "quarantine_size_mb=4 detect_leaks=0";
}

// ASan calls this before each function that does not return. On a signal's stack it reads /proc, which a cell cannot.
void forget_stack() asm("__real___asan_handle_no_return");
// NOLINTNEXTLINE(misc-use-internal-linkage): the linker puts it in the place of ASan's.
void forget_stack_unless_dying() asm("__wrap___asan_handle_no_return");

void forget_stack_unless_dying() {
  stack_t alternate{};
  if (::sigaltstack(nullptr, &alternate) != 0 || (alternate.ss_flags & SS_ONSTACK) == 0) forget_stack();
}
