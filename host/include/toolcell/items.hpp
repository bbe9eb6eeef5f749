#pragma once

// toolcell::items: a session that speaks the items of the Responses API, and runs programs that survive a restart.

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <toolcell/host.hpp>

namespace toolcell {
namespace responses {
class Exchange;
}

struct ItemOptions {
  /// Also runs a `program` that has a fingerprint, which a service is otherwise taken to be running.
  bool run_hosted = false;
  /// Built-in tools that programs may call, such as "shell". Other tools say so in their Callers.
  std::vector<std::string> programmatic{};
  /// Gives the tool for a `shell_call` whose `environment` is a container, such as Containers::shell_tool does, or none
  /// if a service runs the call. What it throws is the call's failure. Without it, all such calls are left alone.
  std::function<std::optional<Tool>(const Json& environment)> container_shell{};
  /// Is offered each item as it is made, on the host's executor. What it returns false for is kept for run().
  ///
  /// No tool of a program starts until this has returned for the checkpoint that says so: store checkpoints here.
  /// Throwing closes the session, and the tool does not start.
  std::function<bool(const Json& item)> on_item{};
};

/// Runs the calls among a model's items, and answers each exactly once. Every member may be called from any thread.
///
/// Calls of a `client_tool(spec, {})` are the harness's to answer. The model's own are left alone; those that a script
/// or program makes come out as items with a `caller`, and their outputs go back in. What is wrong with an item is
/// reported in a `toolcell.error` item, and never thrown. docs/items.md has all the shapes.
class ItemSession {
 public:
  /// Opens a session, whose `on_client_call` is taken over. Throws as Host::open_session does.
  ItemSession(const Host& host, SessionOptions session, ItemOptions options = {});
  ItemSession(const ItemSession&) = delete;
  ItemSession& operator=(const ItemSession&) = delete;
  /// Closes as close() does, and waits as a Session's destructor does.
  ~ItemSession();

  Session& session() { return session_; }
  boost::asio::any_io_executor get_executor() const { return session_.get_executor(); }

  /// Takes items, such as a response's `output`, and returns those made since the last time: as soon as one of them
  /// needs an answer from the harness, or else when nothing is left to do. Give it the answers, and it goes on.
  std::vector<Json> run(std::vector<Json> items);
  template <class Token = boost::asio::deferred_t>
  auto async_run(std::vector<Json> items, Token&& token = {}) {
    return detail::initiate<void(std::vector<Json>)>(get_executor(), token, &start_run, exchange_, std::move(items));
  }

  /// Takes items and returns at once, for a harness that reads ItemOptions::on_item.
  void send(std::vector<Json> items);

  /// Ends the running cells, calls and programs. Each still gets its output, and the session goes on.
  void interrupt();

  /// Says that the harness will answer nothing more. What scripts ask of it fails, and programs go as far as a pause.
  void end_input();

  /// Ends everything as Session::close does. A program gets no output, so it can be resumed elsewhere.
  void close();
  template <class Token = boost::asio::deferred_t>
  auto async_close(Token&& token = {}) {
    return detail::initiate<void()>(get_executor(), token, &start_close, exchange_);
  }

 private:
  using Exchange = std::shared_ptr<responses::Exchange>;

  static void start_run(detail::Handler<void(std::vector<Json>)> handler, const Exchange& exchange,
                        std::vector<Json> items);
  static void start_close(detail::Handler<void()> handler, const Exchange& exchange);

  Exchange exchange_;
  Session session_;
};

/// The `mcp_list_tools` item for a server's tools, or for the reason why they could not be listed.
Json mcp_list_tools_item(std::string_view server, std::span<const ToolSpec> tools, std::string_view error = {});

}  // namespace toolcell
