#pragma once

#include <code_mode.pb.h>

#include <cstdint>
#include <memory>
#include <string>
#include <unordered_map>

#include <toolcell/cell.hpp>

namespace toolcell::codex {

/// The tools of an Execute request.
class Catalog {
 public:
  using Encoded = google::protobuf::RepeatedPtrField<std::string>;

  /// Throws RpcError if a definition is malformed.
  explicit Catalog(Encoded definitions);

  bool was_made_from(const Encoded& definitions) const;
  const std::shared_ptr<const ToolDirectory>& directory() const { return directory_; }
  /// The definition of a tool in the directory, less its description and signature.
  const wire::ToolDefinition& at(const std::string& name) const { return definitions_.at(name); }

 private:
  Encoded encoded_;
  std::unordered_map<std::string, wire::ToolDefinition> definitions_;
  std::shared_ptr<const ToolDirectory> directory_;
};

/// What a session remembers of the tool lists that it was sent.
class CatalogHistory {
 public:
  /// The tools that `request` lists, which are taken from it, or refers to by revision. Throws RpcError.
  std::shared_ptr<const Catalog> resolve(wire::ExecuteRequest& request);

 private:
  std::shared_ptr<const Catalog> decode(Catalog::Encoded& definitions);

  std::uint64_t revision_ = 0;
  std::shared_ptr<const Catalog> numbered_;
  /// A client without revisions sends the same list again and again.
  std::shared_ptr<const Catalog> latest_;
};

}  // namespace toolcell::codex
