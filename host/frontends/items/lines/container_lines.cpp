#include "lines/container_lines.hpp"

#include <stdexcept>

#include "base/base64.hpp"
#include "base/concat.hpp"
#include "base/json_fields.hpp"

namespace toolcell::lines {
namespace {

std::string required_text(const Json& line, const char* name) {
  if (!field(line, name).is_string()) throw std::invalid_argument(concat('`', name, "` must be a string"));
  return line[name];
}

std::string content_of(const Json& line) {
  if (!line.contains("base64")) return required_text(line, "text");
  const std::string text = required_text(line, "base64");
  auto [bytes, read] = from_base64(text);
  if (text.find_first_not_of('=', read) != std::string::npos) {
    throw std::invalid_argument(concat("`base64` has a stray character at position ", read));
  }
  return std::move(bytes);
}

Json described(const ContainerFile& file) { return {{"path", file.path.native()}, {"bytes", file.bytes}}; }

}  // namespace

ContainerLines::ContainerLines(const SandboxOptions& sandbox, std::filesystem::path workspace,
                               std::filesystem::path skill_library)
    : workspace_(std::move(workspace)),
      skill_library_(std::move(skill_library)),
      containers_({.readable_roots = sandbox.readable_roots.value_or(std::vector<std::filesystem::path>())}) {}

ContainerInfo ContainerLines::create(const Json& request) {
  ContainerOptions options = read_container_options(request, {skill_library_, workspace_});
  options.workspace = workspace_;
  ContainerInfo made = containers_.create(options);
  remember(made.id);
  return made;
}

void ContainerLines::remember(const std::string& id) {
  // Far more than can be made in the hour that a container lives at most.
  constexpr std::size_t most_remembered = std::size_t{1} << 20U;
  const std::scoped_lock lock(mutex_);
  made_.insert(id);
  oldest_first_.push_back(id);
  if (oldest_first_.size() <= most_remembered) return;
  made_.erase(oldest_first_.front());
  oldest_first_.pop_front();
}

bool ContainerLines::was_made_here(const std::string& id) {
  const std::scoped_lock lock(mutex_);
  return made_.contains(id);
}

Json ContainerLines::carry_out(const Json& line) {
  const std::string_view verb = text_field(line, "type").substr(std::string_view("toolcell.container.").size());
  if (verb == "create") {
    const ContainerInfo made = create(line);
    return {{"type", "toolcell.container.created"},
            {"container_id", made.id},
            {"name", made.name},
            {"skills", describe_skills(made.skills)}};
  }
  const std::string id = required_text(line, "container_id");
  Json answer = {{"type", "toolcell.container.file"}, {"container_id", id}};
  if (verb == "delete") {
    containers_.remove(id);
    answer["type"] = "toolcell.container.deleted";
  } else if (verb == "put") {
    answer.update(described(containers_.put_file(id, required_text(line, "path"), content_of(line))));
  } else if (verb == "fetch") {
    const std::string path = required_text(line, "path");
    const std::string bytes = containers_.fetch_file(id, path);
    answer.update(described({std::filesystem::path("/mnt/data") / path, bytes.size()}));
    answer["base64"] = to_base64(bytes);
  } else if (verb == "list") {
    answer["type"] = "toolcell.container.files";
    Json& files = answer["files"] = Json::array();
    for (const ContainerFile& file : containers_.list_files(id, text_field(line, "path")))
      files.push_back(described(file));
  } else {
    throw std::invalid_argument(concat("a container can create, delete, put, fetch and list, but not ", verb));
  }
  return answer;
}

ShellEnvironment ContainerLines::open(const Json& environment, SessionOptions& session) {
  ShellEnvironment opened = open_shell_environment(environment, containers_, session, skill_library_);
  if (opened.created) remember(opened.container_id);
  return opened;
}

void ContainerLines::remove(const std::string& id) {
  try {
    if (!id.empty()) containers_.remove(id);
  } catch (const ToolError&) {  // NOLINT(bugprone-empty-catch): it has expired or been deleted, which is as good.
  }
}

std::optional<Tool> ContainerLines::shell_for(const Json& environment, const std::shared_ptr<SessionShell>& session,
                                              bool run_hosted) {
  const std::string id(text_field(environment, "container_id"));
  if (was_made_here(id)) return containers_.shell_tool(id);
  if (text_field(environment, "type") != "container_auto" && !run_hosted) return std::nullopt;
  if (session->declared.tool) return session->declared.tool;
  session->is_wanted = true;
  Tool tool = containers_.shell_tool({});
  tool.handler = FunctionHandler([this, session, request = id.empty() ? environment : Json::object()](
                                     const Json& arguments, const CallContext& context) {
    const Tool in_container = containers_.shell_tool(make_once(*session, request));
    return std::get<FunctionHandler>(in_container.handler)(arguments, context);
  });
  return tool;
}

std::string ContainerLines::make_once(SessionShell& session, const Json& request) {
  const std::scoped_lock lock(session.making);
  if (session.made_id.empty()) session.made_id = create(request).id;
  return session.made_id;
}

}  // namespace toolcell::lines
