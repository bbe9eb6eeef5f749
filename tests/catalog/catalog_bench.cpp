// A catalog of 10,000 tools: reading it, indexing it, searching it and describing it.

#include <array>
#include <random>

#include <toolcell/catalog.hpp>

#include "base/concat.hpp"
#include "support/measure.hpp"
#include "support/scratch_folder.hpp"

namespace toolcell {
namespace {

constexpr std::size_t tool_count = 10'000;
constexpr std::array verbs{"get", "list", "create", "update", "delete"};
constexpr std::array nouns{"invoice", "ticket", "customer", "message", "branch", "event", "order", "file"};

/// Each tool has a paragraph and six described parameters. A few words are in nearly every tool, which is the worst
/// case for a search.
std::vector<ToolSpec> make_specs() {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): every run must measure the same catalog.
  const auto sentence = [&](int words) {
    std::string text;
    for (int i = 0; i < words; ++i)
      text += i % 2 == 0 ? concat(nouns.at(random() % nouns.size()), "s ") : concat("term", random() % 20'000, ' ');
    return text;
  };
  std::vector<ToolSpec> specs;
  for (std::size_t i = 0; i < tool_count; ++i) {
    Json parameters{{"type", "object"}, {"required", Json::array({"field0"})}};
    for (int field = 0; field < 6; ++field)
      parameters["properties"][concat("field", field)] = {{"type", "string"}, {"description", sentence(8)}};
    specs.push_back({.name = concat(verbs.at(i % verbs.size()), '_', nouns.at(i % nouns.size())),
                     .description = sentence(30),
                     .parameters = parameters,
                     .name_space = concat("service", i / (verbs.size() * nouns.size()))});
  }
  return specs;
}

void measure() {
  using namespace testing;
  const std::vector<ToolSpec> specs = make_specs();
  const ScratchFolder folder;
  const auto path = folder.write("tools.json", write_tool_list(specs, ToolFormat::responses).dump(2));
  report("a file of 10,000 tools", static_cast<double>(file_size(path)) / 1e6, "MB");
  report("read it", median_ms(5, [&] { require(read_tool_file(path).tools.size() == tool_count, "all are read"); }),
         "ms", "under 1000");
  report("index it", median_ms(5, [&] { const ToolIndex index(specs); }), "ms");

  const ToolIndex index(specs);
  const auto search_ms = [&](std::string_view query, std::string_view best) {
    return median_ms(201, [&] { require(specs[index.search(query).at(0)].name == best, "the best tool leads"); });
  };
  report("search by name", search_ms("service7__list_ticket", "list_ticket"), "ms", "under 5");
  report("search by common words", search_ms("delete the invoices of service7", "delete_invoice"), "ms", "under 5");
  report("declare them all for a model",
         median_ms(3,
                   [&] {
                     require(exec_spec(specs).description.find("service249__get_file") != std::string::npos,
                             "all are declared");
                   }),
         "ms");
}

}  // namespace
}  // namespace toolcell

// NOLINTNEXTLINE(bugprone-exception-escape): an exception should end a benchmark.
int main() { toolcell::measure(); }
