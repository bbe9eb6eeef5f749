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
#include <toolcell/item_errors.hpp>
#include <toolcell/program.hpp>

namespace toolcell {
namespace responses {
class ItemRouter;
struct SessionHandles;
}  // namespace responses

struct ItemOptions {
  /// Also runs a `program` that has a fingerprint, which otherwise means that the provider is running it.
  bool run_hosted = false;
  /// Built-in tools that programs may call, such as "shell". Other tools say so in their Callers.
  std::vector<std::string> programmatic{};
  /// Gives the tool for a `shell_call` whose `environment` is a container, such as Containers::shell_tool does, or none
  /// if the provider runs the call. What it throws is the call's failure. Without it, all such calls are ignored.
  std::function<std::optional<Tool>(const Json& environment)> container_shell{};
  /// Is offered each item as it is made, on the host's executor. If it returns false, the item is kept for run().
  ///
  /// Without `store_checkpoint`, a checkpoint counts as stored once this has returned for it. Throwing closes the
  /// session, and no further tool starts.
  std::function<bool(const Json& item)> on_item{};
  /// Takes each checkpoint in place of `on_item` and run(), and says later that it is stored. Only that program waits.
  /// The checkpoints of a `program` item that has `acknowledge` still come as items.
  CheckpointStore store_checkpoint{};
  /// Says which calls the harness has started through session(), and answers by itself. No item is made for them, and
  /// their client-owned calls go to SessionOptions::on_client_call. `cell_id` is empty for a direct call.
  std::function<bool(const std::string& cell_id, const std::string& call_id)> handled_elsewhere{};
};

/// Runs the calls among a model's items, and answers each exactly once. Every member may be called from any thread.
///
/// Calls of a `client_tool(spec, {})` are the harness's to answer. The model's own are ignored; those that a script
/// or program makes come out as items with a `caller`, and their outputs go back in. What is wrong with an item is
/// reported in a `toolcell.error` item, and never thrown. docs/items.md has all the shapes.
class ItemSession {
 public:
  /// Opens a session. Its `on_client_call` gets only what ItemOptions::handled_elsewhere claims. Throws as
  /// Host::open_session does.
  ItemSession(const Host& host, SessionOptions session, ItemOptions options = {});
  ItemSession(const ItemSession&) = delete;
  ItemSession& operator=(const ItemSession&) = delete;
  /// Closes as close() does, and waits as a Session's destructor does.
  ~ItemSession();

  Session& session();
  boost::asio::any_io_executor get_executor() const;

  /// Whether items of this type, which starts with `toolcell.`, are for run() and send().
  static bool handles(std::string_view type);

  /// Takes items, such as a response's `output`, and returns those made since the last time: as soon as one of them
  /// needs an answer from the harness, or else when nothing is left to do. Give it the answers, and it goes on.
  ///
  /// Cancelling the operation ends the calls that have no output yet, and the programs that are not paused. It then
  /// completes with their outputs, so the conversation can go on.
  std::vector<Json> run(std::vector<Json> items);
  template <class Token = boost::asio::deferred_t>
  auto async_run(std::vector<Json> items, Token&& token = {}) {
    return detail::initiate<void(std::vector<Json>)>(get_executor(), token, &start_run, router_, std::move(items));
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
    return detail::initiate<void()>(get_executor(), token, &start_close, router_);
  }

 private:
  using Router = std::shared_ptr<responses::ItemRouter>;

  static void start_run(detail::Handler<void(std::vector<Json>)> handler, const Router& router,
                        std::vector<Json> items);
  static void start_close(detail::Handler<void()> handler, const Router& router);

  std::shared_ptr<responses::SessionHandles> handles_;
  Router router_;
};

/// The `mcp_list_tools` item for a server's tools, or for the reason why they could not be listed.
Json mcp_list_tools_item(std::string_view server, std::span<const ToolSpec> tools, std::string_view error = {});

}  // namespace toolcell
