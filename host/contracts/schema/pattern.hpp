#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "schema/steps.hpp"

struct pcre2_real_code_8;

namespace toolcell::schema {

/// A regular expression, read as JavaScript would as far as PCRE2 can.
class Pattern {
 public:
  /// Throws std::invalid_argument, with PCRE2's reason.
  explicit Pattern(std::string source);

  const std::string& source() const { return source_; }

  /// Whether it matches anywhere in `text`, or nothing if finding out takes more than there is of `steps`.
  std::optional<bool> search(std::string_view text, Steps& steps) const;

 private:
  std::string source_;
  std::shared_ptr<pcre2_real_code_8> code_;
};

}  // namespace toolcell::schema
