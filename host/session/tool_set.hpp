#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <toolcell/cell.hpp>
#include <toolcell/tool.hpp>

#include "session/contract.hpp"

namespace toolcell::dispatch {

class RegisteredTool;
using ToolPointer = std::shared_ptr<const RegisteredTool>;

/// How much of the policy a call that can do no harm is spared.
enum class Exemption { none, from_default, from_policy };

/// Whether a tool with this key would be mistaken for `exec` or `wait` if it were declared to the model.
inline bool is_cell_tool(std::string_view key) { return key == "exec" || key == "wait"; }

class RegisteredTool {
 public:
  /// Throws std::invalid_argument for a tool without a name or handler, or with a schema that is not valid.
  explicit RegisteredTool(Tool definition, Contract::Checks checks = Contract::Checks::schemas);

  /// For ALL_TOOLS: the tool's own description, and its declaration. It is written when it is first needed.
  const std::string& description() const;
  /// Whether its calls are for SessionOptions::on_client_call.
  bool goes_to_session_client() const;

  Tool tool;
  /// The name as scripts spell it.
  std::string key;
  Contract contract;
  /// Optional: another tool that should take the call with these arguments, or null. May run on any thread.
  std::function<ToolPointer(const Json& arguments)> redirect{};
  /// Optional. May run on any thread.
  std::function<Exemption(const Json& arguments, const Intent& intent)> exemption{};
  /// Its calls wait for a person.
  bool asks_person = false;
  /// Finding its Intent reads the disk, so that is done on another thread.
  bool intent_blocks = false;

 private:
  mutable std::once_flag described_;
  mutable std::string description_;
};

/// Some tools, in order. Once shared it does not change.
struct ToolSet {
  std::vector<ToolPointer> in_order{};
  std::unordered_map<std::string, ToolPointer> by_key{};
  std::size_t deferred = 0;
};

/// A set of tools that can change while cells go on with the set that they started with. Any thread may use it.
class ToolRegistry {
 public:
  /// Throws std::invalid_argument if the tool's key is taken, here or in `others`.
  void add(ToolPointer tool, const ToolSet& others = {});
  bool remove(const std::string& name);
  std::shared_ptr<const ToolSet> snapshot() const;

 private:
  ToolSet& writable();

  mutable std::mutex mutex_;
  std::shared_ptr<ToolSet> tools_ = std::make_shared<ToolSet>();
};

/// A session's tools at one moment. Making one costs the same however many they are. If the host has since been given
/// a tool with the key of one of the session's own, the session's wins.
class ToolView final : public ToolDirectory {
 public:
  ToolView(std::shared_ptr<const ToolSet> host, std::shared_ptr<const ToolSet> session)
      : host_(std::move(host)), session_(std::move(session)) {}

  /// Null if there is none.
  ToolPointer tool(const std::string& key) const;
  std::vector<ToolPointer> all() const;
  std::vector<ToolSpec> specs() const;
  bool has_deferred() const { return host_->deferred + session_->deferred > 0; }
  bool same_tools_as(const ToolView& other) const { return host_ == other.host_ && session_ == other.session_; }

  // What scripts see.
  const std::string* find(const std::string& key) const override;
  std::vector<std::string> keys() const override;
  std::vector<ToolInfo> describe() const override;

 private:
  std::shared_ptr<const ToolSet> host_;
  std::shared_ptr<const ToolSet> session_;
};

}  // namespace toolcell::dispatch
