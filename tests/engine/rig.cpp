#include "rig.hpp"

#include <stdexcept>

#include "base/concat.hpp"
#include "base/overloaded.hpp"

namespace toolcell::testing {
namespace {

protocol::Command answer_to(const protocol::Call& call) {
  if (call.tool == "fail") return protocol::Reject{call.call, "no", "denied", concat("call_", call.call)};
  return protocol::Resolve{call.call, call.arguments.empty() ? "null" : call.arguments, call.tool == "mcp"};
}

std::string shown(const protocol::Output& output) {
  constexpr std::array details = {"auto", "low", "high", "original"};
  if (output.kind == ItemKind::text) return output.content;
  if (output.kind == ItemKind::audio) return concat("audio ", output.content);
  return concat("image ", output.content, ' ', details.at(static_cast<std::size_t>(output.detail)));
}

}  // namespace

std::string Rig::run(const std::string& source) {
  shown_.clear();
  due_.clear();
  engine.start({source, limits, seed}, *this);
  for (; engine.running(); due_.pop_front()) {
    if (due_.empty()) throw std::logic_error("the script waits for nothing");
    engine.deliver(due_.front());
  }
  if (end.cause != Cause::none) shown_.push_back("! " + end.error);
  return join(shown_, "|");
}

void Rig::emit(const protocol::Event& event) {
  std::visit(Overloaded{
                 [&](const protocol::Output& output) { shown_.push_back(shown(output)); },
                 [&](const protocol::Yield&) { shown_.emplace_back("yield"); },
                 [&](const protocol::Call& call) { due_.push_back(answer_to(calls.emplace_back(call))); },
                 [&](const protocol::SetTimer& timer) {
                   delays.push_back(timer.delay_ms);
                   due_.emplace_back(protocol::FireTimer{timer.timer});
                 },
                 [&](const protocol::Finished& finished) { end = finished; },
                 [](const auto&) {},
             },
             event);
}

protocol::Answer Rig::ask(protocol::Question question) {
  const std::string& key = question.key;
  switch (question.topic) {
    case protocol::Topic::has_tool:
      if (key == "echo" || key == "mcp" || key == "fail") return {.value = ""};
      break;
    case protocol::Topic::tool_names:
      return {.value = R"(["echo","mcp","fail"])"};
    case protocol::Topic::tool_descriptions:
      return {.value = R"([{"name":"echo","description":"Repeats."}])"};
    case protocol::Topic::load:
      if (stored.contains(key)) return {.value = stored[key]};
      break;
    case protocol::Topic::store:
      stored[key] = question.value;
      break;
    case protocol::Topic::notify:
      shown_.push_back("notify " + question.value);
      break;
  }
  return {};
}

std::string run(const std::string& source) { return Rig().run(source); }

}  // namespace toolcell::testing
