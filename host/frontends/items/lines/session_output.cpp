#include "lines/session_output.hpp"

#include "base/concat.hpp"

namespace toolcell::lines {

LineText::LineText(JsonText object) : text_(std::move(object).release()) { text_.pop_back(); }

LineText& LineText::add(std::string_view name, const JsonText& value) {
  // Room for the few short members that may follow, so that a large value is copied once.
  constexpr std::size_t spare_bytes = 256;
  const std::size_t size = text_.size() + name.size() + value.text().size();
  if (text_.capacity() < size) text_.reserve(size + spare_bytes);
  text_.append(",\"").append(name).append("\":").append(value.empty() ? std::string_view("null") : value.text());
  return *this;
}

std::string LineText::finish() && {
  // A tool's own JSON may be indented. Within JSON a raw line break can only be white space.
  for (const char line_break : {'\n', '\r'}) {
    for (std::size_t at = 0; (at = text_.find(line_break, at)) != std::string::npos;) text_[at] = ' ';
  }
  text_ += "}\n";
  return std::move(text_);
}

SessionOutput::SessionOutput(LineOutput& output, const Json& name)
    : output_(&output), name_(name.is_null() ? JsonText() : JsonText(name)) {}

void SessionOutput::write(LineText line) const {
  if (!name_.empty()) line.add("session", name_);
  output_->write(std::move(line).finish());
}

void SessionOutput::write_unless_full(LineText line) const {
  if (!output_->is_full()) {
    write(std::move(line));
  } else if (++*dropped_ == 1) {
    output_->when_written([self = *this](bool) {
      self.write(diagnostic_line("warning", concat(std::exchange(*self.dropped_, 0),
                                                   " toolcell.event and toolcell.output lines were dropped, because "
                                                   "too much output was unread (--unread-output-mib)")));
    });
  }
}

void SessionOutput::reply(const Json& request, LineText line, const std::vector<std::string>& warnings) const {
  if (!request.is_null()) line.add("reply_to", request);
  if (!warnings.empty()) line.add("warnings", Json(warnings));
  write(std::move(line));
}

Json diagnostic_line(std::string_view level, std::string_view message) {
  return {{"type", "toolcell.diagnostic"}, {"level", level}, {"message", message}};
}

}  // namespace toolcell::lines
