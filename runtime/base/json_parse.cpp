#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <ranges>
#include <stdexcept>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include <boost/json/basic_parser_impl.hpp>
#include <nlohmann/json.hpp>

#include <toolcell/json.hpp>

#include "base/concat.hpp"
#include "base/json_text_scan.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"

namespace toolcell {
namespace {

/// Builds a Json from the parser's events. ordered_json searches all earlier keys on each insertion, and copies its
/// values whenever it grows, so an object's members are gathered apart and moved in once.
class LinearBuilder {
 public:
  explicit LinearBuilder(JsonSyntax syntax) : syntax_(syntax) {}

  Json take() { return std::move(values_.front()); }

  bool null() { return add(nullptr); }
  bool boolean(bool value) { return add(value); }
  bool number_integer(Json::number_integer_t value) { return add(value); }
  bool number_unsigned(Json::number_unsigned_t value) { return add(value); }
  bool number_float(double value, const std::string&) { return add(value); }
  bool string(std::string& value) { return add(std::exchange(value, {})); }
  static bool binary(Json::binary_t&) { return false; }
  bool start_array(std::size_t) { return open(); }
  bool start_object(std::size_t) { return open(); }

  bool key(std::string& name) {
    keys_.push_back(std::exchange(name, {}));
    return true;
  }

  bool end_array() {
    const auto first = values_.end() - close();
    Json::array_t elements(std::make_move_iterator(first), std::make_move_iterator(values_.end()));
    values_.erase(first, values_.end());
    return add(std::move(elements));
  }

  bool end_object() {
    const std::ptrdiff_t count = close();
    Json::object_t members;
    members.reserve(static_cast<std::size_t>(count));
    std::unordered_map<std::string_view, Json*> by_key;
    if (syntax_.unique_keys) refuse_repeated_key(count);
    for (auto left = count; left > 0; --left) {
      std::string& name = keys_.end()[-left];
      Json& value = values_.end()[-left];
      if (count <= few_members) {
        members[name] = std::move(value);
      } else if (const auto earlier = by_key.find(name); earlier != by_key.end()) {
        *earlier->second = std::move(value);
      } else {
        auto& member = members.emplace_back(std::move(name), std::move(value));
        by_key.emplace(member.first, &member.second);
      }
    }
    keys_.erase(keys_.end() - count, keys_.end());
    values_.erase(values_.end() - count, values_.end());
    return add(std::move(members));
  }

  [[noreturn]] static bool parse_error(std::size_t, const std::string&, const Json::exception& error) {
    // The text starts with the library's own error code, "[json.exception.parse_error.101] ", and quotes the input.
    const std::string_view text = error.what();
    throw std::invalid_argument(repair_utf8(std::string(utf8_head(text.substr(text.find(' ') + 1), 300))));
  }

 private:
  /// Up to here, searching the keys is quicker than hashing them.
  static constexpr std::ptrdiff_t few_members = 32;

  bool add(Json value) {
    values_.push_back(std::move(value));
    return true;
  }

  bool open() {
    if (starts_.size() == syntax_.max_depth)
      throw std::invalid_argument(concat("nested more than ", syntax_.max_depth, " levels deep"));
    starts_.push_back({std::ssize(values_), std::ssize(keys_)});
    return true;
  }

  /// Ends the innermost container and returns how many values it has.
  std::ptrdiff_t close() {
    const std::ptrdiff_t count = std::ssize(values_) - starts_.back().value;
    starts_.pop_back();
    return count;
  }

  /// Looks at the `count` members of the object that has just been closed.
  void refuse_repeated_key(std::ptrdiff_t count) const {
    std::unordered_set<std::string_view> seen;
    const auto repeated =
        std::find_if(keys_.end() - count, keys_.end(), [&](auto& key) { return !seen.insert(key).second; });
    if (repeated == keys_.end()) return;
    std::string path;
    for (Start inner{std::ssize(values_) - count, std::ssize(keys_) - count};
         const Start outer : starts_ | std::views::reverse) {
      const bool in_array = outer.key == inner.key;
      path.insert(0, in_array ? concat('[', inner.value - outer.value, ']') : '.' + keys_.begin()[inner.key - 1]);
      inner = outer;
    }
    throw std::invalid_argument(
        concat('"', abridged(*repeated, 100), "\" is given twice", path.empty() ? "" : " in ", abridged(path, 200)));
  }

