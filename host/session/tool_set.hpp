#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <toolcell/cell.hpp>
#include <toolcell/policy.hpp>
#include <toolcell/tool.hpp>

#include "catalog/names.hpp"
#include "session/contract.hpp"

namespace toolcell::catalog {
struct SearchIndex;
}

namespace toolcell::dispatch {

class RegisteredTool;
using ToolPointer = std::shared_ptr<const RegisteredTool>;

/// Which parts of the policy do not apply to a call that can do no harm.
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
  /// A rule names a tool as scripts spell it, which is wrong for a tool that was renamed or whose name is not ASCII.
  /// For such a tool, this gives `policy` with only the rules that are meant for it, and those by its key.
  std::optional<Policy> own_policy(const Policy& policy) const;

  Tool tool;
  /// The name as scripts spell it.
  std::string key;
  /// Unlike the key, this stays the same whatever other tools there are.
  std::string unique_name;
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

/// Some tools, in order. Once shared it does not change, and any thread may use it.
class ToolSet {
 public:
  /// Throws std::invalid_argument if the tool's key is taken, here or in `outer`, and neither tool can be renamed.
  void add(ToolPointer tool, const ToolSet& outer);
  void remove(const ToolPointer& tool);

  /// These return null if there is no such tool.
  ToolPointer by_key(const std::string& key) const;
  /// By a name that it was declared or given to a provider under, where that is not its key.
  ToolPointer by_other_name(const std::string& name) const;

  /// Whether `tool`, which is not of this set, has the key or the declared name of one that is.
  bool clashes_with(const RegisteredTool& tool) const { return by_key(tool.key) || by_key(tool.unique_name); }

  const std::vector<ToolPointer>& in_order() const { return in_order_; }
  bool has_deferred() const { return deferred_ > 0; }
  /// It is built when it is first needed, and serves every session that has this set.
  const catalog::SearchIndex& index() const;

 private:
  struct LazyIndex {
    std::once_flag built;
    std::shared_ptr<const catalog::SearchIndex> index;
  };

  ToolPointer by_unique_name(const std::string* name) const;

  std::vector<ToolPointer> in_order_;
  catalog::NameTable names_;
  /// By unique name.
  std::unordered_map<std::string, std::size_t> positions_;
  std::size_t deferred_ = 0;
  std::shared_ptr<LazyIndex> index_ = std::make_shared<LazyIndex>();
};

/// A set of tools that can change while cells go on with the set that they started with. Any thread may use it.
class ToolRegistry {
 public:
  /// As ToolSet::add.
  void add(ToolPointer tool, const ToolSet& outer = {});
  bool remove(const std::string& name);
  std::shared_ptr<const ToolSet> snapshot() const;

 private:
  ToolSet& writable();

  mutable std::mutex mutex_;
  std::shared_ptr<ToolSet> tools_ = std::make_shared<ToolSet>();
};

using ToolSets = std::vector<std::shared_ptr<const ToolSet>>;

/// A session's tools at one moment. Making one costs the same however many they are. If the host has since been given
/// a tool with the key of one of the session's, the session's wins.
class ToolView final : public ToolDirectory {
 public:
  /// `shared` has the sets of SessionOptions::shared_tools.
  ToolView(std::shared_ptr<const ToolSet> host, const ToolSets& shared, std::shared_ptr<const ToolSet> session);

  /// The tool that scripts know by `key`, or null.
  ToolPointer tool(const std::string& key) const;
  /// The tool that has this name as declared, as given to a provider, or as scripts spell it. Null if there is none.
  ToolPointer named(const std::string& name, const std::string& name_space = "") const;
  /// From the host's to the session's own.
  const ToolSets& sets() const { return sets_; }
  /// Whether a later set than the one at `position`, which has `tool`, has a tool with the same key.
  bool is_hidden(const RegisteredTool& tool, std::size_t position) const;
  std::vector<ToolPointer> all() const;
  std::vector<ToolSpec> specs() const;
  bool has_deferred() const;
  bool same_tools_as(const ToolView& other) const { return sets_ == other.sets_; }

  // What scripts see.
  const std::string* find(const std::string& key) const override;
  std::vector<std::string> keys() const override;
  std::vector<ToolInfo> describe() const override;

 private:
  ToolSets sets_;
};

}  // namespace toolcell::dispatch
