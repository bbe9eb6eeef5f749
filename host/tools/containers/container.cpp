#include "containers/container.hpp"

#include <algorithm>

#include <boost/system/system_error.hpp>

#include "base/concat.hpp"
#include "base/random.hpp"
#include "containers/files.hpp"
#include "containers/skill_file.hpp"
#include "process/backend.hpp"
#include "shell/shell_action.hpp"

namespace toolcell::containers {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using std::chrono::milliseconds;

constexpr const char* home_folder = "/home/sandbox";
constexpr const char* skills_folder = "/mnt/skills";

Skill as_seen_inside(Skill skill) {
  skill.path = fs::path(skills_folder) / skill.name / skill.path.filename();
  return skill;
}

process::ContainerLayout layout_for(const ContainerOptions& options, const ContainerSettings& settings) {
  // bubblewrap would take 0 for a mistake, and the kernel for no limit.
  process::ContainerLayout layout{.scratch = {data_folder, home_folder},
                                  .folder_bytes = std::max<std::size_t>(options.folder_bytes, 1)};
  for (const auto& root : settings.readable_roots) {
    const fs::path real = process::existing_root(root);
    layout.readable[real] = real;
  }
  check_skills(options.skills);
  for (const Skill& skill : options.skills) {
    layout.readable[as_seen_inside(skill).path.parent_path()] = process::existing_root(skill.path.parent_path());
  }
  layout.hidden = {files::existing_path(options.workspace),
                   files::existing_path(process::value_of(process::harness_variables(), "HOME"))};
  return layout;
}

std::vector<std::string> variables_for(const shell::Caller& caller, const ContainerSettings& settings) {
  process::Variables variables = shell::command_variables(
      {{"HOME", home_folder}, {"PATH", "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"}},
      {.set = settings.variables});
  variables["TOOLCELL_SANDBOX"] = "container";
  variables["TOOLCELL_SANDBOX_NETWORK_DISABLED"] = "1";
  variables["TOOLCELL_SESSION_ID"] = caller.session_id;
  variables["TOOLCELL_CALL_ID"] = caller.call_id;
  return process::entries_of(variables);
}

}  // namespace

Awaitable<> Container::start(const ContainerOptions& options) {
  const std::stop_token unstoppable;
  process::ContainerLayout layout = layout_for(options, settings_);
  files::Paths projects{files::existing_path(options.workspace)};
  std::erase(projects, fs::path());
  layout.toolcell_spawn = processes_.toolcell_spawn();
  layout.bubblewrap = co_await process::find_bubblewrap(processes_, settings_.bubblewrap, projects, unstoppable);
  process::Launch launch = sandbox_.plan(layout);
  init_.emplace(co_await processes_.start(std::move(launch), nullptr, unstoppable));
  data_ = std::make_shared<Descriptor>(sandbox_.take_folder());

  const auto now = settings_.clock();
  info_ = {"cntr_" + random_hex(32), options.name, now, now, options.expires_after};
  std::ranges::transform(options.skills, std::back_inserter(info_.skills), as_seen_inside);
}

Awaitable<> Container::watch() {
  const std::stop_token unstoppable;
  while (!ending() && init_) {
    // The bound only keeps the deadline from overflowing.
    const auto left = std::min<milliseconds>({life_left(), idle_time_left(), 24h});
    const auto exit_code = co_await init_->wait(Clock::now() + left, unstoppable);
    if (exit_code) end("was killed from outside", container_error::not_found);
  }
  co_await processes_.close();
}

Awaitable<> Container::close() {
  end("was deleted", container_error::not_found);
  return processes_.close();
}

const std::optional<ToolError>& Container::ending() {
  if (data_ && life_left() <= 0ms) end("has expired, at the end of its longest life", container_error::expired);
  if (data_ && idle_time_left() <= 0ms) end("has expired, after being idle", container_error::expired);
  return ending_;
}

Awaitable<Json> Container::run(const shell::ActionRequest& request, const shell::Caller& caller) {
  const shell::StartCommand start = std::bind_front(&Container::start_command, this);
  const shell::LacksUnixSockets lacks_unix_sockets = [](const shell::Command&) { return false; };
  Json result;
  std::exception_ptr failure;
  ++running_calls_;
  try {
    result = co_await shell::run_shell_action(start, request, caller, lacks_unix_sockets);
  } catch (...) {
    failure = std::current_exception();
  }
  --running_calls_;
  info_.last_active_at = settings_.clock();
  // This says more than the exit code of a killed command would.
  if (const auto& reason = ending()) throw ToolError(*reason);
  if (failure) std::rethrow_exception(failure);
  co_return result;
}

std::shared_ptr<const Descriptor> Container::open_data() {
  info_.last_active_at = settings_.clock();
  return data_;
}

Awaitable<process::Process> Container::start_command(const shell::Command& command, process::OutputHandler on_output,
                                                     const shell::Caller& caller) {
  process::Launch launch;
  launch.streams = process::Streams::separate;
  launch.plan.arguments = {shell::default_shell({}, {}), "-c", command.script};
  launch.plan.variables = variables_for(caller, settings_);
  sandbox_.confine(launch);
  try {
    co_return co_await processes_.start(std::move(launch), std::move(on_output), caller.stop);
  } catch (const boost::system::system_error&) {
    // This is how a cancellation arrives.
    throw;
  } catch (const std::exception& error) {
    throw ToolError(error.what());
  }
}

milliseconds Container::life_left() const {
  return settings_.longest_life - std::chrono::floor<milliseconds>(settings_.clock() - info_.created_at);
}

milliseconds Container::idle_time_left() const {
  if (running_calls_ > 0) return info_.expires_after;
  return info_.expires_after - std::chrono::floor<milliseconds>(settings_.clock() - info_.last_active_at);
}

void Container::end(std::string_view how, const char* code) {
  if (ending_) return;
  ending_.emplace(concat("container ", info_.id, ' ', how, ", and its files and processes are gone"), code);
  processes_.kill();
  data_ = nullptr;
  sandbox_ = {};
}

}  // namespace toolcell::containers
