#pragma once

#include <deque>
#include <functional>
#include <string>

#include <boost/asio/awaitable.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>

#include <toolcell/mcp.hpp>

#include "cli/console.hpp"
#include "cli/form.hpp"

namespace toolcell::cli {

/// What a person needs to know to approve a call, in lines that a script cannot forge.
std::string approval_text(const ApprovalRequested& request);

/// Puts approvals and questions to the person at the terminal, one at a time, while the script goes on.
class Prompts {
 public:
  /// Uses /dev/tty, so that standard input and output stay free for the script and its output.
  Prompts(Host host, Console& console);

  bool has_terminal() const { return terminal_.is_open(); }
  bool is_asking() const { return !waiting_.empty(); }

  /// Takes an ApprovalRequested or a QuestionsAsked.
  void ask(const Event& event);
  /// Takes an MCP server's question. There must be a terminal.
  void ask(const McpElicitation& question, const std::function<void(McpAnswer)>& reply);
  /// The call has ended, so there is nothing left to ask about it.
  void withdraw(const std::string& id);

 private:
  struct PendingPrompt {
    /// The call's id, or a random one for a server's question.
    std::string id;
    std::function<boost::asio::awaitable<void>()> ask;
    std::function<void()> give_up;
    std::shared_ptr<std::stop_callback<std::function<void()>>> withdrawal{};
  };

  void enqueue(PendingPrompt pending);
  boost::asio::awaitable<void> ask_all();
  boost::asio::awaitable<void> ask_approval(std::string call_id, ApprovalRequested request);
  boost::asio::awaitable<void> ask_questions(std::string call_id, QuestionsAsked asked);
  boost::asio::awaitable<void> ask_for_server(McpElicitation question, std::function<void(McpAnswer)> reply);
  boost::asio::awaitable<std::optional<Json>> fill_in(FormField field);
  /// Throws at the end of input, or if the question is withdrawn.
  boost::asio::awaitable<std::string> reply_to(std::string prompt);
  void refuse(const Event& event, const std::string& reason) const;

  Host host_;
  Console* console_;
  boost::asio::posix::stream_descriptor terminal_;
  std::string typed_;
  /// The first is being asked.
  std::deque<PendingPrompt> waiting_;
};

}  // namespace toolcell::cli
