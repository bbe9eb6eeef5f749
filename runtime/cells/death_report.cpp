#include "cells/death_report.hpp"

#include <sys/wait.h>

#include <csignal>
#include <cstring>
#include <system_error>

#include <toolcell/limits.hpp>

#include "base/concat.hpp"
#include "base/overloaded.hpp"
#include "base/ulimits.hpp"
#include "protocol/limit_text.hpp"

namespace toolcell::cells {
namespace {

constexpr std::string_view cannot_run_words = "The script's process cannot run: ";
constexpr std::string_view no_process_words = "The system has no room for another script's process: ";

using protocol::Finished;

/// The kernel's timer and its account of CPU time can differ by a tick.
constexpr std::uint64_t cpu_tolerance_ms = 10;

/// V8 surrounds a fatal error's message with empty lines and number signs.
std::string without_v8_border(std::string message) {
  constexpr std::string_view border = "#\n ";
  message.erase(message.find_last_not_of(border) + 1);
  message.erase(0, message.find_first_not_of(border));
  return message;
}

Finished explain_exit(const protocol::Exited& exit, const protocol::CellProfile& profile, const std::string& printed) {
  const int status = exit.wait_status;
  if (WIFEXITED(status) && WEXITSTATUS(status) == protocol::exit_out_of_memory) return memory_failure(profile);
  if (WIFEXITED(status) && WEXITSTATUS(status) == protocol::exit_bad_profile) {
    return {.cause = Cause::bad_request, .error = printed};
  }
  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL &&
      exit.cpu_microseconds / 1000 + cpu_tolerance_ms >= profile.cpu_milliseconds) {
    return cpu_failure(profile);
  }
  return {.cause = Cause::crashed,
          .error = concat("The script's process ", describe_wait_status(status), printed.empty() ? "" : ": ", printed)};
}

}  // namespace

std::string describe_wait_status(int status) {
  const bool caught_signal = WIFEXITED(status) && WEXITSTATUS(status) > protocol::exit_signal_base;
  if (WIFEXITED(status) && !caught_signal) return concat("exited with code ", WEXITSTATUS(status));
  const int signal = caught_signal ? WEXITSTATUS(status) - protocol::exit_signal_base : WTERMSIG(status);
  return concat("was killed by signal ", signal, " (", ::strsignal(signal), ')');
}

Finished cpu_failure(const protocol::CellProfile& profile) {
  const std::string limit = protocol::time_text(std::chrono::milliseconds(profile.cpu_milliseconds));
  return {.cause = Cause::cpu, .error = protocol::over_limit("The script's CPU time", limit, "cpu_time")};
}

Finished memory_failure(const protocol::CellProfile& profile) {
  // Cells inherit the harness's limits. Beside its budget, a cell needs about this much for V8 itself.
  const std::size_t budget = profile.memory_bytes + (profile.memory_bytes / 4);
  if (const std::string ulimits = ulimits_below(budget + (112 * mebibyte), budget + (768 * mebibyte));
      !ulimits.empty()) {
    return {.cause = Cause::memory,
            .error = concat("The script ran out of memory. The harness runs under ", ulimits,
                            ", which may leave a script less than its limit of ",
                            protocol::bytes_text(profile.memory_bytes), " (memory_bytes)")};
  }
  return {
      .cause = Cause::memory,
      .error = protocol::over_limit("The script's memory", protocol::bytes_text(profile.memory_bytes), "memory_bytes")};
}

Finished explain_death(const ProcessEnd& end, const protocol::CellProfile& profile,
                       const protocol::FatalError& fatal_error) {
  const std::string printed = without_v8_border(fatal_error.text);
  return std::visit(
      Overloaded{
          [&](const protocol::Exited& exit) {
            Finished failure = explain_exit(exit, profile, printed);
            failure.cpu_microseconds = exit.cpu_microseconds;
            return failure;
          },
          [](const protocol::ForkFailed& failure) {
            if (!failure.reason.empty())
              return Finished{.cause = Cause::limit, .error = concat(cannot_run_words, failure.reason)};
            return Finished{.cause = Cause::limit,
                            .error = concat(no_process_words, std::generic_category().message(failure.error_number))};
          },
          [&](const TemplateLost& lost) {
            if (fatal_error.exit_code != 0)
              return explain_exit({.wait_status = W_EXITCODE(fatal_error.exit_code, 0)}, profile, printed);
            return Finished{
                .cause = Cause::crashed,
                .error = concat("The script's process ended, perhaps at its CPU limit. Its parent cannot tell: ",
                                lost.reason)};
          },
      },
      end);
}

bool is_fork_failure(Cause cause, std::string_view error) {
  return cause == Cause::limit && (error.starts_with(cannot_run_words) || error.starts_with(no_process_words));
}

}  // namespace toolcell::cells
