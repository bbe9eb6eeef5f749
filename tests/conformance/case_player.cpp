#include "case_player.hpp"

#include <openssl/sha.h>

#include <algorithm>
#include <array>
#include <future>
#include <mutex>
#include <set>

#include <boost/algorithm/hex.hpp>
#include <boost/asio/use_future.hpp>

#include "base/utf8.hpp"
#include "support/eventually.hpp"

namespace toolcell::testing {
namespace {

using Unordered = nlohmann::json;
using std::chrono::milliseconds;

Unordered shortened(const std::string& text) {
  if (text.size() <= 2000) return text;
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(text.data()), text.size(), digest.data());
  std::string hex;
  boost::algorithm::hex_lower(digest, std::back_inserter(hex));
  int characters = 0;
  const auto end =
      std::ranges::find_if(text, [&](char byte) { return !is_utf8_continuation(byte) && ++characters > 100; });
  return {{"bytes", text.size()}, {"sha256", hex}, {"starts", std::string(text.begin(), end)}};
}

Unordered described(const Observation& seen) {
  constexpr int failed_precondition = 9;
  if (seen.cause == Cause::already_observed) return {{"rpc_code", failed_precondition}, {"error", seen.error}};
  Unordered result = {{"status", to_string(seen.status)}, {"items", Unordered::array()}};
  if (seen.status == Status::failed) result["error"] = seen.error;
  if (seen.cause == Cause::unknown_cell) result["missing"] = true;
  for (const OutputItem& item : seen.items) {
    if (item.kind == ItemKind::text) result["items"].push_back(shortened(item.content));
    if (item.kind == ItemKind::audio) result["items"].push_back({{"audio", item.content}});
    if (item.kind == ItemKind::image)
      result["items"].push_back({{"image", item.content}, {"detail", to_string(item.detail)}});
  }
  return result;
}

/// The fake tools of one case, and a record of their calls.
class FakeTools {
 public:
  FakeTools(const Runtime& runtime, std::size_t expected_calls) : runtime_(&runtime), expected_calls_(expected_calls) {}

  CellRequest request(const Json& definitions) {
    std::vector<ToolInfo> infos;
    for (const Json& tool : definitions) {
      infos.push_back({tool["name"], tool.value("description", "")});
      if (tool.contains("signature")) infos.back().signature = tool["signature"];
    }
    const auto on_call = [this, definitions](ToolCall call) {
      const std::scoped_lock lock(mutex_);
      const Json& tool = *std::ranges::find_if(definitions, [&](const Json& one) { return one["name"] == call.name; });
      calls_.push_back({std::move(call), tool});
      answer_what_is_due();
    };
    const auto on_notification = [this](const std::string&, const std::string& text) {
      const std::scoped_lock lock(mutex_);
      notifications_.push_back(shortened(text));
      return true;
    };
    return {.tools = tool_directory(infos), .hooks = {.on_call = on_call, .on_notification = on_notification}};
  }

  void release(const std::string& gate) {
    const std::scoped_lock lock(mutex_);
    open_gates_.insert(gate);
    answer_what_is_due();
  }

  std::size_t calls_made() {
    const std::scoped_lock lock(mutex_);
    return calls_.size();
  }

  bool holds_a_call_of(const std::string& cell_id) {
    const std::scoped_lock lock(mutex_);
    return std::ranges::any_of(calls_, [&](const Call& one) { return !one.answered && one.call.cell_id == cell_id; });
  }

  Unordered record() {
    const std::scoped_lock lock(mutex_);
    std::ranges::stable_sort(calls_, {}, [](const Call& one) { return std::stoi(one.call.cell_id); });
    Unordered calls = Unordered::array();
    for (const Call& one : calls_) {
      calls.push_back({{"tool", one.call.name}});
      if (!one.call.arguments.empty()) calls.back()["input_json"] = shortened(one.call.arguments.text());
      if (one.call.stop.stop_requested()) calls.back()["cancelled"] = true;
    }
    return {{"calls", calls}, {"notifications", notifications_}};
  }

 private:
  struct Call {
    ToolCall call;
    Json tool;
    bool answered = false;
  };

  /// A delay stands for "after the others", so such a call is answered last, once all the case's calls have come.
  void answer_what_is_due() {
    for (Call& one : calls_) {
      const std::string behaviour = one.tool["behaviour"];
      const bool held =
          behaviour == "never" || behaviour == "delay" || (behaviour == "gate" && !open_gates_.contains(one.call.name));
      if (!held) answer(one);
    }
    for (Call& one : calls_) {
      if (one.tool["behaviour"] == "delay" && calls_.size() >= expected_calls_) answer(one);
    }
  }

