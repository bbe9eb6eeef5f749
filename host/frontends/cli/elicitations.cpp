#include "cli/elicitations.hpp"

#include <stdexcept>

#include "base/json_fields.hpp"
#include "base/random.hpp"

namespace toolcell::cli {

Json Elicitations::open(const McpElicitation& question, std::function<void(McpAnswer)> reply) {
  const std::string id = "eli_" + random_hex(20);
  replies_.emplace(id, std::move(reply));
  Json line = {{"type", "toolcell.request"},
               {"id", id},
               {"kind", "elicitation"},
               {"server_label", question.server},
               {"message", question.message}};
  if (question.url.empty()) {
    line["form"] = question.form;
  } else {
    line["url"] = question.url;
  }
  return line;
}

bool Elicitations::take(const Json& response) {
  const auto entry = replies_.find(std::string(text_field(response, "id")));
  if (entry == replies_.end()) return false;
  McpAnswer answer;
  if (field(response, "error").is_null()) {
    const Json& approve = field(response, "approve");
    if (!approve.is_boolean()) throw std::invalid_argument("the reply needs `approve`, true or false, or `error`");
    answer = {approve == true ? McpAnswer::Action::accept : McpAnswer::Action::decline, field(response, "content")};
  }
  replies_.extract(entry).mapped()(std::move(answer));
  return true;
}

void Elicitations::cancel_all() {
  for (const auto& [id, reply] : std::exchange(replies_, {})) reply({});
}

}  // namespace toolcell::cli
