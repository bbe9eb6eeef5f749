#include "session/contract.hpp"

#include <stdexcept>

#include "base/concat.hpp"
#include "catalog/definitions.hpp"
#include "catalog/names.hpp"

namespace toolcell::dispatch {
namespace {

schema::Patterns patterns_of(const ToolSpec& spec) {
  return catalog::is_remote(spec) ? schema::Patterns::skipped : schema::Patterns::checked;
}

}  // namespace

Contract::Contract(const ToolSpec& spec, std::string name, Checks checks)
    : spec_(&spec),
      name_(std::move(name)),
      freeform_(spec.kind == ToolKind::freeform),
      mcp_(spec.returns_mcp_result),
      always_(checks == Checks::schemas_always) {
  if (checks != Checks::none) kind_ = spec.kind;
  if (checks == Checks::kind_only && spec.parameters.contains("properties")) {
    for (const auto& parameter : spec.parameters["properties"].items())
      unchecked_parameters_.push_back(parameter.key());
  }
  if (checks != Checks::schemas && !always_) return;
  if (spec.kind == ToolKind::function) compile(arguments_, spec.parameters, "parameters");
  compile(result_, spec.output_schema, "output_schema");
}

void Contract::compile(Part& part, const Json& source, std::string_view field) {
  if (source.is_null()) return;
  const std::string place = concat("tool `", name_, "`, ", field, ": ");
  try {
    // Each of an API's thousand tools can reach most of its definitions, and few of them are ever called.
    if (!spec_->definitions) {
      const schema::Schema& compiled = part.schema.emplace(source, patterns_of(*spec_));
      for (const std::string& warning : compiled.warnings()) warnings_.push_back(place + warning);
    }
    part.source = &source;
  } catch (const std::invalid_argument& error) {
    // The harness cannot correct a server's schema, and the server checks its own arguments.
    if (!catalog::is_remote(*spec_)) throw std::invalid_argument(place + error.what());
    warnings_.push_back(concat(place, error.what(), "; it will not be checked"));
  }
}

const schema::Schema* Contract::schema_of(const Part& part) const {
  if (part.source != nullptr && spec_->definitions) {
    std::call_once(part.compiled, [&] {
      try {
        part.schema.emplace(catalog::self_contained(*part.source, *spec_), patterns_of(*spec_));
      } catch (const std::invalid_argument&) {
        // Nothing is checked here, as ToolSpec::definitions says, and the server still checks the call.
        part.schema.reset();
      }
    });
  }
  return part.schema ? &*part.schema : nullptr;
}

void Contract::check_kind(JsonText& arguments, bool direct) const {
  if (kind_ == ToolKind::function && arguments.empty()) arguments = JsonText::adopt("{}");
  const std::string& text = arguments.text();
  const char first = text[std::min(text.find_first_not_of(" \t\r\n"), text.size())];
  if (kind_ == ToolKind::function && first != '{') {
    throw ToolError(concat("tool `", name_, "` expects a JSON object for arguments"), call_error::invalid_arguments);
  }
  const bool may_be_wrapped = direct && first == '{';
  if (kind_ == ToolKind::freeform && first != '"' && !may_be_wrapped) {
    throw ToolError(concat("tool `", name_, "` expects a string input"), call_error::invalid_arguments);
  }
}

void Contract::undo_declared_form(Json& arguments) const {
  if (!arguments.is_object()) return;
  for (const std::string& name : unchecked_parameters_) {
    if (arguments.contains(name) && arguments[name].is_null()) arguments.erase(name);
  }
  if (!freeform_) return;
  if (const auto input = arguments.find("input"); input != arguments.end() && input->is_string()) {
    arguments = Json(std::move(*input));
  } else if (kind_) {
    throw ToolError(concat("tool `", name_, "` expects a string input"), call_error::invalid_arguments);
  }
}

void Contract::check_arguments(Json& arguments, bool direct, const schema::KeepGoing& keep_going) const {
  const schema::Schema* expected = schema_of(arguments_);
  if (expected == nullptr) return;
  if (direct) expected->drop_added_nulls(arguments, keep_going);
  if (const auto failures = expected->check(arguments, keep_going); !failures.empty()) {
    throw ToolError(concat("invalid arguments for tool `", name_, "`: ", schema::describe(failures)),
                    call_error::invalid_arguments);
  }
}

std::optional<std::string> Contract::result_mismatch(const Json& result, const schema::KeepGoing& keep_going) const {
  const schema::Schema* expected = schema_of(result_);
  if (expected == nullptr) return std::nullopt;
  const Json* described = &result;
  if (mcp_) {
    const auto structured = result.find("structuredContent");
    if (structured == result.end() || result.value("isError", Json()) == true) return std::nullopt;
    described = &*structured;
  }
  const auto failures = expected->check(*described, keep_going);
  if (failures.empty()) return std::nullopt;
  return concat("tool `", name_, "` ran, but its result does not fit its output_schema: ", schema::describe(failures));
}

}  // namespace toolcell::dispatch
