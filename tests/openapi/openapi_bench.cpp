// A real API's document, whole and at a tenth of its size: the time and memory to load it, and the cost of a session.
// usage: openapi DOCUMENT

#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>

#include <toolcell/host.hpp>
#include <toolcell/openapi.hpp>

#include "base/concat.hpp"
#include "base/file.hpp"
#include "base/json_fields.hpp"
#include "support/measure.hpp"
#include "support/scratch_folder.hpp"

namespace toolcell::testing {
namespace {

/// `name` is a line of /proc/self/status.
double mebibytes_of(std::string_view name) {
  const std::string status = read_file("/proc/self/status", mebibyte);
  return std::stod(status.substr(status.find(name) + name.size())) / 1024;
}

/// Each measurement has a process of its own, since a peak of memory cannot be taken back.
void in_child(const std::function<void()>& work) {
  std::fflush(stdout);
  if (::fork() == 0) {
    work();
    std::fflush(stdout);
    ::_exit(0);
  }
  int status = 0;
  ::wait(&status);
  require(status == 0, "the measurement ran");
}

void copy_referred(const Json& value, const Json& from, Json& to) {
  if (!value.is_structured()) return;
  if (const std::string_view uri = text_field(value, "$ref"); uri.starts_with("#/components/")) {
    const Json::json_pointer place{std::string(uri.substr(1))};
    if (!to.contains(place)) {
      to[place] = from[place];
      copy_referred(from[place], from, to);
    }
  }
  for (const Json& part : value) copy_referred(part, from, to);
}

/// The first tenth of the paths, and what they refer to.
Json tenth_of(const Json& whole) {
  Json part{{"openapi", whole["openapi"]}};
  for (const auto& [path, item] : members_of(whole["paths"])) {
    if (part["paths"].size() >= whole["paths"].size() / 10) break;
    part["paths"][path] = item;
    copy_referred(item, whole, part);
  }
  return part;
}

void measure(const std::filesystem::path& document, bool has_targets) {
  const auto target = [&](const char* text) { return has_targets ? text : ""; };
  Host host;
  const double before = mebibytes_of("VmRSS:");
  std::size_t operations = 0;
  const double load_ms = time_ms([&] {
    OpenApiTools api =
        openapi_tools({.name = "api", .spec = document, .base_url = "http://127.0.0.1", .defer_loading = true});
    operations = api.tools.size();
    for (Tool& tool : api.tools) host.add(std::move(tool));
  });
  report(concat("a document of ", operations, " operations"), static_cast<double>(file_size(document)) / 1e6, "MB");
  report("load it", load_ms, "ms", target("under 1000"));

  std::vector<Session> sessions;
  const auto use_session = [&] {
    Session& session = sessions.emplace_back(host.open_session());
    session.model_tools();
    const Observation seen = session.exec("text((await tools.tool_search({ query: 'list runners' })).tools.length)");
    require(seen.text() == "8", "the search finds tools");
  };
  report("the first session's prompt and search", time_ms(use_session), "ms");
  report("peak memory", mebibytes_of("VmHWM:") - before, "MiB", target("under 150"));

  // So many that they cannot all fit in the memory that parsing has freed.
  constexpr int further = 500;
  const double with_one = mebibytes_of("VmRSS:");
  report("a further session's prompt and search", median_ms(further, use_session), "ms");
  report("a further session's memory", (mebibytes_of("VmRSS:") - with_one) * 1024 / further, "KiB",
         target("under 1024"));
}

}  // namespace
}  // namespace toolcell::testing

// NOLINTNEXTLINE(bugprone-exception-escape): an exception should end a benchmark.
int main(int argc, char** argv) {
  using namespace toolcell;
  using namespace toolcell::testing;
  require(argc == 2, "the path of a document is given");
  const std::filesystem::path whole = argv[1];
  const ScratchFolder folder;
  in_child([&] { folder.write("tenth.json", tenth_of(parse_json(read_file(whole, max_openapi_bytes))).dump(2)); });
  in_child([&] { measure(whole, true); });
  in_child([&] { measure(folder.path() / "tenth.json", false); });
}
