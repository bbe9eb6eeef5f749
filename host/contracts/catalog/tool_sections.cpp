#include "catalog/tool_sections.hpp"

#include <algorithm>
#include <limits>
#include <utility>
#include <vector>

#include "base/concat.hpp"
#include "base/script_name.hpp"
#include "base/text.hpp"
#include "catalog/declarations.hpp"
#include "catalog/names.hpp"
#include "catalog/text.hpp"

namespace toolcell::catalog {
namespace {

constexpr std::size_t max_namespace_line_bytes = 300;
constexpr std::size_t max_tool_line_bytes = 120;
constexpr std::string_view list_heading = "\n## Not declared here\n";
constexpr std::string_view unnamed_tools_line = "- and more\n";
/// Models are trained to use these without looking them up, so they are the last to be deferred.
constexpr std::string_view familiar_tools = " apply_patch exec_command shell update_plan view_image write_stdin ";

std::string on_one_line(std::string_view text) { return join(lines_of(text), " "); }

std::string list_item(std::string_view label, std::string_view about) {
  return concat("- ", label, about.empty() ? "" : ": ", about, '\n');
}

/// Text for the two parts of the description.
struct Section {
  std::string declared{};
  std::string listed{};

  std::size_t size() const { return declared.size() + listed.size(); }
};

/// What is declared or deferred as a whole: a namespace, or one tool that has none.
class Group {
 public:
  explicit Group(SpecSpan tools) : tools_(tools) {}

  SpecSpan tools() const { return tools_; }
  bool is_namespace() const { return !name_space().empty(); }
  bool is_search() const { return !is_namespace() && tools_[0]->name == "tool_search"; }
  bool is_familiar() const { return !is_namespace() && is_in(familiar_tools, tools_[0]->name); }

  std::string label() const {
    if (!is_namespace()) return label_of(*tools_[0]);
    return label_of(script_name(qualified_name(name_space(), "")) + '*', name_space());
  }

  /// The group as its tools ask to be shown. Empty if that takes more than `max_bytes`, which is found out early.
  std::optional<Section> in_full(std::size_t max_bytes) const {
    Section section;
    if (is_namespace() && std::ranges::all_of(tools_, &ToolSpec::defer_loading)) {
      section.listed = line();
      return section.size() <= max_bytes ? std::optional(std::move(section)) : std::nullopt;
    }
    if (is_namespace()) section.declared = concat("\n## ", on_one_line(name_space()), '\n');
    if (!about().empty()) section.declared += closed_markdown(about()) + '\n';
    SignatureWriter writer;
    for (const ToolSpec* spec : tools_) {
      if (spec->defer_loading)
        section.listed += list_item(label_of(*spec), on_one_line(spec->description));
      else
        section.declared += concat("\n### `", name_in_scripts(*spec), "`\n", writer.describe(*spec), '\n');
      if (section.size() > max_bytes) return std::nullopt;
    }
    return section;
  }

  std::string line() const {
    if (is_namespace()) return list_item(label(), abridged(on_one_line(about()), max_namespace_line_bytes));
    return list_item(label(), abridged(first_line(tools_[0]->description), max_tool_line_bytes));
  }

 private:
  /// Scripts spell a name in another alphabet as underscores, which tell a model nothing.
  static std::string label_of(std::string_view in_scripts, std::string_view declared) {
    return concat('`', in_scripts, '`', is_ascii(declared) ? "" : concat(" (", on_one_line(declared), ')'));
  }
  static std::string label_of(const ToolSpec& spec) { return label_of(name_in_scripts(spec), spec.name); }

  const std::string& name_space() const { return tools_[0]->name_space; }

  /// Should the members disagree, this picks the same description in any order.
  std::string_view about() const {
    if (!is_namespace()) return {};
    return std::ranges::max(tools_, {}, &ToolSpec::name_space_description)->name_space_description;
  }

  SpecSpan tools_;
};

std::vector<Group> groups_of(SpecSpan tools) {
  std::vector<Group> groups;
  for (auto first = tools.begin(); first != tools.end();) {
    const std::string& name_space = (*first)->name_space;
    const auto end = std::find_if(first + 1, tools.end(), [&](const ToolSpec* spec) {
      return name_space.empty() || spec->name_space != name_space;
    });
    groups.emplace_back(SpecSpan(first, end));
    first = end;
  }
  return groups;
}

/// Chooses how much of each group to show.
class SectionPlanner {
 public:
  SectionPlanner(SpecSpan tools, std::size_t max_bytes) : room_(max_bytes) {
    for (const Group& group : groups_of(tools)) plans_.push_back({group});
  }

