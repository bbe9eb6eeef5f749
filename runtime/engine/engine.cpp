#include "engine/engine.hpp"

#include <stdexcept>

#include <toolcell/limits.hpp>

#include "base/concat.hpp"
#include "engine/locale.hpp"
#include "engine/realm.hpp"
#include "engine/script.hpp"

namespace toolcell::engine {
namespace {

constexpr std::string_view warm_up_source = R"(
  const results = await Promise.all([1].map((id) => tools.warm({ id })));
  text(results.length);
  text({ first: `${results[0].name}` });
)";

/// Has every tool, and remembers only whether the script completed.
class WarmUpPort final : public bindings::Port {
 public:
  bool completed() const { return completed_; }

  void emit(const protocol::Event& event) override {
    if (const auto* finished = std::get_if<protocol::Finished>(&event)) completed_ = finished->cause == Cause::none;
  }
  protocol::Answer ask(protocol::Question) override { return {.value = ""}; }

 private:
  bool completed_ = false;
};

}  // namespace

Engine::Engine() : realm_(std::make_unique<Realm>()) {
  configure({.memory_bytes = largest_heap_bytes, .time_zone = "UTC", .locale = "en-US"});
}

Engine::~Engine() = default;

void Engine::configure(const protocol::CellProfile& profile) {
  realm_->enter([&](const bindings::Js& js) {
    if (profile.time_zone != profile_.time_zone) set_time_zone(js.isolate(), profile.time_zone);
    if (profile.locale != profile_.locale) set_locale(js.isolate(), profile.locale);
    if (profile.lenient) realm_->prelude().make_lenient(js);
    realm_->limit_memory(profile.memory_bytes);
  });
  profile_ = profile;
}

void Engine::warm_up() {
  WarmUpPort port;
  // V8 would find the very same text in its cache, and leave the parser and the compiler cold.
  start({.source = concat(warm_up_source, "// ", ++warm_ups_), .limits = {mebibyte, 8, 1, mebibyte, 0}}, port);
  deliver(protocol::Resolve{.call = 1, .json = R"({"name":"warm"})"});
  script_.reset();
  if (!port.completed()) throw std::runtime_error("V8 failed to run a script with a tool call");
}

bool Engine::load_lenient() {
  bool loaded = false;
  realm_->enter([&](const bindings::Js& js) { loaded = realm_->prelude().load_lenient(js); });
  return loaded;
}

void Engine::load_stripper() {
  realm_->enter([&](const bindings::Js& js) {
    realm_->stripper().warm_up(js);
    // Otherwise every fork would inherit the garbage, and have to collect it.
    js.isolate()->LowMemoryNotification();
  });
  warm_up();
}

void Engine::start(const protocol::Start& start, bindings::Port& port) {
  script_.reset();
  realm_->enter([&](const bindings::Js& js) { script_ = std::make_unique<Script>(js, *realm_, port, start); });
}

void Engine::deliver(const protocol::Command& command) {
  realm_->enter([&](const bindings::Js& js) { script_->deliver(js, command); });
}

bool Engine::running() const { return script_ && !script_->ended(); }

}  // namespace toolcell::engine
