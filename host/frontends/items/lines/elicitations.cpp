#include "lines/elicitations.hpp"

#include <stdexcept>

#include <boost/asio/post.hpp>

#include "base/concat.hpp"
#include "base/json_fields.hpp"
#include "base/random.hpp"

namespace toolcell::lines {
namespace {

constexpr std::string_view elicitation_prefix = "eli_";
/// A server is told that further ones were cancelled.
constexpr std::size_t most_open_elicitations = 4096;

}  // namespace

void Elicitations::ask(const SessionOutput& output, Json line, const McpElicitation& question,
                       std::function<void(McpAnswer)> reply) {
  if (open_->size() >= most_open_elicitations) {
    reply({});
    return;
  }
  const std::string id = concat(elicitation_prefix, random_hex(20));
  line["id"] = id;
  Json cancelled = line;
  cancelled["type"] = "toolcell.cancelled";
  const auto withdraw = [weak = std::weak_ptr(open_), output, id, cancelled] {
    if (const auto table = weak.lock(); table && table->erase(id) > 0) output.write(cancelled);
  };
  // The stop comes on the MCP client's thread.
  const auto on_stop = [executor = executor_, withdraw] { boost::asio::post(executor, withdraw); };
  open_->emplace(id, OpenQuestion{std::move(reply),
                                  std::make_unique<std::stop_callback<std::function<void()>>>(question.stop, on_stop)});

  line.update({{"kind", "elicitation"}, {"server_label", question.server}, {"message", question.message}});
  if (question.url.empty()) {
    line["form"] = question.form;
  } else {
    line["url"] = question.url;
  }
  output.write(line);
}

bool Elicitations::take(const Json& response) {
  const std::string id(text_field(response, "id"));
  const auto entry = open_->find(id);
  // An answer may cross with the question's withdrawal.
  if (entry == open_->end()) return id.starts_with(elicitation_prefix);
  McpAnswer answer;
  if (field(response, "error").is_null()) {
    const Json& approve = field(response, "approve");
    if (!approve.is_boolean()) throw std::invalid_argument("the reply needs `approve`, true or false, or `error`");
    answer = {approve == true ? McpAnswer::Action::accept : McpAnswer::Action::decline, field(response, "content")};
  }
  open_->extract(entry).mapped().reply(std::move(answer));
  return true;
}

void Elicitations::cancel_all() {
  for (const auto& [id, question] : std::exchange(*open_, {})) question.reply({});
}

}  // namespace toolcell::lines