  void answer(Call& one) {
    if (std::exchange(one.answered, true)) return;
    ToolResult result = one.call.arguments;
    if (one.tool["behaviour"] == "fail") result = ToolError(one.tool.value("message", ""));
    if (one.tool.contains("value")) result = one.tool["value"];
    if (one.tool.contains("json")) result = JsonText::adopt(one.tool["json"]);
    result.mcp = one.tool.value("mcp", false);
    runtime_->resume(one.call.call_id, std::move(result));
  }

  const Runtime* runtime_;
  std::size_t expected_calls_;
  std::mutex mutex_;
  std::vector<Call> calls_;
  std::set<std::string> open_gates_;
  Unordered notifications_ = Unordered::array();
};

class Player {
 public:
  Player(const Runtime& runtime, const Json& recorded)
      : recorded_(recorded),
        settings_(recorded.value("session", Json::object())),
        tools_(runtime, recorded["expect"].value("calls", Json::array()).size()),
        session_(runtime.open_session(
            {.pacing = {.max_yield_time = milliseconds(settings_.value("max_yield_time_ms", forever.count()))}})) {}

  Unordered play() {
    Unordered played = recorded_;
    std::vector<std::pair<Unordered*, std::future<Observation>>> background;
    for (std::size_t n = 0; const Json& step : recorded_["steps"]) {
      Unordered& played_step = played["steps"][n++];
      if (step.contains("release")) {
        tools_.release(step["release"]);
      } else if (step.contains("until_calls")) {
        wait_until([&] { return tools_.calls_made() >= step["until_calls"]; });
      } else if (step.contains("sleep_ms")) {
        wait_until([&] { return nothing_more_can_happen(); });
      } else if (step.value("background", false)) {
        background.emplace_back(&played_step, begin(step));
      } else {
        played_step["expect"] = described(observe(step));
      }
    }
    for (auto& [step, answer] : background) (*step)["expect"] = described(answer.get());
    session_.close();
    played["expect"] = tools_.record();
    for (const Json& key : recorded_.value("ignore", Json::array())) played["expect"].erase(key.get<std::string>());
    return played;
  }

 private:
  /// What a pause stands for: each cell has ended, or waits for a call that the case is holding.
  bool nothing_more_can_happen() {
    return std::ranges::all_of(
        session_.cells(), [&](const CellInfo& cell) { return !cell.running || tools_.holds_a_call_of(cell.cell_id); });
  }

  ObserveOptions options_of(const Json& step) const {
    // Where the case gives no time, it does not mean the time to pass.
    ObserveOptions options{.yield_time = milliseconds(step.value("yield_time_ms", 120'000))};
    if (settings_.value("truncation", "") == "server")
      options.max_output_tokens = step.value("max_output_tokens", 10'000U);
    return options;
  }

  std::future<Observation> begin(const Json& step) {
    const auto id = [](const Json& cell) { return cell.is_string() ? cell.get<std::string>() : cell.dump(); };
    if (step.contains("wait")) return session_.async_wait(id(step["wait"]), options_of(step), boost::asio::use_future);
    if (step.contains("terminate"))
      return session_.async_terminate(id(step["terminate"]), options_of(step), boost::asio::use_future);
    CellRequest request = tools_.request(step.value("tools", recorded_.value("tools", Json::array())));
    request.source = step["exec"];
    request.observe = options_of(step);
    return session_.async_exec(std::move(request), boost::asio::use_future);
  }

  /// A short yield time also stands for a state: that the script has printed all it will before it blocks.
  Observation observe(const Json& step) {
    Observation seen = begin(step).get();
    if (!step.contains("yield_time_ms")) return seen;
    wait_until([&] {
      if (seen.status != Status::yielded || seen.items.size() >= step["expect"]["items"].size()) return true;
      Observation next = session_.wait(seen.cell_id, options_of(step));
      next.items.insert(next.items.begin(), seen.items.begin(), seen.items.end());
      seen = next;
      return false;
    });
    return seen;
  }

  Json recorded_;
  Json settings_;
  FakeTools tools_;
  RawSession session_;
};

}  // namespace

nlohmann::json play_case(const Runtime& runtime, const Json& recorded) { return Player(runtime, recorded).play(); }

}  // namespace toolcell::testing
