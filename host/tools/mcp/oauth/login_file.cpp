#include "mcp/oauth/login_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/concat.hpp"
#include "base/file.hpp"
#include "base/json_fields.hpp"
#include "files/state_folder.hpp"
#include "mcp/oauth/crypto.hpp"
#include "mcp_wire/messages.hpp"

namespace toolcell::mcp::oauth {
namespace {

namespace fs = std::filesystem;

constexpr int format_version = 1;
constexpr std::size_t max_login_bytes = 4 * mebibyte;

/// Calls `visit(name, member)` for each member of the format.
void for_each_member(auto& login, auto visit) {
  visit("issuer", login.issuer);
  visit("token_endpoint", login.token_endpoint);
  visit("resource", login.resource);
  visit("scope", login.scope);
  visit("client_id", login.client.id);
  visit("client_secret", login.client.secret);
  visit("token_endpoint_auth_method", login.client.method);
  visit("redirect_uri", login.client.redirect_uri);
  visit("access_token", login.access_token);
  visit("refresh_token", login.refresh_token);
  visit("refresh_at", login.refresh_at);
  visit("expires_at", login.expires_at);
}

/// No error quotes the text, which has tokens in it.
Login parse_login(const std::string& text, const fs::path& path) {
  const Json fields = message_or_null(text);
  const Json& version = field(fields, "version");
  if (version.is_number_integer() && version > format_version)
    throw Error(concat(path.native(), " was written by a later release of toolcell"));
  Login login;
  for_each_member(login, [&]<class Member>(const char* name, Member& member) {
    const Json& value = field(fields, name);
    if (std::is_integral_v<Member> ? !value.is_number_integer() : !value.is_string())
      throw Error(concat(path.native(), " is damaged; log in again"));
    value.get_to(member);
  });
  return login;
}

Descriptor open_private(const fs::path& path, int flags) {
  return Descriptor(check(::open(path.c_str(), flags | O_CLOEXEC, S_IRUSR | S_IWUSR), path.c_str()));
}

void make_private_folder(const fs::path& folder) {
  if (fs::is_directory(folder)) return;
  make_private_folder(folder.parent_path());
  if (::mkdir(folder.c_str(), S_IRWXU) != 0 && errno != EEXIST) throw_errno(folder);
}

}  // namespace

LoginFile::LoginFile(const std::string& server_name, const std::string& url) : server_name_(server_name) {
  if (const fs::path state = files::state_folder(); !state.empty())
    path_ = state / "logins" / ("mcp-" + sha256_base64url(concat(server_name, '\n', url)) + ".json");
}

std::optional<Login> LoginFile::read_if_changed() {
  std::string text;
  // A user who cannot even reach the folder, as in many containers, has never logged in.
  if (std::error_code unreachable; fs::exists(path_, unreachable)) text = read_file(path_, max_login_bytes);
  if (text == last_seen_) return std::nullopt;
  Login login = text.empty() ? Login() : parse_login(text, path_);
  last_seen_ = std::move(text);
  return login;
}

Descriptor LoginFile::lock(bool wait) const {
  if (path_.empty()) throw Error("there is no folder in which to keep a login; set HOME or XDG_STATE_HOME");
  make_private_folder(path_.parent_path());
  // This file is never removed, or two processes could each lock a different one.
  Descriptor file = open_private(with_extension(".lock"), O_RDWR | O_CREAT);
  if (TEMP_FAILURE_RETRY(::flock(file.get(), wait ? LOCK_EX : LOCK_EX | LOCK_NB)) != 0) {
    if (errno != EWOULDBLOCK) throw_errno(with_extension(".lock"));
    return {};
  }
  // A whole draft is from a process that was killed just before it could rename it, and has the only valid tokens.
  const fs::path draft = with_extension(".new");
  if (fs::exists(draft) && message_or_null(read_file(draft, max_login_bytes)).is_object()) fs::rename(draft, path_);
  return file;
}

void LoginFile::check_writable() const { write_draft(std::string(2 * last_seen_.size(), ' ')); }

void LoginFile::save(const Login& login) {
  Json fields = {{"version", format_version}, {"server", server_name_}};
  for_each_member(login, [&](const char* name, const auto& member) { fields[name] = member; });
  std::string text = JsonText(fields).release() + '\n';
  write_draft(text);
  fs::rename(with_extension(".new"), path_);
  last_seen_ = std::move(text);
  check(::fsync(open_private(path_.parent_path(), O_RDONLY | O_DIRECTORY).get()), path_.c_str());
}

bool LoginFile::remove() const {
  fs::remove(with_extension(".new"));
  return fs::remove(path_);
}

bool LoginFile::remove_all(const std::string& server_name) {
  const fs::path state = files::state_folder();
  if (state.empty() || !fs::exists(state / "logins")) return false;
  bool has_removed = false;
  for (const fs::directory_entry& entry : fs::directory_iterator(state / "logins")) {
    if (entry.path().extension() != ".json") continue;
    if (field(message_or_null(read_file(entry.path(), max_login_bytes)), "server") != server_name) continue;
    const LoginFile file(entry.path());
    const Descriptor held = file.lock(/*wait=*/true);
    has_removed |= file.remove();
  }
  return has_removed;
}

fs::path LoginFile::with_extension(const char* extension) const { return fs::path(path_).replace_extension(extension); }

void LoginFile::write_draft(std::string_view text) const {
  const Descriptor draft = open_private(with_extension(".new"), O_WRONLY | O_CREAT | O_TRUNC);
  write_all(draft.get(), text);
  check(::fsync(draft.get()), path_.c_str());
}

}  // namespace toolcell::mcp::oauth
