// ASan's options for toolcell-worker and toolcell-spawn, which start with no environment.

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming): ASan looks for this name.
extern "C" const char* __asan_default_options() {
  // A cell reports its own faults, and freed memory that is held back counts against its limit. Finding leaks takes
  // ptrace, which is denied to both programs.
  return "handle_segv=0 handle_sigbus=0 handle_sigfpe=0 use_sigaltstack=0 allocator_may_return_null=1 "
         "quarantine_size_mb=4 detect_leaks=0";
}
