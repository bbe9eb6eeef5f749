// The lines that an open LineSession takes.

#include <map>
#include <stdexcept>

#include "base/concat.hpp"
#include "base/json_fields.hpp"
#include "base/json_size.hpp"
#include "catalog/names.hpp"
#include "lines/line_session.hpp"
#include "lines/observation_json.hpp"
#include "settings/option_fields.hpp"

namespace toolcell::lines {
namespace {

bool is_about_store(std::string_view type) {
  return type == "toolcell.store.export" || type == "toolcell.store.import";
}

void require_id(const Json& request) {
  if (request.is_null()) throw std::invalid_argument("toolcell.answer needs `request`, a string or an integer");
}

const Json& required(const Json& fields, std::string_view name, Json::value_t kind, std::string_view in_words) {
  const Json& value = field(fields, name);
  if (value.type() != kind) throw std::invalid_argument(concat('`', name, "` must be ", in_words));
  return value;
}

void report_added(const SessionOutput& output, const Json& request, const std::vector<std::string>& warnings) {
  output.reply(request, Json{{"type", "toolcell.tools.added"}}, warnings);
}

}  // namespace

LineSession::RequestHandler LineSession::handler_of(std::string_view type) {
  static const std::map<std::string_view, RequestHandler> handlers = {
      {"toolcell.answer", &LineSession::answer},
      {"toolcell.model_tools", &LineSession::list_model_tools},
      {"toolcell.tools.add", &LineSession::add_tools},
      {"toolcell.tools.remove", &LineSession::remove_tools},
      {"toolcell.cells", &LineSession::list_cells},
      {"toolcell.cancel", &LineSession::cancel},
      {"toolcell.yield", &LineSession::yield},
      {"toolcell.interrupt", &LineSession::interrupt},
      {"toolcell.sandbox", &LineSession::report_sandbox},
  };
  const auto found = handlers.find(type);
  return found == handlers.end() ? nullptr : found->second;
}

bool LineSession::takes_request(std::string_view type) { return is_about_store(type) || handler_of(type) != nullptr; }

bool LineSession::is_slow_request(const InputLine& line) {
  const std::string_view type = text_field(line.fields, "type");
  const auto is_over = [&](std::size_t bytes) { return tree_bytes(line.fields, bytes) > bytes; };
  return is_about_store(type) || (type == "toolcell.answer" && is_over(large_tree_bytes)) ||
         (type == "toolcell.tools.add" && is_over(quick_declaration_bytes));
}

void LineSession::take_request(const Json& request, const Json& fields) {
  (this->*handler_of(text_field(fields, "type")))(request, fields);
}

std::function<void()> LineSession::prepare_slow_request(const Json& request, const InputLine& line) const {
  const std::string_view type = text_field(line.fields, "type");
  if (is_about_store(type)) {
    return [output = output_, request,
            reply = type == "toolcell.store.export" ? export_store() : import_store(line)]() mutable {
      output.reply(request, std::move(reply));
    };
  }
  if (type == "toolcell.tools.add") return std::bind_front(report_added, output_, request, add_declared(line.fields));
  require_id(request);
  AnswerRequest asked = read_answer_request(line.fields, model_tools_.format);
  // A function's arguments may as well be JSON text, which the session checks without building a tree.
  if (ModelCall& call = asked.call; call.kind == ToolKind::function && call.arguments.is_structured())
    call.arguments = JsonText(call.arguments).release();
  return
      [answers = answers_, request, asked = std::move(asked)]() mutable { answers->start(request, std::move(asked)); };
}

LineText LineSession::export_store() const {
  LineText reply = Json{{"type", "toolcell.store.exported"}};
  reply.add("store", session().export_store());
  return reply;
}

LineText LineSession::import_store(const InputLine& line) const {
  const JsonText inline_store = required(line.fields, "store", Json::value_t::object, "an object");
  session().import_store(line.value.empty() ? inline_store : line.value);
  return Json{{"type", "toolcell.store.imported"}};
}

void LineSession::take_item(InputLine& line) {
  if (text_field(line.fields, "type") == "toolcell.result") {
    line.fields["type"] = "function_call_output";
    line.fields.emplace("value", nullptr);
  }
  if (answers_->take_reply(line.fields, line.value)) return;
  if (!line.value.empty()) line.fields["value"] = line.value.parse();
  send_item(std::move(line.fields));
}

void LineSession::send_item(Json item) {
  std::vector<Json> items;
  items.push_back(std::move(item));
  items_->send(std::move(items));
}

Json LineSession::line_about(std::string_view type, const CallContext& call) const {
  return answers_->line_about(type, call.cell_id, call.call_id);
}

void LineSession::answer(const Json& request, const Json& fields) {
  require_id(request);
  answers_->start(request, read_answer_request(fields, model_tools_.format));
}

void LineSession::list_model_tools(const Json& request, const Json& fields) {
  ModelToolOptions options = model_tools_;
  const std::vector<std::string> warnings = settings::read_fields(model_tools_option_table(options), fields);
  output_.reply(request, Json{{"type", "toolcell.model_tools"}, {"tools", session().model_tools(options)}}, warnings);
}

void LineSession::add_tools(const Json& request, const Json& fields) {
  report_added(output_, request, add_declared(fields));
}

std::vector<std::string> LineSession::add_declared(const Json& fields) const {
  const Json& list = required(fields, "tools", Json::value_t::array, "a list of declarations");
  settings::DeclaredTools declared =
      settings::make_tools(read_tool_list(list, std::filesystem::current_path()), limits_, {});
  for (const std::vector<Json>* entries : {&declared.api_entries, &declared.other_entries}) {
    if (entries->empty()) continue;
    throw std::invalid_argument(
        concat("an entry of the type ", field(entries->front(), "type").dump(), " can only be given in toolcell.open"));
  }
  std::vector<std::string> added;
  try {
    for (Tool& tool : declared.tools) {
      // Its spelling in scripts may be another tool's.
      std::string name = catalog::unique_name(tool.spec.name_space, tool.spec.name);
      std::ranges::move(session().add(std::move(tool)), std::back_inserter(declared.warnings));
      added.push_back(std::move(name));
    }
  } catch (const std::invalid_argument&) {
    for (const std::string& name : added) session().remove(name);
    throw;
  }
  return std::move(declared.warnings);
}

void LineSession::remove_tools(const Json& request, const Json& fields) {
  std::vector<std::string> names =
      settings::read_strings(required(fields, "names", Json::value_t::array, "a list of strings"));
  std::erase_if(names, [this](const std::string& name) { return !session().remove(name); });
  output_.reply(request, Json{{"type", "toolcell.tools.removed"}, {"names", names}});
}

void LineSession::list_cells(const Json& request, const Json& /*fields*/) {
  session().async_cells([output = output_, request](const std::vector<CellInfo>& cells) {
    Json listed = Json::array();
    for (const CellInfo& cell : cells) listed.push_back(cell_json(cell));
    output.reply(request, Json{{"type", "toolcell.cells"}, {"cells", std::move(listed)}});
  });
}

void LineSession::report_sandbox(const Json& request, const Json& /*fields*/) {
  output_.reply(request, Json{{"type", "toolcell.sandbox"}, {"status", *sandbox_status_}});
}

void LineSession::cancel(const Json& request, const Json& fields) {
  if (const Json& target = field(fields, "target"); !target.is_null()) {
    answers_->cancel(target, field(fields, "terminate") == true);
  } else {
    required(fields, "call_id", Json::value_t::string, "a string, unless there is a `target`");
    send_item(fields);
  }
  acknowledge(request);
}

void LineSession::yield(const Json& request, const Json& fields) {
  session().yield_now(required(fields, "cell_id", Json::value_t::string, "a string"));
  acknowledge(request);
}

void LineSession::interrupt(const Json& request, const Json& /*fields*/) {
  items_->interrupt();
  acknowledge(request);
}

void LineSession::acknowledge(const Json& request) const {
  if (!request.is_null()) output_.reply(request, Json{{"type", "toolcell.done"}});
}

}  // namespace toolcell::lines
