// Json::dump decodes and copies strings a byte at a time, which would be most of the cost of a large result.

#include <array>
#include <string>
#include <string_view>
#include <utility>

#include <boost/json/serializer.hpp>
#include <nlohmann/json.hpp>

#include <toolcell/json.hpp>

#include "base/utf8.hpp"

namespace toolcell {
namespace {

class Printer {
 public:
  std::string take() { return std::move(text_); }

  void print(const Json& value) {
    if (const auto* string = value.get_ptr<const Json::string_t*>()) {
      print_string(*string);
    } else if (const auto* elements = value.get_ptr<const Json::array_t*>()) {
      print_list('[', *elements, ']');
    } else if (const auto* members = value.get_ptr<const Json::object_t*>()) {
      print_list('{', *members, '}');
    } else if (value.is_number_unsigned()) {
      text_ += std::to_string(value.get<Json::number_unsigned_t>());
    } else if (value.is_number_integer()) {
      text_ += std::to_string(value.get<Json::number_integer_t>());
    } else if (value.is_boolean()) {
      text_ += value.get<bool>() ? "true" : "false";
    } else {
      text_ += value.is_null() ? "null" : value.dump();
    }
  }

 private:
  void print(const Json::object_t::value_type& member) {
    print_string(member.first);
    text_ += ':';
    print(member.second);
  }

  void print_list(char open, const auto& entries, char close) {
    text_ += open;
    for (const auto& entry : entries) {
      if (&entry != &entries.front()) text_ += ',';
      print(entry);
    }
    text_ += close;
  }

  void print_string(std::string_view string) {
    // With room for what follows it, a long string is copied only once.
    if (string.size() > piece_.size()) text_.reserve(text_.size() + string.size() + piece_.size());
    text_ += '"';
    for (std::size_t at = 0; at < string.size(); at += slice_bytes) {
      strings_.reset(boost::json::string_view(string.substr(at, slice_bytes)));
      const std::string_view quoted = strings_.read(piece_.data(), piece_.size());
      text_ += quoted.substr(1, quoted.size() - 2);
    }
    text_ += '"';
  }

  /// Boost.JSON copies a string in blocks only until an escape or the end of its buffer, and from there on by the byte.
  static constexpr std::size_t slice_bytes = 512;
  static constexpr std::size_t longest_escape = std::string_view(R"(\u001f)").size();

  std::string text_;
  boost::json::serializer strings_;
  std::array<char, slice_bytes * longest_escape + 2> piece_;
};

}  // namespace

JsonText::JsonText(const Json& value) {
  Printer printer;
  printer.print(value);
  text_ = repair_utf8(printer.take());
}

}  // namespace toolcell
