#include "bindings/script_state.hpp"

#include <charconv>
#include <utility>

#include <v8-exception.h>

#include "base/concat.hpp"
#include "base/json_text_scan.hpp"
#include "base/utf8.hpp"
#include "bindings/symptoms.hpp"
#include "protocol/limit_text.hpp"
#include "protocol/long_integers.hpp"

namespace toolcell::bindings {
namespace {

constexpr std::uint32_t isolate_slot = 0;

/// Scripts often start many calls and only then await them, so more are watched than are reported.
constexpr std::size_t watched_rejections = 256;
constexpr std::size_t reported_rejections = 3;
constexpr std::size_t rejection_text_bytes = 200;

template <class Integer>
bool fits_in(std::string_view digits) {
  Integer value = 0;
  return std::from_chars(digits.data(), digits.data() + digits.size(), value).ec == std::errc();
}

}  // namespace

ScriptState::ScriptState(const Js& js, const Prelude& prelude, Port& port, const protocol::Start& start)
    : isolate_(js.isolate()),
      prelude_(&prelude),
      port_(&port),
      limits_(start.limits),
      restores_integers_(start.exact_integers),
      integers_(limits_.value_bytes / 4) {
  integers_.receive_source(start.source);
  isolate_->SetData(isolate_slot, this);
}

ScriptState::~ScriptState() { isolate_->SetData(isolate_slot, nullptr); }

ScriptState* ScriptState::running_in(v8::Isolate* isolate) {
  auto* state = static_cast<ScriptState*>(isolate->GetData(isolate_slot));
  return state != nullptr && !state->ended_ ? state : nullptr;
}

void ScriptState::raise_error(const Js& js, std::string_view message) const {
  js.raise(prelude_->call(js, "messageError", {js.string(message)}));
}

void ScriptState::raise_limit_error(const Js& js, std::string_view message) const {
  js.raise(prelude_->call(js, "limitError", {js.string(message)}));
}

std::optional<std::string> ScriptState::ask(const Js& js, protocol::Question question) {
  protocol::Answer answer = port_->ask(std::move(question));
  if (answer.refusal) raise_limit_error(js, *answer.refusal);
  return std::move(answer.value);
}

void ScriptState::print(protocol::Output output) {
  printed_ = true;
  if (output.kind == ItemKind::text) examine_printed_text(output.content, integers_, symptoms_);
  emit(std::move(output));
}

void ScriptState::notify(const Js& js, std::string text) {
  examine_printed_text(text, integers_, symptoms_);
  ask(js, {.topic = protocol::Topic::notify, .value = std::move(text)});
}

std::optional<std::string> ScriptState::load(const Js& js, std::string key) {
  std::optional<std::string> json = ask(js, {.topic = protocol::Topic::load, .key = std::move(key)});
  if (json) integers_.receive_json(*json);
  return json;
}

std::string ScriptState::restore(const Js& js, const protocol::RoundedInteger& integer) {
  if (!symptoms_.restored_integer) symptoms_.restored_integer = integer;
  if (integer.alternative.empty()) return integer.exact;
  raise_error(js, concat(integer.rounded, " is rounded, and may stand for ", integer.exact, " or ", integer.alternative,
                         ". Keep such integers as strings, and pass one as a number with JSON.rawJSON(\"",
                         integer.exact, "\")"));
}

std::optional<std::string> ScriptState::exact_digits(const Js& js, double number) {
  const std::optional<protocol::RoundedInteger> integer = integers_.find_number(number);
  if (!integer) return std::nullopt;
  // The host's own JSON parser would round a longer one again.
  const std::string_view sign = number < 0 ? "-" : "";
  if (!fits_in<std::int64_t>(concat(sign, integer->exact)) && !fits_in<std::uint64_t>(concat(sign, integer->exact))) {
    raise_error(js, concat(sign, integer->exact, " has more than 64 bits, and would be rounded as a number.",
                           " Pass it as the string \"", sign, integer->exact, '"'));
  }
  return concat(sign, restore(js, *integer));
}

/// Numbers have been restored as they were serialised. This finds those that the script has put into strings.
std::string ScriptState::with_exact_digits(const Js& js, std::string_view json) {
  std::string exact;
  std::size_t copied = 0;
  for (auto found = protocol::find_long_integer(json); found; found = protocol::find_long_integer(json, found->end())) {
    if (integers_.overflowed() && ExactIntegers::look_rounded(found->digits)) {
      raise_limit_error(
          js, concat(found->digits, " may be rounded, and the script has received too many such integers to tell ",
                     "(a quarter of limits.value_bytes). Pass it on from a script that reads fewer"));
    }
    if (const std::optional<protocol::RoundedInteger> integer = integers_.find_digits(found->digits)) {
      exact.append(json.substr(copied, found->offset - copied)).append(restore(js, *integer));
      copied = found->end();
    }
  }
  return exact.append(json.substr(copied));
}

std::string ScriptState::outgoing_json(const Js& js, v8::Local<v8::Value> json, std::string_view what) {
  std::string text = js.utf8(json);
  if (has_long_integers()) text = with_exact_digits(js, text);
  if (const auto refusal = protocol::value_refusal(what, text, limits_)) raise_limit_error(js, *refusal);
  replace_lone_surrogate_escapes(text);
  return text;
}

v8::Local<v8::Promise> ScriptState::call(const Js& js, std::string tool, std::string arguments,
                                         v8::Local<v8::Value> failure) {
  if (calls_made_ >= limits_.calls)
    raise_limit_error(js, protocol::over_limit("the script", concat(limits_.calls, " tool calls"), "calls"));
  if (unanswered_bytes_ + arguments.size() > limits_.unanswered_bytes) {
    raise_limit_error(js, protocol::over_limit("the arguments of unanswered calls",
                                               protocol::bytes_text(limits_.unanswered_bytes), "unanswered_bytes"));
  }
  const v8::Local<v8::Promise::Resolver> resolver = must(v8::Promise::Resolver::New(js.context()));
  unanswered_bytes_ += arguments.size();
  calls_.emplace(++calls_made_, PendingCall{{isolate_, resolver}, {isolate_, failure}, arguments.size()});
  emit(protocol::Call{calls_made_, std::move(tool), std::move(arguments)});
  return resolver->GetPromise();
}

std::uint64_t ScriptState::set_timer(const Js& js, v8::Local<v8::Function> callback, std::uint64_t delay_ms) {
  if (timers_.size() >= limits_.timers) {
    raise_limit_error(js, protocol::over_limit("the script", concat(limits_.timers, " pending timers"), "timers"));
  }
  timers_.try_emplace(++timers_set_, isolate_, callback);
  emit(protocol::SetTimer{timers_set_, delay_ms});
  return timers_set_;
}

void ScriptState::clear_timer(std::uint64_t timer) {
  if (timers_.erase(timer) > 0) emit(protocol::ClearTimer{timer});
}

void ScriptState::note_rejection(const v8::PromiseRejectMessage& rejection) {
  const v8::Local<v8::Promise> promise = rejection.GetPromise();
  if (rejection.GetEvent() == v8::kPromiseHandlerAddedAfterReject) {
    const bool watched = std::erase_if(unhandled_, [&](const auto& one) { return one == promise; }) > 0;
    if (!watched && unwatched_ > 0) --unwatched_;
  } else if (rejection.GetEvent() == v8::kPromiseRejectWithNoHandler) {
    if (unhandled_.size() < watched_rejections) {
      unhandled_.emplace_back(isolate_, promise);
    } else {
      ++unwatched_;
    }
  }
}

v8::Local<v8::Value> ScriptState::take_unhandled_rejection() {
  for (const auto& watched : unhandled_) {
    const v8::Local<v8::Promise> promise = watched.Get(isolate_);
    if (promise->HasHandler()) continue;
    promise->MarkAsHandled();
    return promise->Result();
  }
  return {};
}

std::optional<ScriptState::PendingCall> ScriptState::take_call(std::uint64_t call) {
  auto entry = calls_.extract(call);
  if (entry.empty()) return std::nullopt;
  unanswered_bytes_ -= entry.mapped().argument_bytes;
  return std::move(entry.mapped());
}

void ScriptState::deliver(const Js& js, const protocol::Resolve& result) {
  const std::optional<PendingCall> call = take_call(result.call);
  if (!call) return;
  const v8::Local<v8::Promise::Resolver> resolver = call->resolver.Get(isolate_);
  integers_.receive_json(result.json);
  v8::Local<v8::Value> value;
  {
    const v8::TryCatch parsing(isolate_);
    try {
      value = js.parse_json(result.json);
    } catch (const JsThrew&) {
      const std::string message = concat("the tool's result is not JSON: ", js.utf8(parsing.Exception()));
      const v8::Local<v8::Value> failure = call->failure.Get(isolate_);
      js.define(failure.As<v8::Object>(), "result", js.string(result.json));
      prelude_->call(js, "describeFailure", {failure, js.string(message), js.string("invalid_result")});
      must(resolver->Reject(js.context(), failure));
      return;
    }
  }
  if (result.mcp) prelude_->call(js, "markMcpResult", {value});
  must(resolver->Resolve(js.context(), value));
}

void ScriptState::deliver(const Js& js, const protocol::Reject& failure) {
  const std::optional<PendingCall> call = take_call(failure.call);
  if (!call) return;
  const v8::Local<v8::Value> error = call->failure.Get(isolate_);
  if (!failure.details.empty()) {
    integers_.receive_json(failure.details);
    prelude_->call(js, "addDetails", {error, js.string(failure.details)});
  }
  prelude_->call(js, "describeFailure",
                 {error, js.string(failure.message), js.string(failure.code), js.string(failure.call_id)});
  must(call->resolver.Get(isolate_)->Reject(js.context(), error));
}

void ScriptState::deliver(const Js& js, const protocol::FireTimer& fired) {
  const auto timer = timers_.extract(fired.timer);
  if (!timer.empty()) must(timer.mapped().Get(isolate_)->Call(js.context(), v8::Undefined(isolate_), 0, nullptr));
}

void ScriptState::end(const Js& js, protocol::Finished how) {
  if (std::exchange(ended_, true)) return;
  how.symptoms = symptoms_;
  how.results_taken = calls_made_ - calls_.size();
  how.ran_as_function = ran_as_function_;
  for (const auto& watched : unhandled_) {
    const v8::Local<v8::Promise> promise = watched.Get(isolate_);
    if (promise->HasHandler() || how.unhandled_rejections.size() == reported_rejections) continue;
    // Unlike toString(), this runs none of the script's code.
    const std::string text = js.utf8(must(promise->Result()->ToDetailString(js.context())));
    how.unhandled_rejections.emplace_back(utf8_head(text, rejection_text_bytes));
  }
  if (how.unhandled_rejections.empty() && unwatched_ > 0) {
    how.unhandled_rejections.emplace_back("(one of too many to keep their reasons)");
  }
  emit(std::move(how));
}

}  // namespace toolcell::bindings
