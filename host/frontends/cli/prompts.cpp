#include "cli/prompts.hpp"

#include <fcntl.h>

#include <charconv>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/read_until.hpp>
#include <boost/asio/write.hpp>

#include <toolcell/error_codes.hpp>

#include "base/concat.hpp"
#include "base/random.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"

namespace toolcell::cli {
namespace {

namespace asio = boost::asio;

constexpr std::size_t argument_bytes_shown = 2000;

std::string approval_prompt(const ApprovalRequested& request) {
  std::string text = '\n' + approval_text(request) + "\nAllow? [y]es, [N]o";
  if (request.offered_rule)
    text += concat(", [a]lways for `", printable(join(request.offered_rule->command, " ")), '`');
  return text + ": ";
}

std::string question_text(const Question& question) {
  std::string text = concat('\n', printable(question.header), ": ", printable(question.question), '\n');
  for (std::size_t number = 0; const Question::Option& option : question.options) {
    text += concat("  ", ++number, ". ", printable(option.label), " - ", printable(option.description), '\n');
  }
  return text;
}

/// The label of the option with that number, or else the words themselves.
std::string answer_meant_by(const std::string& reply, const Question& question) {
  std::size_t number = 0;
  const char* end = std::from_chars(reply.data(), reply.data() + reply.size(), number).ptr;
  const bool is_choice = end == reply.data() + reply.size() && number >= 1 && number <= question.options.size();
  return is_choice ? question.options[number - 1].label : reply;
}

bool is_yes(const std::string& reply) { return is_in(" y yes ", lower_case(reply)); }

std::string server_prompt(const McpElicitation& question) {
  const std::string text = printable(concat("The MCP server `", question.server, "` asks: ", question.message));
  if (question.url.empty()) return concat('\n', text, "\nAnswer it? [y]es, [N]o: ");
  return concat('\n', text, "\n  ", printable(question.url), "\nWill you open this page? [y]es, [N]o: ");
}

}  // namespace

std::string approval_text(const ApprovalRequested& request) {
  const Intent& intent = request.intent;
  std::string text = concat("A script wants to call ", request.tool, ", and ", printable(request.reason), ".\n");
  for (const std::string& command : intent.commands) text += concat("  $ ", printable(command), '\n');
  for (const auto& path : intent.paths) text += concat("  changes ", printable(path.native()), '\n');
  const std::string& arguments = request.arguments.text();
  const std::string_view shown = utf8_head(arguments, argument_bytes_shown);
  text += concat("  with ", printable(shown));
  if (shown.size() < arguments.size()) text += concat("… and ", arguments.size() - shown.size(), " bytes more");
  if (!intent.justification.empty()) text += concat("\n  Its reason: ", printable(intent.justification));
  return text;
}

Prompts::Prompts(Host host, Console& console)
    : host_(std::move(host)), console_(&console), terminal_(host_.get_executor()) {
  if (const int fd = ::open("/dev/tty", O_RDWR | O_CLOEXEC | O_NOCTTY); fd >= 0) terminal_.assign(fd);
}

void Prompts::ask(const Event& event) {
  if (!has_terminal()) {
    if (const auto* asked = std::get_if<QuestionsAsked>(&event.body)) {
      for (const Question& question : asked->questions) console_->err(question_text(question));
    }
    refuse(event, "there is no terminal on which to ask the user");
    return;
  }
  const auto ask_person = [this, event] {
    if (const auto* request = std::get_if<ApprovalRequested>(&event.body)) return ask_approval(event.call_id, *request);
    return ask_questions(event.call_id, std::get<QuestionsAsked>(event.body));
  };
  enqueue({event.call_id, ask_person, [this, event] { refuse(event, "the user did not answer"); }});
}

void Prompts::ask(const McpElicitation& question, const std::function<void(McpAnswer)>& reply) {
  const std::string id = random_hex(16);
  // This runs on the MCP client's thread.
  const auto on_stop = [this, id, executor = terminal_.get_executor()] {
    asio::post(executor, [this, id] { withdraw(id); });
  };
  enqueue({.id = id,
           .ask = [this, question, reply] { return ask_for_server(question, reply); },
           .give_up = [reply] { reply({}); },
           .withdrawal = std::make_shared<std::stop_callback<std::function<void()>>>(question.stop, on_stop)});
}

void Prompts::enqueue(PendingPrompt pending) {
  waiting_.push_back(std::move(pending));
  if (waiting_.size() == 1) asio::co_spawn(terminal_.get_executor(), ask_all(), asio::detached);
}

void Prompts::withdraw(const std::string& id) {
  if (waiting_.empty()) return;
  if (waiting_.front().id == id) terminal_.cancel();
  const auto is_withdrawn = [&](const PendingPrompt& pending) { return pending.id == id; };
  waiting_.erase(std::remove_if(waiting_.begin() + 1, waiting_.end(), is_withdrawn), waiting_.end());
}

void Prompts::refuse(const Event& event, const std::string& reason) const {
  if (std::holds_alternative<QuestionsAsked>(event.body)) {
    host_.resume(event.call_id, ToolError(reason, call_error::rejected));
  } else {
    host_.answer_approval(event.call_id, {.reason = reason});
  }
}

asio::awaitable<void> Prompts::ask_all() {
  for (; !waiting_.empty(); waiting_.pop_front()) {
    const PendingPrompt pending = waiting_.front();
    try {
      co_await pending.ask();
    } catch (const boost::system::system_error&) {
      console_->err("(not answered)\n");
      pending.give_up();
    }
  }
}

asio::awaitable<void> Prompts::ask_approval(std::string call_id, ApprovalRequested request) {
  const std::string reply = lower_case(co_await reply_to(approval_prompt(request)));
  const bool always = request.offered_rule && (reply == "a" || reply == "always");
  host_.answer_approval(call_id, {.approved = always || is_yes(reply), .remember = always});
}

asio::awaitable<void> Prompts::ask_questions(std::string call_id, QuestionsAsked asked) {
  std::map<std::string, std::vector<std::string>> answers;
  for (const Question& question : asked.questions) {
    const std::string reply = co_await reply_to(question_text(question) + "A number, or your own answer: ");
    if (!reply.empty()) answers[question.id].push_back(answer_meant_by(reply, question));
  }
  host_.answer_questions(call_id, answers);
}

asio::awaitable<void> Prompts::ask_for_server(McpElicitation question, std::function<void(McpAnswer)> reply) {
  const std::string consent = co_await reply_to(server_prompt(question));
  if (!is_yes(consent)) co_return reply({.action = McpAnswer::Action::decline});
  McpAnswer answer{.action = McpAnswer::Action::accept};
  for (const FormField& field : FormField::all_of(question.form)) {
    std::optional<Json> value = co_await fill_in(field);
    if (value) answer.content[field.name()] = std::move(*value);
  }
  reply(std::move(answer));
}

asio::awaitable<std::optional<Json>> Prompts::fill_in(FormField field) {
  for (std::string complaint;;) {
    const std::string reply = co_await reply_to(complaint + field.prompt());
    try {
      co_return field.value_of(reply);
    } catch (const std::invalid_argument& error) {
      complaint = concat('(', printable(error.what()), ")\n");
    }
  }
}

asio::awaitable<std::string> Prompts::reply_to(std::string prompt) {
  console_->clear_status();
  asio::write(terminal_, asio::buffer(prompt));
  const std::size_t size = co_await asio::async_read_until(terminal_, asio::dynamic_buffer(typed_), '\n');
  std::string reply(trimmed(std::string_view(typed_).substr(0, size)));
  typed_.erase(0, size);
  co_return reply;
}

}  // namespace toolcell::cli
