#include "catalog/search_answer.hpp"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "base/concat.hpp"
#include "base/text.hpp"
#include "catalog/declarations.hpp"
#include "catalog/text.hpp"

namespace toolcell::catalog {
namespace {

/// For the answer as JSON, which is how a script prints it.
constexpr std::size_t max_answer_bytes = 11'000;
/// Leaves room for at least two hits.
constexpr std::size_t max_hit_bytes = 5'500;
/// A tool that must be shortened to less than this gets a line instead.
constexpr std::size_t least_hit_bytes = 2'500;
constexpr std::size_t max_summary_bytes = 160;
constexpr std::string_view shortened_remark = "// Shortened. Search for this tool's name to see all of it.\n";

Json hit_entry(const ToolSpec& spec, const std::string& description, const std::string& signature) {
  return {{"name", name_in_scripts(spec)}, {"description", description}, {"signature", signature}};
}

std::size_t json_bytes(const Json& value) { return JsonText(value).text().size(); }

class HitWriter {
 public:
  Json whole(const ToolSpec& spec) { return hit_entry(spec, spec.description, signatures_.signature(spec)); }

  /// The most of the tool that fits in `max_bytes`, or nothing if that would be too little to use.
  std::optional<Json> within(const ToolSpec& spec, std::size_t max_bytes) {
    // An attempt that does not fit must not count its shared types as declared.
    const SignatureWriter before = signatures_;
    if (Json entry = whole(spec); json_bytes(entry) <= max_bytes) return entry;
    // Sizes of types are estimates, so a later attempt aims lower.
    for (std::size_t aim = max_bytes; aim >= least_hit_bytes; aim = aim * 7 / 8) {
      signatures_ = before;
      if (Json entry = shortened(spec, aim); json_bytes(entry) <= max_bytes) return entry;
    }
    signatures_ = before;
    return std::nullopt;
  }

 private:
  /// The arguments matter most, since a call cannot be written without them. The result gets what they leave.
  Json shortened(const ToolSpec& spec, std::size_t max_bytes) {
    const std::string description = abridged(spec.description, max_bytes / 8);
    TypeBudget budget{.arguments = max_bytes * 5 / 8, .result = 0, .result_comments = false};
    const std::size_t taken = description.size() + SignatureWriter(signatures_).signature(spec, budget).size();
    budget.result = max_bytes - std::min(max_bytes, taken + shortened_remark.size());
    return hit_entry(spec, description, concat(shortened_remark, signatures_.signature(spec, budget)));
  }

  SignatureWriter signatures_;
};

}  // namespace

SearchAnswer search_answer(SpecSpan hits, bool first_is_named) {
  Json entries = Json::array();
  for (const ToolSpec* spec : hits)
    entries.push_back(
        hit_entry(*spec, abridged(first_line(spec->description), max_summary_bytes), call_outline(*spec)));

  HitWriter writer;
  std::size_t used = json_bytes(entries);
  std::size_t rank = 0;
  for (; rank < hits.size(); ++rank) {
    used -= json_bytes(entries[rank]);
    // The best hit is declared even if the lines of a long list leave it no room.
    const std::size_t room = rank == 0 ? max_hit_bytes : max_answer_bytes - std::min(used, max_answer_bytes);
    std::optional<Json> entry = rank == 0 && first_is_named ? std::optional(writer.whole(*hits[rank]))
                                                            : writer.within(*hits[rank], std::min(room, max_hit_bytes));
    if (!entry) break;
    used += json_bytes(*entry);
    entries[rank] = std::move(*entry);
  }
  return {Json{{"tools", std::move(entries)}}, rank};
}

}  // namespace toolcell::catalog
