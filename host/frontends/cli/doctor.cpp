#include <sys/resource.h>

#include <algorithm>
#include <functional>
#include <iostream>
#include <stdexcept>

#include "base/concat.hpp"
#include "cli/setup.hpp"
#include "shell/shell.hpp"

namespace toolcell::cli {
namespace {

/// Runs checks one after another, and keeps what each found.
class Findings {
 public:
  /// `check` returns what it found, or throws what is wrong.
  bool examine(const std::string& name, const std::function<std::string()>& check) {
    try {
      checks_.push_back({{"name", name}, {"ok", true}, {"detail", check()}});
      return true;
    } catch (const std::exception& problem) {
      checks_.push_back({{"name", name}, {"ok", false}, {"detail", problem.what()}});
      return all_ok_ = false;
    }
  }

  bool all_ok() const { return all_ok_; }

  void print(bool json) const {
    if (json) {
      std::cout << JsonText(Json{{"ok", all_ok_}, {"checks", checks_}}).text() << '\n';
      return;
    }
    for (const Json& check : checks_) {
      std::string name = check["name"];
      name.resize(15, ' ');
      std::cout << (check["ok"] ? "ok    " : "FAIL  ") << name << check["detail"].get<std::string>() << '\n';
    }
  }

 private:
  Json checks_ = Json::array();
  bool all_ok_ = true;
};

std::string check_cell(const Host& host, const CellSettings& settings) {
  const Tool echo = function_tool({.name = "doctor_echo"}, [](const Json& arguments) { return arguments; });
  const Observation seen = host.open_session({.tools = {echo}, .cells = settings}).exec(R"(
    const { time } = await tools.doctor_echo({ time: 0 });
    text(new Date(time).toLocaleDateString("fr-FR", { month: "long", timeZone: "UTC" }));
  )");
  if (seen.text() != "janvier")
    throw std::runtime_error(seen.error.empty() ? "wrong output: " + seen.text() : seen.error);
  return "a confined script called a tool and used Intl";
}

std::string check_limit(const Host& host, const Limits& limits, const std::string& runaway, Cause expected) {
  const Observation seen = host.open_session({.cells = {.limits = limits}}).exec(runaway);
  if (seen.cause != expected) {
    throw std::runtime_error(
        concat("a runaway script was not stopped by the limit: ", to_string(seen.status), ' ', seen.error));
  }
  return "a runaway script was stopped";
}

std::string check_commands(const Host& host, const SharedFlags& flags) {
  const shell::SandboxReport report = check_sandbox(host, flags);
  if (!report.works) throw std::runtime_error(report.text);
  return report.text;
}

std::string check_files(Host& host, const SharedFlags& flags) {
  const Declarations declared = add_declared_tools(host, flags);
  for (const McpListing& listing : declared.mcp_listings) {
    if (!listing.error.empty()) throw std::runtime_error(listing.error);
  }
  SessionOptions options = session_options(flags, declared, Approvals::deny);
  if (const auto unmatched = unmatched_rules(options.policy, flags, declared); !unmatched.empty())
    throw std::runtime_error(unmatched.front());
  return concat(host.open_session(std::move(options)).tools().size(), " tools are ready");
}

std::string describe_descriptor_limit() {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  return concat(limit.rlim_cur, " may be open, and each live cell takes one");
}

}  // namespace

int doctor(const SharedFlags& shared, bool json) {
  Findings findings;
  std::unique_ptr<Host> host;
  const bool started = findings.examine("worker", [&] {
    host = std::make_unique<Host>(RuntimeOptions{.spares = 0});
    return "toolcell-worker " TOOLCELL_VERSION " started";
  });
  if (started) {
    findings.examine("cell", [&] { return check_cell(*host, shared.session.options.cells); });
    findings.examine("cpu limit", [&] {
      return check_limit(*host, {.cpu_time = std::chrono::milliseconds(50)}, "for (;;);", Cause::cpu);
    });
    findings.examine("memory limit", [&] {
      return check_limit(*host, {.memory_bytes = 16 * mebibyte},
                         "for (const kept = []; ; ) kept.push(new Uint8Array(1e6));", Cause::memory);
    });
    // In this order, since the sandbox warns of the files that have been loaded and that it cannot protect.
    findings.examine("configuration", [&] { return check_files(*host, shared); });
    findings.examine("sandbox", [&] { return check_commands(*host, shared); });
  }
  findings.examine("descriptors", describe_descriptor_limit);
  findings.print(json);
  return findings.all_ok() ? exit_completed : exit_bad_usage;
}

}  // namespace toolcell::cli
