#pragma once

#include <string>
#include <vector>

#include <toolcell/json.hpp>

namespace toolcell {
struct McpServer;
}

namespace toolcell::mcp {

/// What a server has been trusted with, and must not pass on by repeating it.
class Secrets {
 public:
  explicit Secrets(const McpServer& server);

  /// Blanks the credentials in every string and key of `value`.
  void blank(Json& value) const;
  /// The same, but for the names of tools and their parameters, which calls must spell as the server does.
  void blank_in_declarations(Json& value) const;
  /// Blanks the values of all other headers too. In a result those may be honest data, such as the name of a region.
  std::string blank_in_error(std::string text) const;

 private:
  // Each is longest first, since one secret may be part of another.
  std::vector<std::string> credentials_;
  std::vector<std::string> all_;
};

}  // namespace toolcell::mcp
