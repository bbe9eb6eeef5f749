#include "openapi/yaml.hpp"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <charconv>
#include <cmath>
#include <cstdint>
#include <map>
#include <optional>
#include <ranges>
#include <sstream>
#include <stdexcept>
#include <utility>
#include <vector>

#include <nlohmann/json.hpp>

#include <toolcell/json.hpp>

#include "base/concat.hpp"
#include "base/text.hpp"

namespace toolcell::openapi {
namespace {

constexpr std::size_t max_yaml_depth = 256;

template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

/// What a scalar without quotes or a tag means.
Json plain_scalar(const std::string& text) {
  if (is_in(" true True TRUE ", text)) return true;
  if (is_in(" false False FALSE ", text)) return false;
  if (const auto integer = parse_number<std::int64_t>(text)) return *integer;
  if (const auto real = parse_number<double>(text); real && std::isfinite(*real)) return *real;
  return text;
}

/// Writes JSON for the parser's events. Going through text is linear, where yaml-cpp's own tree is not, and makes an
/// alias a copy whose size is known.
class JsonWriter final : public YAML::EventHandler {
 public:
  explicit JsonWriter(std::size_t max_bytes) : max_bytes_(max_bytes) {}

  std::string take() { return std::move(document_); }

  void OnDocumentStart(const YAML::Mark&) override {}
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    mark_ = mark;
    add(expects_key() ? R"("null")" : "null", anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    mark_ = mark;
    const auto known = anchored_.find(anchor);
    if (known == anchored_.end()) fail("an alias is inside the value that it names");
    count_copy(known->second);
    add(known->second, YAML::NullAnchor);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& text) override {
    mark_ = mark;
    const bool is_plain = tag != "!" && tag != "tag:yaml.org,2002:str";
    if (expects_key()) open_.back().is_merging = is_plain && text == "<<";
    // A key is always a string, as the status 200 must be.
    add(JsonText(is_plain && !expects_key() ? plain_scalar(text) : Json(text)).release(), anchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value) override {
    open(mark, {.is_map = false, .anchor = anchor});
  }
  void OnMapStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value) override {
    open(mark, {.is_map = true, .anchor = anchor});
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  struct Container {
    bool is_map;
    YAML::anchor_t anchor;
    /// Each element or member is followed by a comma.
    std::string text{};
    /// The members that `<<` brought, in the same form. They go first, since the last of two equal keys wins.
    std::vector<std::string> merged{};
    std::optional<std::string> key{};
    /// The key is `<<`, or this is the list of maps after that key.
    bool is_merging = false;
  };

  [[noreturn]] void fail(const std::string& problem) const { throw YAML::ParserException(mark_, problem); }

  bool expects_key() const { return !open_.empty() && open_.back().is_map && !open_.back().key; }

  void count_copy(const std::string& json) {
    copied_bytes_ += json.size();
    if (copied_bytes_ > max_bytes_) fail(concat("its aliases expand to more than ", max_bytes_, " bytes"));
  }

  void open(const YAML::Mark& mark, Container container) {
    mark_ = mark;
    if (expects_key()) fail("a key must be a scalar; quote one that starts with { or [");
    if (open_.size() == max_yaml_depth) fail(concat("nested more than ", max_yaml_depth, " levels deep"));
    container.is_merging = !container.is_map && !open_.empty() && open_.back().is_map && open_.back().is_merging;
    open_.push_back(std::move(container));
  }

  void close() {
    const Container closed = std::move(open_.back());
    open_.pop_back();
    // Of several merged maps, the first wins.
    const bool is_object = closed.is_map || closed.is_merging;
    std::string json(1, is_object ? '{' : '[');
    for (const auto& members : closed.merged | std::views::reverse) json += members;
    json += closed.text;
    if (json.ends_with(',')) json.pop_back();
    json += is_object ? '}' : ']';
    add(std::move(json), closed.anchor);
  }

  void add(std::string json, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) count_copy(anchored_[anchor] = json);
    if (open_.empty()) {
      document_ = std::move(json);
      return;
    }
    Container& container = open_.back();
    if (expects_key()) {
      if (!json.starts_with('"')) fail("a key must be a string");
      container.key = std::move(json);
      return;
    }
    const std::optional<std::string> key = std::exchange(container.key, std::nullopt);
    if (!container.is_merging) {
      container.text += key ? concat(*key, ':', json, ',') : json + ',';
      return;
    }
    if (!json.starts_with('{')) fail("only maps can be merged with <<");
    if (json.size() > 2) container.merged.push_back(json.substr(1, json.size() - 2) + ',');
    container.is_merging = !container.is_map;
  }

  std::size_t max_bytes_;
  std::size_t copied_bytes_ = 0;
  YAML::Mark mark_;
  std::vector<Container> open_;
  std::map<YAML::anchor_t, std::string> anchored_;
  std::string document_ = "null";
};

}  // namespace

std::string yaml_to_json(const std::string& yaml, std::size_t max_bytes) {
  std::istringstream stream(yaml);
  JsonWriter writer(max_bytes);
  try {
    YAML::Parser(stream).HandleNextDocument(writer);
  } catch (const YAML::Exception& error) {
    throw std::invalid_argument(
        concat("line ", error.mark.line + 1, ", column ", error.mark.column + 1, ": ", error.msg));
  }
  return writer.take();
}

}  // namespace toolcell::openapi
