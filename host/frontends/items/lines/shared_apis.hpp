#pragma once

// The `openapi` entries of `toolcell.open`. A large document takes a while to read and tens of megabytes to hold, so
// sessions share its tools even if each has its own credentials.

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include <toolcell/session.hpp>

namespace toolcell::lines {

struct SharedApi;

/// One session's use of an API.
class SessionApi {
 public:
  SessionApi(std::shared_ptr<SharedApi> api, std::map<std::string, std::string> headers);
  SessionApi(const SessionApi&) = delete;
  SessionApi& operator=(const SessionApi&) = delete;
  /// The session's later calls fail.
  ~SessionApi();

  const SharedTools& tools() const;
  /// Makes that session's calls carry the headers.
  void attach(const std::string& session_id);

 private:
  std::shared_ptr<SharedApi> api_;
  std::map<std::string, std::string> headers_;
  std::string session_id_;
};

/// The APIs that sessions have now, and the latest few that they have had. May be used from any thread.
class SharedApis {
 public:
  /// Reads the document unless it has been read, as it is now, for an entry that differs at most in the values of its
  /// headers. Gives null for an entry that is left out. Throws std::invalid_argument.
  std::shared_ptr<SessionApi> use(const Json& entry, std::vector<std::string>& warnings);

 private:
  std::shared_ptr<SharedApi> find_or_add(std::string identity);
  /// Takes out those beyond the latest few, for the caller to free outside the lock.
  std::vector<std::shared_ptr<SharedApi>> take_idle();

  std::mutex mutex_;
  /// The most recently used comes first.
  std::vector<std::shared_ptr<SharedApi>> apis_;
};

}  // namespace toolcell::lines
