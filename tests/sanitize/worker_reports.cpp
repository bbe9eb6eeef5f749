// Has a template of toolcell-worker leave its reports where tests/sanitize/run looks. Nobody reads its stderr, and the
// host would replace it without a word.

#include <sanitizer/common_interface_defs.h>

namespace {

[[gnu::constructor]] void send_reports_to_files() { __sanitizer_set_report_path(REPORT_PREFIX); }

}  // namespace

// UBSan starts at its first finding, and then chooses the place again.
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming): UBSan looks for this name.
extern "C" const char* __ubsan_default_options() { return "print_stacktrace=1 log_path='" REPORT_PREFIX "'"; }