  struct Start {
    std::ptrdiff_t value;
    std::ptrdiff_t key;
  };

  JsonSyntax syntax_;
  // The contents of all open containers, outermost first, and where among them each of them starts.
  std::vector<Json> values_;
  std::vector<std::string> keys_;
  std::vector<Start> starts_;
};

/// Passes the events of Boost.JSON's parser to a LinearBuilder.
class BoostEvents {
 public:
  using Text = boost::json::string_view;

  static constexpr std::size_t max_object_size = std::numeric_limits<std::size_t>::max();
  static constexpr std::size_t max_array_size = max_object_size;
  static constexpr std::size_t max_key_size = max_object_size;
  static constexpr std::size_t max_string_size = max_object_size;

  explicit BoostEvents(LinearBuilder& builder) : builder_(builder) {}

  bool on_object_begin(auto&) { return builder_.start_object(0); }
  bool on_object_end(auto&&...) { return builder_.end_object(); }
  bool on_array_begin(auto&) { return builder_.start_array(0); }
  bool on_array_end(auto&&...) { return builder_.end_array(); }
  bool on_key_part(Text part, auto&&...) { return gather(part); }
  bool on_key(Text rest, auto&&...) { return gather(rest) && builder_.key(text_); }
  bool on_string_part(Text part, auto&&...) { return gather(part); }
  bool on_string(Text rest, auto&&...) { return gather(rest) && builder_.string(text_); }
  bool on_uint64(std::uint64_t value, Text, auto&) { return builder_.number_unsigned(value); }
  bool on_bool(bool value, auto&) { return builder_.boolean(value); }
  bool on_null(auto&) { return builder_.null(); }

  /// To nlohmann, a number without a minus sign is unsigned.
  bool on_int64(std::int64_t value, Text, auto&) {
    return value < 0 ? builder_.number_integer(value) : builder_.number_unsigned(static_cast<std::uint64_t>(value));
  }

  bool on_double(double value, Text, boost::system::error_code& error) {
    if (std::isfinite(value)) return builder_.number_float(value, {});
    error = boost::json::error::exponent_overflow;
    return false;
  }

  static bool on_document_begin(auto&) { return true; }
  static bool on_document_end(auto&) { return true; }
  static bool on_number_part(Text, auto&) { return true; }
  static bool on_comment_part(Text, auto&) { return true; }
  static bool on_comment(Text, auto&) { return true; }

 private:
  bool gather(Text part) {
    text_ += part;
    return true;
  }

  LinearBuilder& builder_;
  std::string text_;
};

std::optional<Json> parse_quickly(std::string_view text, JsonSyntax syntax) {
  LinearBuilder builder(syntax);
  boost::json::parse_options options;
  options.max_depth = syntax.max_depth;
  options.numbers = boost::json::number_precision::precise;
  boost::json::basic_parser<BoostEvents> parser(options, builder);
  boost::system::error_code error;
  const std::size_t read = parser.write_some(/*more=*/false, text.data(), text.size(), error);
  if (error || read < text.size()) return std::nullopt;
  return builder.take();
}

}  // namespace

Json parse_json(std::string_view text, JsonSyntax syntax) {
  // Boost.JSON reads text ten times as fast. nlohmann can say what is wrong with it, and so has the last word.
  if (std::optional<Json> value = parse_quickly(text, syntax)) return std::move(*value);
  LinearBuilder builder(syntax);
  const std::string without_commas = syntax.relaxed ? blank_trailing_commas(text) : std::string();
  Json::sax_parse(syntax.relaxed ? std::string_view(without_commas) : text, &builder, Json::input_format_t::json,
                  /*strict=*/true, /*ignore_comments=*/syntax.relaxed);
  return builder.take();
}

Json JsonText::parse() const { return empty() ? Json() : parse_json(text_); }

}  // namespace toolcell