  ToolSections plan() && {
    if (!declare_all()) fit();
    ToolSections sections;
    std::string listed;
    for (const Plan& plan : plans_) {
      sections.text += plan.shown.declared;
      listed += plan.shown.listed;
      if (!plan.in_full) sections.over_budget.insert(plan.group.tools().begin(), plan.group.tools().end());
    }
    if (std::ranges::any_of(plans_, [](const Plan& plan) { return plan.shown.size() == 0; }))
      listed += unnamed_tools_line;
    if (!listed.empty()) sections.text += concat(list_heading, listed);
    return sections;
  }

 private:
  struct Plan {
    Group group;
    Section shown{};
    bool in_full = false;
  };

  /// Replaces what is shown of a group, if there is room.
  bool show(Plan& plan, std::optional<Section> section, bool in_full) {
    const std::size_t available = room_ + plan.shown.size();
    if (!section || section->size() > available) return false;
    room_ = available - section->size();
    plan.shown = std::move(*section);
    plan.in_full = in_full;
    return true;
  }

  bool declare(Plan& plan) { return show(plan, plan.group.in_full(room_ + plan.shown.size()), true); }

  bool declare_all() {
    const std::size_t budget = room_;
    const auto lists_tools = [](const Plan& plan) { return !plan.shown.listed.empty(); };
    if (std::ranges::all_of(plans_, [this](Plan& plan) { return declare(plan); }) &&
        (room_ >= list_heading.size() || std::ranges::none_of(plans_, lists_tools)))
      return true;
    for (Plan& plan : plans_) plan = {plan.group};
    room_ = budget;
    return false;
  }

  void fit() {
    room_ -= std::min(room_, list_heading.size() + unnamed_tools_line.size());
    // The rules above show how to call the search, so it needs no declaration.
    std::erase_if(plans_, [](const Plan& plan) { return plan.group.is_search(); });
    // Knowing that a namespace exists is worth more than any one declaration.
    for (Plan& plan : plans_) {
      if (plan.group.is_namespace()) name(plan);
    }
    for (Plan& plan : plans_) {
      if (plan.group.is_familiar()) declare(plan);
    }
    for (Plan& plan : plans_) {
      if (plan.shown.size() == 0) name(plan);
    }
    for (const bool namespaces : {true, false}) {
      for (Plan& plan : plans_) {
        if (!plan.in_full && plan.group.is_namespace() == namespaces)
          show(plan, Section{.listed = plan.group.line()}, false);
      }
    }
    declare_smallest_first();
  }

  void name(Plan& plan) { show(plan, Section{.listed = list_item(plan.group.label(), "")}, false); }

  void declare_smallest_first() {
    std::vector<std::pair<Section, Plan*>> candidates;
    for (Plan& plan : plans_) {
      if (plan.in_full) continue;
      if (auto section = plan.group.in_full(room_ + plan.shown.size()))
        candidates.emplace_back(std::move(*section), &plan);
    }
    std::ranges::stable_sort(candidates, {}, [](const auto& candidate) { return candidate.first.size(); });
    for (auto& [section, plan] : candidates) show(*plan, std::move(section), true);
  }

  std::vector<Plan> plans_;
  std::size_t room_;
};

}  // namespace

std::string tool_overview(SpecSpan tools, std::size_t max_bytes) {
  constexpr std::string_view more = " and more";
  std::vector<Group> groups = groups_of(tools);
  std::erase_if(groups, [](const Group& group) { return group.is_search(); });
  std::ranges::stable_partition(groups, &Group::is_namespace);
  std::string names;
  for (const Group& group : groups) {
    const std::string next = concat(names.empty() ? "" : ", ", group.label());
    if (names.size() + next.size() + more.size() > max_bytes) return names.empty() ? names : concat(names, more);
    names += next;
  }
  return names;
}

ToolSections tool_sections(SpecSpan tools, std::optional<std::size_t> max_bytes) {
  constexpr std::size_t unlimited = std::numeric_limits<std::size_t>::max() / 2;
  return SectionPlanner(tools, std::min(max_bytes.value_or(unlimited), unlimited)).plan();
}

}  // namespace toolcell::catalog
