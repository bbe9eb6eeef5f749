#include "cli/report.hpp"

#include <utility>

#include <nlohmann/json.hpp>

#include "base/concat.hpp"
#include "lines/observation_json.hpp"

namespace toolcell::cli {
namespace {

std::string_view kind_name(const OutputItem& item) { return item.kind == ItemKind::image ? "image" : "audio"; }

/// A cell's own limit and the host's budget have the same cause. Only the error names the setting.
std::string_view memory_flag_for(const Observation& last) {
  return last.error.find("memory_budget_bytes") == std::string::npos ? "--memory-mib" : "--memory-budget-mib";
}

class TextReport final : public Report {
 public:
  explicit TextReport(Console& console) : console_(&console) {}

  void begin(const std::string& script) override { script_ = script; }

  void item(const OutputItem& item) override {
    if (item.kind == ItemKind::text) {
      console_->out(item.content + '\n');
    } else {
      console_->err(concat('[', kind_name(item), " of ", item.content.size(), " bytes; --json shows it]\n"));
    }
  }

  bool notification(const std::string& text) override {
    console_->err(text + '\n');
    return true;
  }

  void end(const Observation& last) override {
    if (last.status == Status::terminated) console_->err(concat(script_, ": interrupted\n"));
    if (last.status == Status::failed || last.status == Status::refused) {
      console_->err(
          concat(script_, ": ", last.error.empty() ? "the script threw a value that has no text" : last.error, '\n'));
    }
    if (last.cause == Cause::cpu) console_->err("--cpu-seconds raises this limit.\n");
    if (last.cause == Cause::memory) console_->err(concat(memory_flag_for(last), " raises this limit.\n"));
    if (!last.notes.empty()) console_->err(last.notes_text() + '\n');
  }

 private:
  Console* console_;
  std::string script_;
};

class JsonReport final : public Report {
 public:
  JsonReport(Console& console, std::size_t notification_bytes)
      : console_(&console), notification_limit_(notification_bytes) {}

  void begin(const std::string& script) override {
    opening_ = concat(R"({"script":)", JsonText(Json(script)).text(), R"(,"items":[)");
    notifications_ = Json::array();
    notification_bytes_ = 0;
  }

  void item(const OutputItem& item) override {
    console_->out((opening_.empty() ? "," : std::exchange(opening_, "")) + JsonText(lines::item_json(item)).text());
  }

  bool notification(const std::string& text) override {
    if (notification_bytes_ + text.size() > notification_limit_) return false;
    notification_bytes_ += text.size();
    notifications_.push_back(text);
    return true;
  }

  void end(const Observation& last) override {
    const bool has_error = last.status == Status::failed || last.status == Status::refused;
    const Json rest = {
        {"status", to_string(last.status)},
        {"cause", last.cause == Cause::none ? Json() : Json(to_string(last.cause))},
        {"error", has_error ? Json(last.error) : Json()},
        {"notifications", std::move(notifications_)},
        {"notes", last.notes},
        {"usage", lines::usage_json(last.usage)},
    };
    console_->out(concat(opening_, "],", JsonText(rest).text().substr(1), '\n'));
  }

 private:
  Console* console_;
  std::size_t notification_limit_;
  /// The start of the line, until it has been written.
  std::string opening_;
  Json notifications_;
  std::size_t notification_bytes_ = 0;
};

}  // namespace

std::unique_ptr<Report> text_report(Console& console) { return std::make_unique<TextReport>(console); }

std::unique_ptr<Report> json_report(Console& console, std::size_t notification_bytes) {
  return std::make_unique<JsonReport>(console, notification_bytes);
}

}  // namespace toolcell::cli
