#include "engine/source_map.hpp"

#include <algorithm>
#include <charconv>

#include "base/concat.hpp"
#include "engine/module.hpp"

namespace toolcell::engine {

source::Position SourceMap::original(source::Position compiled) const {
  const auto& [inserted_at, columns] = insertion_;
  if (compiled.line != inserted_at.line || compiled.column < inserted_at.column) return compiled;
  return {compiled.line, std::max(compiled.column, inserted_at.column + columns) - columns};
}

protocol::Location SourceMap::locate(source::Position compiled) const {
  const source::Position position = original(compiled);
  return {position.line, position.column, source::offset_of(position, source_)};
}

std::optional<protocol::Location> SourceMap::locate(const bindings::Js& js, v8::Local<v8::Message> message) const {
  if (message.IsEmpty() || !message->GetScriptResourceName()->StrictEquals(js.string(script_file_name))) return {};
  const int line = message->GetLineNumber(js.context()).FromMaybe(0);
  if (line < 1) return {};
  return locate({static_cast<std::size_t>(line), static_cast<std::size_t>(std::max(message->GetStartColumn(), 0)) + 1});
}

std::string SourceMap::corrected(std::string_view stack) const {
  const std::string frame = concat(script_file_name, ':', insertion_.position.line, ':');
  std::string text;
  for (std::size_t at = 0; insertion_.columns > 0 && (at = stack.find(frame)) != std::string_view::npos;) {
    text += stack.substr(0, at + frame.size());
    stack.remove_prefix(at + frame.size());
    std::size_t column = 0;
    const auto [end, error] = std::from_chars(stack.data(), stack.data() + stack.size(), column);
    if (error != std::errc()) continue;
    text += std::to_string(original({insertion_.position.line, column}).column);
    stack.remove_prefix(static_cast<std::size_t>(end - stack.data()));
  }
  return text.append(stack);
}

}  // namespace toolcell::engine
