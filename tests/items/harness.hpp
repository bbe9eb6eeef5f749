#pragma once

#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include <toolcell/items.hpp>

namespace toolcell::testing {

using Items = std::vector<Json>;

inline constexpr Callers anyone{.program = true};

Json program_item(const std::string& code, const std::string& call_id = "call_p");
Json exec_item(const std::string& source, const std::string& call_id = "call_e");
Json function_call(const std::string& name, const Json& arguments, const std::string& call_id = "call_f");
/// The output for a call that was handed out.
Json output_for(const Json& call, const Json& output);

Items of_type(const Items& items, std::string_view type);
/// Throws unless there is just one.
Json only(const Items& items, std::string_view type);
Items operator+(Items first, const Items& second);
/// An output's text, without the header that an `exec` has.
std::string printed(const Json& output_item);

/// A host whose tools any caller may use. `note` runs here, is remembered, and gives back its arguments, as does
/// `guarded`, which needs approval; `ask` is the client's.
class Harness {
 public:
  Harness();

  ItemSession open(SessionOptions session = {.approvals = Approvals::ask}, ItemOptions options = {}) const {
    return {host, std::move(session), std::move(options)};
  }
  Items notes() const;

  Host host;

 private:
  struct Notes {
    std::mutex mutex;
    Items made;
  };

  std::shared_ptr<Notes> notes_ = std::make_shared<Notes>();
};

}  // namespace toolcell::testing
