#include "codex/grpc_connection.hpp"

#include <array>
#include <charconv>
#include <new>
#include <utility>

#include <nghttp2/nghttp2.h>

#include "base/concat.hpp"

namespace toolcell::codex {
namespace {

/// More than `max_requests`, so that a client hears of that cap as a status rather than waiting in silence.
constexpr std::uint32_t max_streams = 2 * max_requests;
/// A client that lets this many frames pile up is provoking them without reading any.
constexpr std::size_t max_queued_frames = 4 * std::size_t{max_streams};

// A request never waits for a window: `Load` is what bounds the memory that requests take.
constexpr std::array<nghttp2_settings_entry, 3> settings{{
    {NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, max_streams},
    {NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, 2 * max_message_bytes},
    {NGHTTP2_SETTINGS_MAX_FRAME_SIZE, mebibyte},
}};
constexpr std::int32_t connection_window = 1 << 30;

std::string_view as_text(const std::uint8_t* bytes, std::size_t size) {
  return {reinterpret_cast<const char*>(bytes), size};
}

/// nghttp2 copies both texts when the header is submitted, and changes neither.
nghttp2_nv header(std::string_view name, std::string_view value) {
  const auto bytes = [](std::string_view text) {
    return reinterpret_cast<std::uint8_t*>(const_cast<char*>(text.data()));
  };
  return {bytes(name), bytes(value), name.size(), value.size(), NGHTTP2_NV_FLAG_NONE};
}

/// The headers that start a response, followed by those that end it, if it has a status.
class Headers {
 public:
  explicit Headers(const std::optional<Rpc::Status>& status, bool is_grpc = true) {
    // A client that does not speak gRPC would take the usual 200 for success.
    if (!is_grpc) fields_[0] = header(":status", "415");
    if (!status) return;
    code_ = std::to_string(static_cast<int>(status->code));
    fields_[size_++] = header("grpc-status", code_);
    if (!status->text.empty()) fields_[size_++] = header("grpc-message", status->text);
  }

  std::span<const nghttp2_nv> all() const { return std::span(fields_).first(size_); }
  std::span<const nghttp2_nv> leading() const { return all().first(2); }
  std::span<const nghttp2_nv> trailing() const { return all().subspan(2); }

 private:
  std::string code_;
  std::array<nghttp2_nv, 4> fields_{header(":status", "200"), header("content-type", "application/grpc")};
  std::size_t size_ = 2;
};

/// The deadline that a `grpc-timeout` sets: up to eight digits, and a unit. A malformed one sets none.
Time deadline_of(std::string_view timeout, Time now) {
  constexpr std::string_view units = "HMSmun";
  constexpr std::array<double, units.size()> seconds_in{3600, 60, 1, 1e-3, 1e-6, 1e-9};
  std::uint32_t count = 0;
  const auto [end, error] = std::from_chars(timeout.data(), timeout.data() + timeout.size(), count);
  if (error != std::errc() || end + 1 != timeout.data() + timeout.size() || units.find(*end) == std::string_view::npos)
    return never;
  const std::chrono::duration<double> time(count * seconds_in.at(units.find(*end)));
  return now + bounded(std::chrono::ceil<std::chrono::milliseconds>(time));
}

/// Makes one of nghttp2's objects, which can fail only for want of memory.
template <class Object, class... Arguments>
std::unique_ptr<Object, void (*)(Object*)> make(auto create, void (*destroy)(Object*), Arguments... arguments) {
  Object* object = nullptr;
  if (create(&object, arguments...) != 0) throw std::bad_alloc();
  return {object, destroy};
}

}  // namespace

/// These call into nghttp2 only to submit trailers, which it allows in a callback.
struct GrpcConnection::Callbacks {
  static GrpcConnection& owner(void* data) { return *static_cast<GrpcConnection*>(data); }

  static int begin_headers(nghttp2_session*, const nghttp2_frame* frame, void* data) noexcept {
    if (frame->headers.cat == NGHTTP2_HCAT_REQUEST) owner(data).open(frame->hd.stream_id);
    return 0;
  }

  static int field(nghttp2_session*, const nghttp2_frame* frame, const std::uint8_t* name, std::size_t name_size,
                   const std::uint8_t* value, std::size_t value_size, std::uint8_t, void* data) noexcept {
    if (Stream* stream = owner(data).find(frame->hd.stream_id))
      owner(data).take_header(*stream, as_text(name, name_size), as_text(value, value_size));
    return 0;
  }

