#pragma once

#include <cstdio>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include <toolcell/mcp.hpp>

#include "support/eventually.hpp"
#include "support/scratch_folder.hpp"

namespace toolcell::testing {

/// The arguments of fake_server.mjs.
struct FakeKind {
  std::string era = "legacy";
  std::string transport = "stdio";
  std::string quirk{};
};

/// fake_server.mjs: running, if it serves HTTP, or else ready for a client to start.
class FakeServer {
 public:
  explicit FakeServer(const FakeKind& kind = {}, const std::string& name = "fake");

  /// How many of the messages that it has had contain `text`.
  std::size_t heard(std::string_view text) const;
  void wait_to_hear(std::string_view text) const {
    wait_until([&] { return heard(text) > 0; });
  }

  McpProgram& program() { return std::get<McpProgram>(config.transport); }
  McpEndpoint& endpoint() { return std::get<McpEndpoint>(config.transport); }

  ScratchFolder folder;
  McpServer config;

 private:
  std::unique_ptr<FILE, int (*)(FILE*)> input_{nullptr, ::pclose};
};

/// A list that the client's thread adds to.
template <class Value>
class Inbox {
 public:
  void add(Value value) {
    const std::scoped_lock lock(mutex_);
    values_.push_back(std::move(value));
  }

  /// Waits until it is there.
  Value at(std::size_t position) const {
    wait_until([&] {
      const std::scoped_lock lock(mutex_);
      return position < values_.size();
    });
    const std::scoped_lock lock(mutex_);
    return values_[position];
  }

 private:
  mutable std::mutex mutex_;
  std::vector<Value> values_;
};

class McpTest : public ::testing::Test {
 protected:
  /// Connects one server that must have no error.
  McpListing connect(const McpServer& server);
  /// What a script prints, or else its error.
  std::string run(const std::string& source);
  /// The first text of the result of `tools.<call>`, or else `<code>: <message>`.
  std::string outcome(const std::string& call);
  /// Starts that call in a cell, and returns the cell's id.
  std::string begin(const std::string& call);
  std::string outcome_of(const std::string& cell_id);

  struct Question {
    McpElicitation asked;
    std::function<void(McpAnswer)> reply;
  };

  Inbox<Question> questions;
  Inbox<McpProgress> progress;
  Inbox<McpListing> listings;
  Host host{{.spares = 0}};
  Session session = host.open_session();
  std::unique_ptr<McpClient> client = std::make_unique<McpClient>(
      host, McpOptions{.on_elicitation = [this](McpElicitation asked,
                                                auto reply) { questions.add({std::move(asked), std::move(reply)}); },
                       .on_progress = [this](const McpProgress& step) { progress.add(step); },
                       .on_listing = [this](const McpListing& listing) { listings.add(listing); }});
};

std::vector<std::string> names_in(const McpListing& listing);

}  // namespace toolcell::testing
