#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "base/descriptor.hpp"
#include "mcp/oauth/protocol.hpp"

namespace toolcell::mcp::oauth {

/// The stored login of one server, which all the user's processes share. The file is replaced in one step, so it can be
/// read at any time. Every member throws std::system_error, or Error for a file that cannot be understood.
class LoginFile {
 public:
  /// A login belongs to a name and a URL together, so that no change to a configuration sends its tokens elsewhere.
  LoginFile(const std::string& server_name, const std::string& url);

  /// Gives nothing if the file is as this object last saw or saved it. A missing file is an empty login.
  std::optional<Login> read_if_changed();

  /// Whoever refreshes, saves or removes the login must hold this lock. It ends when the descriptor is closed or its
  /// process dies. Without `wait`, the descriptor is empty if another holds the lock. Taking the lock finishes a
  /// save that was cut off.
  Descriptor lock(bool wait) const;
  /// Throws unless there is room for a save. A refresh token that has been spent cannot be used again.
  void check_writable() const;
  void save(const Login& login);
  /// Returns whether there was a login.
  bool remove() const;
  /// Locks and removes the logins of that name, whatever their URLs. Returns whether there was one.
  static bool remove_all(const std::string& server_name);

 private:
  explicit LoginFile(std::filesystem::path path) : path_(std::move(path)) {}

  std::filesystem::path with_extension(const char* extension) const;
  void write_draft(std::string_view text) const;

  std::string server_name_;
  std::filesystem::path path_;
  std::string last_seen_;
};

}  // namespace toolcell::mcp::oauth
