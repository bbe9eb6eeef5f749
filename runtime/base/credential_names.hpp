#pragma once

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

#include "base/concat.hpp"

namespace toolcell {

/// Whether a variable of this name is likely to hold a credential.
inline bool looks_like_credential(std::string_view name) {
  // These are matched against the name with `_` on each side, so that KEYBOARD and TOKENIZERS_PARALLELISM pass.
  constexpr std::array patterns{"*KEY_*",     "*KEYS_*",  "*TOKEN_*",     "*TOKENS_*",    "*SECRET*",
                                "*PASSWORD*", "*PASSWD*", "*PASSPHRASE*", "*CREDENTIAL*", "*_PASS_*",
                                "*_PAT_*",    "*_AUTH_",  "_*_PWD_"};
  // Without these, git refuses to run while GIT_CONFIG_COUNT is set. They hold the names of settings.
  if (name.starts_with("GIT_CONFIG_KEY_")) return false;
  const std::string padded = concat('_', name, '_');
  return std::ranges::any_of(patterns,
                             [&](const char* each) { return ::fnmatch(each, padded.c_str(), FNM_CASEFOLD) == 0; });
}

}  // namespace toolcell