  static int chunk(nghttp2_session*, std::uint8_t, std::int32_t id, const std::uint8_t* bytes, std::size_t size,
                   void* data) noexcept {
    if (Stream* stream = owner(data).find(id)) stream->rpc->receive(as_text(bytes, size));
    return 0;
  }

  static int frame_received(nghttp2_session*, const nghttp2_frame* frame, void* data) noexcept {
    if (frame->hd.type == NGHTTP2_HEADERS && frame->headers.cat == NGHTTP2_HCAT_REQUEST)
      owner(data).check_headers(frame->hd.stream_id);
    const bool of_request = frame->hd.type == NGHTTP2_DATA || frame->hd.type == NGHTTP2_HEADERS;
    if (of_request && (frame->hd.flags & NGHTTP2_FLAG_END_STREAM) != 0) owner(data).dispatch(frame->hd.stream_id);
    return 0;
  }

  static int stream_closed(nghttp2_session*, std::int32_t id, std::uint32_t, void* data) noexcept {
    owner(data).close(id);
    return 0;
  }

  static nghttp2_ssize fill(nghttp2_session* session, std::int32_t id, std::uint8_t* buffer, std::size_t size,
                            std::uint32_t* flags, nghttp2_data_source* source, void*) noexcept {
    Rpc& rpc = *static_cast<Rpc*>(source->ptr);
    const auto filled = static_cast<nghttp2_ssize>(rpc.take({buffer, size}));
    if (rpc.is_open() || rpc.taken() < rpc.queued()) return filled > 0 ? filled : nghttp2_ssize{NGHTTP2_ERR_DEFERRED};
    *flags |= NGHTTP2_DATA_FLAG_EOF | NGHTTP2_DATA_FLAG_NO_END_STREAM;
    const Headers headers(rpc.status());
    const int error = nghttp2_submit_trailer(session, id, headers.trailing().data(), headers.trailing().size());
    return error == 0 ? filled : nghttp2_ssize{NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE};
  }

  static auto new_session(GrpcConnection* connection) {
    const auto callbacks = make(nghttp2_session_callbacks_new, nghttp2_session_callbacks_del);
    nghttp2_session_callbacks_set_on_begin_headers_callback(callbacks.get(), begin_headers);
    nghttp2_session_callbacks_set_on_header_callback(callbacks.get(), field);
    nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks.get(), chunk);
    nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks.get(), frame_received);
    nghttp2_session_callbacks_set_on_stream_close_callback(callbacks.get(), stream_closed);

    // A reset is how a client cancels, and it may well cancel everything at once.
    const auto options = make(nghttp2_option_new, nghttp2_option_del);
    nghttp2_option_set_stream_reset_rate_limit(options.get(), max_streams, max_streams);
    return make(nghttp2_session_server_new2, nghttp2_session_del, callbacks.get(), connection, options.get());
  }
};

GrpcConnection::GrpcConnection(Load& load, RequestHandler on_request, std::function<void()> on_output)
    : load_(&load),
      on_request_(std::move(on_request)),
      on_output_(std::move(on_output)),
      session_(Callbacks::new_session(this)) {
  broken_ = nghttp2_submit_settings(session_.get(), NGHTTP2_FLAG_NONE, settings.data(), settings.size()) != 0 ||
            nghttp2_session_set_local_window_size(session_.get(), NGHTTP2_FLAG_NONE, 0, connection_window) != 0;
}

GrpcConnection::~GrpcConnection() = default;

void GrpcConnection::consume(std::string_view bytes, Time now) {
  now_ = now;
  const auto* const data = reinterpret_cast<const std::uint8_t*>(bytes.data());
  broken_ = broken_ || nghttp2_session_mem_recv2(session_.get(), data, bytes.size()) < 0 ||
            nghttp2_session_get_outbound_queue_size(session_.get()) > max_queued_frames;
  if (nghttp2_session_want_write(session_.get()) != 0) on_output_();
}

void GrpcConnection::produce(std::string& out, std::size_t enough) {
  for (const std::int32_t id : std::exchange(with_output_, {})) respond(id);
  while (!broken_ && out.size() < enough) {
    const std::uint8_t* bytes = nullptr;
    const nghttp2_ssize size = nghttp2_session_mem_send2(session_.get(), &bytes);
    broken_ = size < 0;
    if (size <= 0) break;
    out += as_text(bytes, static_cast<std::size_t>(size));
  }
}

