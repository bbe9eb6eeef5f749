#include "codex/service.hpp"

#include <map>
#include <memory>
#include <utility>

#include "base/concat.hpp"
#include "codex/metrics.hpp"
#include "codex/session.hpp"

namespace toolcell::codex {
namespace {

constexpr std::string_view service_path = "/codex.code_mode.v1.CodeModeHost/";

class Service {
 public:
  Service(Runtime runtime, CellSettings settings) : runtime_(std::move(runtime)), settings_(std::move(settings)) {}

  void serve(std::string_view path, const RpcPtr& rpc) {
    static const std::map<std::string_view, void (Service::*)(const RpcPtr&)> methods{
        {"OpenSession", &Service::open_session},
        {"CloseSession", &Service::pass_on<wire::CloseSessionRequest>},
        {"Execute", &Service::pass_on<wire::ExecuteRequest>},
        {"Wait", &Service::pass_on<wire::WaitRequest>},
        {"Terminate", &Service::pass_on<wire::TerminateRequest>},
        {"CancelWait", &Service::pass_on<wire::CancelWaitRequest>},
        {"YieldObservation", &Service::pass_on<wire::YieldRequest>},
        {"SubscribeToToolCalls", &Service::pass_on<wire::SubscribeRequest>},
        {"CompleteToolCall", &Service::pass_on<wire::CompleteRequest>},
        {"AcknowledgeNotification", &Service::pass_on<wire::AcknowledgeRequest>},
    };
    const std::string_view name = path.starts_with(service_path) ? path.substr(service_path.size()) : "";
    if (const auto method = methods.find(name); method != methods.end()) {
      (this->*method->second)(rpc);
    } else if (name == "GetProcessMetrics") {
      rpc->reply(process_metrics());
    } else {
      throw RpcError(Code::unimplemented, concat("unknown method ", path));
    }
  }

 private:
  void open_session(const RpcPtr& rpc) {
    wire::OpenSessionRequest request;
    rpc->read(request);
    const Uuid id = random_uuid();
    const auto forget = [this, id] { sessions_.erase(id); };
    sessions_.emplace(id, std::make_shared<Session>(runtime_, settings_, id, request, rpc, forget));
  }

  template <class Request>
  void pass_on(const RpcPtr& rpc) {
    Request request;
    rpc->read(request);
    const auto session = sessions_.find(parse_uuid("session_id", request.session_id()));
    if (session == sessions_.end()) throw RpcError(Code::not_found, "unknown session " + request.session_id());
    session->second->serve(std::move(request), rpc);
  }

  Runtime runtime_;
  CellSettings settings_;
  std::map<Uuid, std::shared_ptr<Session>> sessions_;
};

}  // namespace

RequestHandler code_mode_service(Runtime runtime, CellSettings settings) {
  return std::bind_front(&Service::serve, std::make_shared<Service>(std::move(runtime), std::move(settings)));
}

}  // namespace toolcell::codex
