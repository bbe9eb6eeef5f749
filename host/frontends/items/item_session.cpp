#include <boost/asio/post.hpp>

#include <toolcell/items.hpp>

#include "async/blocking.hpp"
#include "async/completion.hpp"
#include "base/json_fields.hpp"
#include "base/random.hpp"
#include "items/item_router.hpp"

namespace toolcell {
namespace {

using responses::ItemRouter;

void post_to(const std::shared_ptr<ItemRouter>& router, std::function<void(ItemRouter&)> work) {
  boost::asio::post(router->strand(), [router, work = std::move(work)] { work(*router); });
}

}  // namespace

ItemSession::ItemSession(const Host& host, SessionOptions session, ItemOptions options)
    : router_(std::make_shared<ItemRouter>(host, session, std::move(options))) {
  handles_ = router_->open_session(host, std::move(session));
}

ItemSession::~ItemSession() {
  if (session().can_be_waited_for()) {
    close();
  } else if (!session().is_in_fork()) {
    start_close([] {}, router_);
  }
}

Session& ItemSession::session() { return handles_->session; }

boost::asio::any_io_executor ItemSession::get_executor() const { return router_->strand(); }

bool ItemSession::handles(std::string_view type) {
  return type == "toolcell.response" || type == "toolcell.cancel" || type == "toolcell.stored" ||
         type == "toolcell.step" || type == "toolcell.release";
}

std::vector<Json> ItemSession::run(std::vector<Json> items) {
  session().check_may_block();
  return async_run(std::move(items), Blocking{});
}

void ItemSession::start_run(detail::Handler<void(std::vector<Json>)> handler, const Router& router,
                            std::vector<Json> items) {
  const auto done = std::make_shared<Completion<void(std::vector<Json>)>>(std::move(handler), router->strand());
  done->on_cancel([router] { post_to(router, &ItemRouter::cancel_busy_work); });
  post_to(router, [done, items = std::move(items)](ItemRouter& on_strand) mutable {
    on_strand.add_pending_run([done](std::vector<Json> made) { std::move(*done).complete(std::move(made)); });
    on_strand.take(std::move(items));
  });
}

void ItemSession::send(std::vector<Json> items) {
  post_to(router_, [items = std::move(items)](ItemRouter& router) mutable { router.take(std::move(items)); });
}

void ItemSession::interrupt() { post_to(router_, &ItemRouter::interrupt); }

void ItemSession::end_input() { post_to(router_, &ItemRouter::end_input); }

void ItemSession::close() {
  session().check_may_block();
  async_close(Blocking{});
}

void ItemSession::start_close(detail::Handler<void()> handler, const Router& router) {
  const auto done = std::make_shared<Completion<void()>>(std::move(handler), router->strand());
  post_to(router, [done](ItemRouter& closing) { closing.close([done] { std::move(*done).complete(); }); });
}

Json mcp_list_tools_item(std::string_view server, std::span<const ToolSpec> tools, std::string_view error) {
  Json listed = Json::array();
  for (const ToolSpec& spec : tools) {
    listed.push_back({{"name", spec.name},
                      {"description", spec.description},
                      {"input_schema", spec.parameters},
                      {"annotations", field(spec.other_fields, "annotations")}});
  }
  Json item = {{"type", "mcp_list_tools"},
               {"id", "mcpl_" + random_hex(20)},
               {"server_label", server},
               {"tools", std::move(listed)}};
  if (!error.empty()) item["error"] = error;
  return item;
}

}  // namespace toolcell
