#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>

#include "async/clock.hpp"
#include "codex/rpc.hpp"

struct nghttp2_session;

namespace toolcell::codex {

/// The server's side of gRPC over HTTP/2, without I/O: bytes go in, and requests and bytes come out.
class GrpcConnection {
 public:
  /// `on_output` says that `produce` has something new. It must not call `produce` itself.
  GrpcConnection(Load& load, RequestHandler on_request, std::function<void()> on_output);
  GrpcConnection(const GrpcConnection&) = delete;
  GrpcConnection& operator=(const GrpcConnection&) = delete;
  ~GrpcConnection();

  void consume(std::string_view bytes, Time now);
  /// Appends what is ready to be sent, stopping once `out` has `enough`.
  void produce(std::string& out, std::size_t enough);
  /// Whether both sides are done, or the client has broken the protocol.
  bool is_over() const;
  /// Ends every call as if the client had reset it.
  void hang_up();
  /// Sends GOAWAY, and ends every call with a status that tells the client to try elsewhere.
  void go_away();

  /// When the earliest `grpc-timeout` runs out.
  std::optional<Time> next_deadline() const;
  /// Ends the calls whose time has run out.
  void expire(Time now);

 private:
  struct Callbacks;
  struct Stream {
    std::string path;
    RpcPtr rpc;
    bool is_grpc = false;
    Time deadline = never;
    bool responding = false;
  };

  Stream* find(std::int32_t id);
  void open(std::int32_t id);
  void take_header(Stream& stream, std::string_view name, std::string_view value) const;
  void check_headers(std::int32_t id);
  void dispatch(std::int32_t id);
  void close(std::int32_t id);
  void respond(std::int32_t id);

  Load* load_;
  Meter unread_bytes_ = make_meter();
  RequestHandler on_request_;
  std::function<void()> on_output_;
  std::unique_ptr<nghttp2_session, void (*)(nghttp2_session*)> session_;
  std::unordered_map<std::int32_t, Stream> streams_;
  /// The streams that have had something to send since the last `produce`.
  std::set<std::int32_t> with_output_;
  std::set<std::pair<Time, std::int32_t>> deadlines_;
  /// When the bytes that are being consumed arrived.
  Time now_;
  bool broken_ = false;
};

}  // namespace toolcell::codex
