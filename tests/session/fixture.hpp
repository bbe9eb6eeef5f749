#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include <toolcell/host.hpp>

#include "support/eventually.hpp"

namespace toolcell::testing {

/// A host whose events are recorded. Each test ends by checking that every start had exactly one end.
class HostTest : public ::testing::Test {
 protected:
  HostTest() {
    host.subscribe([this](const Event& event) {
      const std::scoped_lock lock(mutex_);
      events_.push_back(event);
    });
  }

  void TearDown() override {
    std::map<std::string, std::vector<std::size_t>> stories;
    for (const Event& event : events_) {
      const std::string subject = event.call_id.empty() ? event.session_id + event.cell_id : event.call_id;
      if (event.body.index() < Event::Body(PlanUpdated()).index()) stories[subject].push_back(event.body.index());
    }
    const std::vector<std::vector<std::size_t>> whole = {{0, 1}, {2, 3}, {2, 4, 5, 3}};
    for (const auto& [subject, story] : stories) EXPECT_THAT(whole, ::testing::Contains(story)) << subject;
  }

  static Observation run(Session& session, std::string source) {
    return session.exec(std::move(source), {.yield_time = forever});
  }
  static Observation finish(Session& session) { return session.wait("1", {.yield_time = forever}); }

  Observation run(std::string source, SessionOptions options = {}) {
    Session session = host.open_session(std::move(options));
    return run(session, std::move(source));
  }

  /// "<code>: <message>" of the error that `expression` rejects with.
  std::string rejection(const std::string& expression, SessionOptions options = {}) {
    return run("await " + expression + ".then(() => text('resolved'), (e) => text(`${e.code}: ${e}`))",
               std::move(options))
        .text();
  }

  template <class Body>
  std::vector<Event> events_of() {
    const std::scoped_lock lock(mutex_);
    std::vector<Event> found;
    for (const Event& event : events_) {
      if (std::holds_alternative<Body>(event.body)) found.push_back(event);
    }
    return found;
  }

  /// Waits for that many events of one kind, and gives the last.
  template <class Body>
  Event awaited(std::size_t count = 1) {
    wait_until([&] { return events_of<Body>().size() >= count; });
    return events_of<Body>().at(count - 1);
  }

 private:
  std::mutex mutex_;
  std::vector<Event> events_;

 protected:
  /// Last, so that its threads have stopped before the rest goes.
  Host host;
};

inline Json echo(const Json& arguments) { return arguments; }

}  // namespace toolcell::testing
