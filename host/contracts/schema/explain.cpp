// Where a failure is, and which failures to report when no alternative matches.

#include <algorithm>

#include "base/concat.hpp"
#include "base/script_name.hpp"
#include "schema/checker.hpp"
#include "schema/nearest_branch.hpp"

namespace toolcell::schema {

std::string describe(std::span<const Failure> failures) {
  std::vector<std::string> parts;
  for (const auto& [path, message] : failures) parts.push_back(concat(path, path.empty() ? "" : ": ", message));
  return join(parts, "; ");
}

std::string Checker::path() const {
  std::string text;
  for (const Step& step : steps_) {
    if (const auto* index = std::get_if<std::size_t>(&step)) {
      text += concat('[', *index, ']');
    } else if (const auto name = std::get<std::string_view>(step); name.size() <= 80 && script_name(name) == name) {
      text += concat(text.empty() ? "" : ".", name);
    } else {
      text += concat('[', show_name(name), ']');
    }
  }
  return text;
}

void Checker::record(std::string message) {
  charge(message.size());
  Failure failure{.path = path(), .message = std::move(message)};
  if (std::ranges::find(*failures_, failure) == failures_->end()) failures_->push_back(std::move(failure));
}

std::vector<Failure> Checker::failures_apart(const Node& node, const Json& value) {
  std::vector<Failure> failures;
  auto* const outer_failures = std::exchange(failures_, &failures);
  auto outer_steps = std::exchange(steps_, {});
  check(node, value, nullptr);
  failures_ = outer_failures;
  steps_ = std::move(outer_steps);
  return failures;
}

void Checker::explain_alternatives(const Alternatives& alternatives, const Subject& subject) {
  constexpr std::size_t max_tied = 4;
  const auto [branches, fit] = nearest_branches(*this, alternatives.branches, subject.value);
  // What the intended branch would have evaluated must not be reported again as unevaluated.
  if (subject.evaluated != nullptr) subject.evaluated->assign(subject.evaluated->size(), true);

  if (!fit.expected.empty()) {
    record(concat("expected ", list_of(fit.expected, "or"), ", got ", show(subject.value)));
  } else if (fit.wrong_tag != nullptr) {
    steps_.emplace_back(fit.wrong_tag->first);
    record(concat("expected ", list_of(fit.tags, "or"), ", got ", show(fit.wrong_tag->second)));
    steps_.pop_back();
  } else if (branches.size() == 1 || in_tie_) {
    // Following every tie within a tie would be exponential.
    check(*branches.front(), subject.value, nullptr);
  } else {
    in_tie_ = true;
    std::vector<std::string> options;
    for (const Node* branch : std::span(branches).first(std::min(branches.size(), max_tied))) {
      auto failures = failures_apart(*branch, subject.value);
      failures.resize(std::min<std::size_t>(failures.size(), 2));
      options.push_back(concat('(', options.size() + 1, ") ", describe(failures)));
    }
    in_tie_ = false;
    if (branches.size() > max_tied) options.push_back(concat("and ", branches.size() - max_tied, " more"));
    record("matches no alternative; fix one of: " + join(options, " "));
  }
}

}  // namespace toolcell::schema