bool GrpcConnection::is_over() const {
  return broken_ || (nghttp2_session_want_read(session_.get()) == 0 && nghttp2_session_want_write(session_.get()) == 0);
}

void GrpcConnection::hang_up() {
  broken_ = true;
  while (!streams_.empty()) close(streams_.begin()->first);
}

void GrpcConnection::go_away() {
  const std::int32_t last_stream = nghttp2_session_get_last_proc_stream_id(session_.get());
  broken_ = broken_ ||
            nghttp2_submit_goaway(session_.get(), NGHTTP2_FLAG_NONE, last_stream, NGHTTP2_NO_ERROR, nullptr, 0) != 0;
  for (const auto& [id, stream] : streams_) stream.rpc->abort(Code::unavailable, "the host is shutting down");
  on_output_();
}

std::optional<Time> GrpcConnection::next_deadline() const {
  if (deadlines_.empty()) return std::nullopt;
  return deadlines_.begin()->first;
}

void GrpcConnection::expire(Time now) {
  while (!deadlines_.empty() && deadlines_.begin()->first <= now) {
    const std::int32_t id = deadlines_.extract(deadlines_.begin()).value().second;
    streams_.at(id).rpc->abort(Code::deadline_exceeded, "the call's grpc-timeout has passed");
  }
}

GrpcConnection::Stream* GrpcConnection::find(std::int32_t id) {
  const auto entry = streams_.find(id);
  return entry == streams_.end() ? nullptr : &entry->second;
}

void GrpcConnection::open(std::int32_t id) {
  const auto rpc = std::make_shared<Rpc>(*load_, unread_bytes_, [this, id] {
    with_output_.insert(id);
    on_output_();
  });
  streams_[id].rpc = rpc;
}

void GrpcConnection::take_header(Stream& stream, std::string_view name, std::string_view value) const {
  // No method has a path as long as this, so the rest need not be kept.
  if (name == ":path") stream.path = value.substr(0, 256);
  if (name == "content-type") stream.is_grpc = value.starts_with("application/grpc");
  if (name == "grpc-timeout") stream.deadline = std::min(stream.deadline, deadline_of(value, now_));
}

void GrpcConnection::check_headers(std::int32_t id) {
  const Stream* const stream = find(id);
  if (stream == nullptr) return;
  if (!stream->is_grpc) stream->rpc->finish(Code::invalid_argument, "the content-type must be application/grpc");
  if (load_->requests > max_requests)
    stream->rpc->finish(Code::resource_exhausted, concat("the host has ", max_requests, " open requests already"));
  if (stream->deadline != never) deadlines_.emplace(stream->deadline, id);
}

void GrpcConnection::dispatch(std::int32_t id) {
  const Stream* const stream = find(id);
  if (stream == nullptr || !stream->rpc->is_open()) return;
  try {
    on_request_(stream->path, stream->rpc);
  } catch (const RpcError& error) {
    stream->rpc->finish(error.code(), error.what());
  } catch (const std::exception& error) {
    stream->rpc->finish(Code::internal, error.what());
  }
}

void GrpcConnection::close(std::int32_t id) {
  const auto entry = streams_.extract(id);
  if (entry.empty()) return;
  with_output_.erase(id);
  deadlines_.erase({entry.mapped().deadline, id});
  if (const std::function<void()> on_reset = entry.mapped().rpc->detach()) on_reset();
}

void GrpcConnection::respond(std::int32_t id) {
  Stream& stream = streams_.at(id);
  if (std::exchange(stream.responding, true)) {
    // This fails, harmlessly, if the stream was not waiting for more.
    nghttp2_session_resume_data(session_.get(), id);
    return;
  }
  Rpc& rpc = *stream.rpc;
  const Headers headers(rpc.status(), stream.is_grpc);
  const bool has_body = rpc.is_open() || rpc.queued() > 0;
  const std::span<const nghttp2_nv> fields = has_body ? headers.leading() : headers.all();
  const nghttp2_data_provider2 body{{.ptr = &rpc}, Callbacks::fill};
  if (nghttp2_submit_response2(session_.get(), id, fields.data(), fields.size(), has_body ? &body : nullptr) != 0) {
    broken_ = true;
  }
}

}  // namespace toolcell::codex
