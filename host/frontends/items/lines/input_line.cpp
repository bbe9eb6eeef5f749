#include "lines/input_line.hpp"

#include <stdexcept>

#include <toolcell/error_codes.hpp>

#include "base/concat.hpp"
#include "base/json_check.hpp"
#include "base/json_fields.hpp"
#include "base/json_size.hpp"
#include "base/json_text_scan.hpp"
#include "lines/line_errors.hpp"

namespace toolcell::lines {
namespace {

/// The longest field that is kept of a refused line, and how far into the line a checkpoint's type is looked for.
constexpr std::size_t kept_bytes = 1024;

/// The fields that say whom to tell of a refusal, as far as they can be made out.
Json address_in(std::string_view text) {
  Json fields = Json::object();
  for (const char* name : {"type", "session", "request", "call_id"}) {
    const std::string_view value = member_text(text, name);
    if (value.size() <= kept_bytes && !json_fault(value, /*max_depth=*/0)) fields[name] = parse_json(value);
  }
  return fields;
}

/// Takes InputLine::value out of a line. Empty if it has none.
std::string cut_out_value(std::string& text) {
  const std::string_view type = member_text(text, "type");
  const bool has_store = type == R"("toolcell.store.import")" || type == R"("toolcell.open")";
  if (!has_store && type != R"("toolcell.result")") return {};
  const std::string_view name = has_store ? "store" : "value";
  const std::string_view found = member_text(text, name);
  if (found.empty() || (has_store && !found.starts_with('{'))) return {};
  if (const auto fault = json_fault(found, JsonSyntax().max_depth))
    throw std::invalid_argument(concat('`', name, "` is not JSON: ", *fault));
  std::string rest = with_part_replaced(text, found, has_store ? "{}" : "null");
  narrow_to(text, found);
  return std::exchange(text, std::move(rest));
}

}  // namespace

std::vector<InputLine> LineSplitter::feed(std::string_view bytes) {
  for (std::size_t end = bytes.find('\n'); end != std::string_view::npos; end = bytes.find('\n')) {
    append(bytes.substr(0, end));
    end_line();
    bytes.remove_prefix(end + 1);
  }
  append(bytes);
  return std::exchange(lines_, {});
}

std::vector<InputLine> LineSplitter::finish() {
  end_line();
  if (!std::exchange(ended_, true)) lines_.push_back({.number = number_, .is_end = true});
  return std::exchange(lines_, {});
}

void LineSplitter::append(std::string_view bytes) {
  if (skipping_ || ended_) return;
  text_ += bytes;
  if (text_.size() <= limits_.line_bytes) return;
  refuse(std::exchange(text_, {}),
         ToolError(concat("it is over the limit of ", limits_.line_bytes, " bytes"), line_error::bad_line));
  skipping_ = true;
}

void LineSplitter::end_line() {
  if (text_.find_first_not_of(" \t\r") != std::string::npos) parse(std::exchange(text_, {}));
  text_.clear();
  skipping_ = false;
  ++number_;
}

void LineSplitter::parse(std::string text) {
  // A client that cuts a tool's output to length may cut an emoji in half.
  replace_lone_surrogate_escapes(text);
  try {
    std::string value = cut_out_value(text);
    // A store is parsed later, and a result perhaps never.
    const bool is_store = !value.empty() && member_text(text, "type") != R"("toolcell.result")";
    const std::size_t values = count_values(text) + (is_store ? count_values(value) : 0);
    const std::size_t size = sizeof(InputLine) + value.size() + text.size() + values * bytes_per_parsed_value;
    if (*queued_ + size > limits_.queued_bytes) {
      refuse(text, ToolError(concat("it does not fit in the ", limits_.queued_bytes,
                                    " bytes of input that may be queued (--queued-input-mib)"),
                             call_error::limit));
      return;
    }
    Json fields = parse_json(text);
    if (!fields.is_object()) throw std::invalid_argument("it is not a JSON object");
    const bool is_checkpoint = text_field(fields, "type") == "toolcell_checkpoint";
    lines_.push_back({.number = number_,
                      .fields = std::move(fields),
                      .value = JsonText::adopt(std::move(value)),
                      .is_checkpoint = is_checkpoint,
                      .charge = std::make_unique<Charge>(queued_, size)});
  } catch (const std::invalid_argument& error) {
    // The parser goes on to quote the input, which may hold a credential.
    const std::string message = error.what();
    refuse(text, ToolError(message.substr(0, message.find("; last read")), line_error::bad_line));
  }
}

void LineSplitter::refuse(std::string_view text, ToolError fault) {
  ended_ = *queued_ > 2 * limits_.queued_bytes;
  if (ended_)
    fault = ToolError("too much input is queued, so this line and all later ones are dropped", call_error::limit);
  Json fields = address_in(text);
  const bool is_checkpoint = text_field(fields, "type") == "toolcell_checkpoint" ||
                             text.substr(0, kept_bytes).find("toolcell_checkpoint") != std::string_view::npos;
  const std::size_t size = sizeof(InputLine) + kept_bytes + JsonText(fields).text().size();
  lines_.push_back({.number = number_,
                    .fields = std::move(fields),
                    .fault = std::move(fault),
                    .is_checkpoint = is_checkpoint,
                    .charge = std::make_unique<Charge>(queued_, size)});
  if (ended_) lines_.push_back({.number = number_ + 1, .is_end = true});
}

}  // namespace toolcell::lines
