#include "base/json_check.hpp"

#include <cmath>
#include <limits>

#include <boost/json/basic_parser_impl.hpp>

#include "base/concat.hpp"

namespace toolcell {
namespace {

struct IgnoreEverything {
  using Text = boost::json::string_view;

  static constexpr std::size_t max_object_size = std::numeric_limits<std::size_t>::max();
  static constexpr std::size_t max_array_size = max_object_size;
  static constexpr std::size_t max_key_size = max_object_size;
  static constexpr std::size_t max_string_size = max_object_size;

  static bool on_document_begin(auto&&...) { return true; }
  static bool on_document_end(auto&&...) { return true; }
  static bool on_object_begin(auto&&...) { return true; }
  static bool on_object_end(auto&&...) { return true; }
  static bool on_array_begin(auto&&...) { return true; }
  static bool on_array_end(auto&&...) { return true; }
  static bool on_key_part(Text, auto&&...) { return true; }
  static bool on_key(Text, auto&&...) { return true; }
  static bool on_string_part(Text, auto&&...) { return true; }
  static bool on_string(Text, auto&&...) { return true; }
  static bool on_number_part(Text, auto&&...) { return true; }
  static bool on_int64(auto, Text, auto&&...) { return true; }
  static bool on_uint64(auto, Text, auto&&...) { return true; }
  static bool on_bool(auto&&...) { return true; }
  static bool on_null(auto&&...) { return true; }
  static bool on_comment_part(Text, auto&&...) { return true; }
  static bool on_comment(Text, auto&&...) { return true; }

  /// parse_json() refuses such a number, and may be used on the text later.
  static bool on_double(double value, Text, boost::system::error_code& error) {
    if (std::isinf(value)) error = boost::json::error::exponent_overflow;
    return !error;
  }
};

}  // namespace

std::optional<std::string> json_fault(std::string_view text, std::size_t max_depth) {
  boost::json::parse_options options;
  options.max_depth = max_depth;
  boost::json::basic_parser<IgnoreEverything> parser(options);
  boost::system::error_code error;
  const std::size_t read = parser.write_some(/*more=*/false, text.data(), text.size(), error);
  if (!error && read < text.size()) error = boost::json::error::extra_data;
  if (!error) return std::nullopt;
  return concat(error.message(), " at byte ", read);
}

}  // namespace toolcell
