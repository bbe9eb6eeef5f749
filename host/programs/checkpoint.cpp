#include "programs/checkpoint.hpp"

#include <algorithm>
#include <limits>
#include <map>

#include <boost/hash2/sha2.hpp>

#include "base/concat.hpp"
#include "base/json_fields.hpp"

namespace toolcell::programs {
namespace {

constexpr int format_version = 1;
constexpr std::size_t full_bytes = std::size_t{1} << 20;
constexpr std::size_t full_entries = 10'000;

ProgramError bad_checkpoint(const std::string& what) { return {program_error::bad_checkpoint, what}; }

std::string checksum_of(const Json& item) {
  // This kind of JSON sorts its keys, which stores such as jsonb reorder.
  nlohmann::json covered;
  for (const char* name : {"version", "call_id", "sequence", "previous", "entries"})
    covered.emplace_back(field(item, name));
  return digest(covered.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
}

/// Anyone can work out a checksum, so a checkpoint that matches its own may still hold anything.
template <class Number>
Number number_of(const Json& value, Number most = std::numeric_limits<Number>::max()) {
  if (!value.is_number_integer() || value.get<std::uint64_t>() > static_cast<std::uint64_t>(most))
    throw bad_checkpoint("a checkpoint has a number that is out of range");
  return value.get<Number>();
}

ClockReading time_of(const Json& entry) {
  return ClockReading(std::chrono::milliseconds(number_of(entry.at("time"), latest_time.time_since_epoch().count())));
}

Opening read_opening(const Json& entry) {
  Opening opening{entry.at("code"),   {},
                  time_of(entry),     entry.at("time_zone"),
                  entry.at("locale"), entry.at("lenient"),
                  entry.at("tools"),  entry.value("exact_integers", false)};
  for (std::size_t word = 0; word < opening.seed.size(); ++word)
    opening.seed.at(word) = number_of<std::uint32_t>(entry.at("seed").at(word));
  return opening;
}

void advance(History& history, std::uint64_t number, Stage stage) {
  if (number == 0 || number > history.calls.size() || history.calls[number - 1].stage == Stage::ended) {
    throw bad_checkpoint(concat("a checkpoint refers to call ", number, ", which was not open"));
  }
  history.calls[number - 1].stage = std::max(history.calls[number - 1].stage, stage);
}

ToolResult read_result(const Json& entry) {
  if (entry.contains("code")) {
    return ToolError(entry.at("message"), entry.at("code")).with_details(JsonText::adopt(entry.value("details", "")));
  }
  ToolResult result = JsonText::adopt(entry.at("json"));
  result.mcp = entry.contains("mcp");
  return result;
}

void read_entry(History& history, const Json& entry) {
  const std::string_view kind = text_field(entry, "is");
  if (kind == "opening") {
    history.opening = read_opening(entry);
    return;
  }
  const auto number = number_of<std::uint64_t>(entry.at("n"));
  if (kind == "call" && number == history.calls.size() + 1) {
    history.calls.push_back({entry.at("tool"), entry.at("arguments")});
  } else if (kind == "approved" || kind == "started") {
    advance(history, number, kind == "approved" ? Stage::approved : Stage::started);
  } else if (kind == "resolved" || kind == "rejected") {
    advance(history, number, Stage::ended);
    history.deliveries.push_back({time_of(entry), number, read_result(entry)});
  } else if (kind == "timer") {
    history.deliveries.push_back({time_of(entry), number});
  } else {
    throw bad_checkpoint("a checkpoint has an entry that is unknown or out of place");
  }
}

}  // namespace

std::string digest(std::string_view bytes) {
  boost::hash2::sha2_256 hash;
  hash.update(bytes.data(), bytes.size());
  return to_string(hash.result()).substr(0, 32);
}

void verify_checkpoint(const Json& checkpoint) {
  const Json& version = field(checkpoint, "version");
  if (version.is_number() && version > format_version) {
    throw ProgramError(
        program_error::newer_checkpoint,
        concat("a checkpoint has version ", version.dump(), ", and this toolcell reads only version ", format_version));
  }
  if (version != format_version || text_field(checkpoint, "checksum") != checksum_of(checkpoint)) {
    throw bad_checkpoint("a checkpoint is damaged: it does not match its checksum");
  }
}

History Journal::resume(const std::vector<Json>& checkpoints) try {
  std::map<std::uint64_t, const Json*> in_order;
  for (const Json& item : checkpoints) {
    const auto [sequence, first] = *in_order.emplace(number_of<std::uint64_t>(item.at("sequence")), &item).first;
    if (first->at("checksum") != item.at("checksum")) {
      throw bad_checkpoint(
          concat("two checkpoints have the sequence number ", sequence, ", so the program ran in two places"));
    }
  }
  History history;
  for (const auto& [sequence, item] : in_order) {
    if (sequence != sequence_) throw bad_checkpoint(concat("checkpoint ", sequence_, " is missing"));
    if (text_field(*item, "previous") != previous_) {
      throw bad_checkpoint(concat("checkpoint ", sequence, " is from another run than the one before it"));
    }
    for (const Json& entry : item->at("entries")) read_entry(history, entry);
    previous_ = item->at("checksum");
    ++sequence_;
  }
  return history;
} catch (const Json::exception& error) {
  throw bad_checkpoint(concat("a checkpoint is malformed: ", error.what()));
}

void Journal::record(const Opening& opening) {
  entries_.push_back({{"is", "opening"},
                      {"code", opening.code_digest},
                      {"seed", opening.seed},
                      {"time", opening.time.time_since_epoch().count()},
                      {"time_zone", opening.time_zone},
                      {"locale", opening.locale},
                      {"lenient", opening.lenient},
                      {"tools", opening.tools},
                      {"exact_integers", opening.exact_integers}});
}

void Journal::record(std::uint64_t number, const RecordedCall& call) {
  entries_.push_back({{"is", "call"}, {"n", number}, {"tool", call.tool}, {"arguments", call.arguments_digest}});
}

void Journal::record(std::uint64_t number, Stage stage) {
  entries_.push_back({{"is", stage == Stage::approved ? "approved" : "started"}, {"n", number}});
}

void Journal::record(const Delivery& delivery) {
  Json entry = {{"is", "timer"}, {"n", delivery.number}, {"time", delivery.time.time_since_epoch().count()}};
  if (const std::optional<ToolResult>& result = delivery.result; result && result->error) {
    entry["is"] = "rejected";
    entry["code"] = result->error->code();
    entry["message"] = result->error->what();
    if (!result->error->details().empty()) entry["details"] = result->error->details().text();
    result_bytes_ += text_field(entry, "message").size() + result->error->details().text().size();
  } else if (result) {
    // As text, since a store that parsed the value might reorder its keys or round its numbers.
    entry["is"] = "resolved";
    entry["json"] = result->value.text();
    if (result->mcp) entry["mcp"] = true;
    result_bytes_ += result->value.text().size();
  }
  entries_.push_back(std::move(entry));
}

bool Journal::is_full() const { return result_bytes_ >= full_bytes || entries_.size() >= full_entries; }

std::optional<Json> Journal::checkpoint() {
  if (entries_.empty()) return std::nullopt;
  Json item = {{"type", "toolcell_checkpoint"}, {"version", format_version}, {"call_id", call_id_},
               {"sequence", sequence_++},       {"previous", previous_},     {"checksum", nullptr}};
  item["entries"] = std::exchange(entries_, Json::array());
  item["checksum"] = previous_ = checksum_of(item);
  result_bytes_ = 0;
  return item;
}

}  // namespace toolcell::programs
