// Tokens that the harness supplies.

#include "mcp/shared_task.hpp"
#include "mcp/token_source.hpp"

namespace toolcell::mcp {
namespace {

class HarnessTokens final : public TokenSource {
 public:
  HarnessTokens(const McpServer& server, std::shared_ptr<ServerContext> context, std::stop_token stop)
      : get_token_(std::get<McpEndpoint>(server.transport).get_token),
        server_name_(server.name),
        timeout_(bounded(server.start_timeout)),
        context_(std::move(context)),
        stop_(std::move(stop)) {}

  Awaitable<std::string> token(std::stop_token stop) override {
    if (!token_) co_await asking_.join(shared_from_this(), ask(std::string(), std::string()), stop);
    co_return token_.value_or("");
  }

  Awaitable<std::string> replace(std::string rejected, oauth::Challenge challenge, std::stop_token stop) override {
    if (token_ == rejected) co_await asking_.join(shared_from_this(), ask(rejected, challenge.scope), stop);
    co_return token_ == rejected ? "" : token_.value_or("");
  }

  std::string advice(const oauth::Challenge&) const override { return "the harness has no token that it accepts"; }
  bool can_log_in(bool) const override { return false; }
  Awaitable<> log_in(oauth::Challenge, std::stop_token) override { co_return; }

 private:
  Awaitable<> ask(std::string rejected, std::string scope) {
    const HarnessReply<std::string> reply;
    std::stop_source withdrawal;
    const std::stop_callback on_disconnect(stop_, [&] { withdrawal.request_stop(); });
    get_token_({server_name_, std::move(rejected), std::move(scope), withdrawal.get_token()},
               reply.sender(context_->client()));
    std::optional<std::string> given = co_await reply.wait(Clock::now() + timeout_, stop_);
    withdrawal.request_stop();
    if (!given) throw no_token("needs a token, and the harness did not give one in time");
    context_->secrets().add_token(*given);
    token_ = std::move(given);
  }

  decltype(McpEndpoint::get_token) get_token_;
  std::string server_name_;
  std::chrono::milliseconds timeout_;
  std::shared_ptr<ServerContext> context_;
  std::stop_token stop_;
  /// Unset until the harness has answered once.
  std::optional<std::string> token_;
  SharedTask asking_;
};

}  // namespace

std::shared_ptr<TokenSource> harness_tokens(const McpServer& server, std::shared_ptr<ServerContext> context,
                                            std::stop_token stop) {
  return std::make_shared<HarnessTokens>(server, std::move(context), std::move(stop));
}

}  // namespace toolcell::mcp
