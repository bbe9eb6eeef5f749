#include <boost/asio/post.hpp>

#include <toolcell/items.hpp>

#include "async/completion.hpp"
#include "base/json_fields.hpp"
#include "base/random.hpp"
#include "items/exchange.hpp"

namespace toolcell {
namespace {

using responses::Exchange;

void post_to(const std::shared_ptr<Exchange>& exchange, std::function<void(Exchange&)> work) {
  boost::asio::post(exchange->core()->cells().get_executor(), [exchange, work = std::move(work)] { work(*exchange); });
}

}  // namespace

ItemSession::ItemSession(const Host& host, SessionOptions session, ItemOptions options)
    : exchange_(std::make_shared<responses::Exchange>(std::move(options))),
      session_(exchange_->attach(host, std::move(session))) {}

ItemSession::~ItemSession() {
  if (const cells::Service& service = exchange_->core()->service(); service.can_be_waited_for()) {
    close();
  } else if (!service.is_in_fork()) {
    start_close([] {}, exchange_);
  }
}

std::vector<Json> ItemSession::run(std::vector<Json> items) {
  exchange_->core()->service().check_may_block();
  return block_on<std::vector<Json>>([&](auto done) { start_run(std::move(done), exchange_, std::move(items)); });
}

void ItemSession::start_run(detail::Handler<void(std::vector<Json>)> handler, const Exchange& exchange,
                            std::vector<Json> items) {
  const auto done = std::make_shared<Completion<void(std::vector<Json>)>>(std::move(handler),
                                                                          exchange->core()->cells().get_executor());
  boost::asio::post(exchange->core()->cells().get_executor(), [exchange, done, items = std::move(items)]() mutable {
    exchange->collect([done](std::vector<Json> made) { std::move(*done).complete(std::move(made)); });
    exchange->take(std::move(items));
  });
}

void ItemSession::send(std::vector<Json> items) {
  boost::asio::post(get_executor(),
                    [exchange = exchange_, items = std::move(items)]() mutable { exchange->take(std::move(items)); });
}

void ItemSession::interrupt() { post_to(exchange_, &responses::Exchange::interrupt); }

void ItemSession::end_input() { post_to(exchange_, &responses::Exchange::end_input); }

void ItemSession::close() {
  exchange_->core()->service().check_may_block();
  block_on<void>([&](auto done) { start_close(std::move(done), exchange_); });
}

void ItemSession::start_close(detail::Handler<void()> handler, const Exchange& exchange) {
  const auto done = std::make_shared<Completion<void()>>(std::move(handler), exchange->core()->cells().get_executor());
  post_to(exchange, [done](responses::Exchange& closing) { closing.close([done] { std::move(*done).complete(); }); });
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
