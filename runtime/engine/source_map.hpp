#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <v8-message.h>

#include "bindings/js.hpp"
#include "protocol/messages.hpp"
#include "source/position.hpp"

namespace toolcell::engine {

/// Turns places in the text that V8 compiled into places in the source as it was sent. What the engine removes from a
/// source it replaces with spaces, so the two differ only after the one text that it may insert.
class SourceMap {
 public:
  explicit SourceMap(std::string source) : source_(std::move(source)) {}

  /// `columns` characters have been inserted at this position.
  void note_insertion(source::Position position, std::size_t columns) { insertion_ = {position, columns}; }

  protocol::Location locate(source::Position compiled) const;
  /// Nothing unless the message is about a place in the script.
  std::optional<protocol::Location> locate(const bindings::Js& js, v8::Local<v8::Message> message) const;

  /// A stack trace with the source's own columns.
  std::string corrected(std::string_view stack) const;

 private:
  struct Insertion {
    source::Position position{};
    std::size_t columns = 0;
  };

  source::Position original(source::Position compiled) const;

  std::string source_;
  Insertion insertion_;
};

}  // namespace toolcell::engine
