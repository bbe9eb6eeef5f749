#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include <toolcell/json.hpp>

#include "schema/steps.hpp"

namespace toolcell::schema {

struct Graph;

struct Failure {
  /// Where in the value, as a script would write it: `items[2].name`. Empty for the value as a whole.
  std::string path{};
  /// What was expected and what came.
  std::string message{};

  friend bool operator==(const Failure&, const Failure&) = default;
};

/// `path: message`, for each failure, on one line.
std::string describe(std::span<const Failure> failures);

/// A generated schema can lose a pattern's flags or syntax, so only the server that wrote it can apply it rightly.
enum class Patterns { checked, skipped };

/// A compiled JSON Schema of draft 2020-12 or 7. It never changes, so copies are cheap and any thread may use it.
class Schema {
 public:
  /// Keeps no reference to `source`. Throws std::invalid_argument, naming the keyword and its path, if that is not a
  /// valid schema; null is not one.
  explicit Schema(const Json& source, Patterns patterns = Patterns::checked);

  /// What will not be checked, and why.
  const std::vector<std::string>& warnings() const;

  /// Nothing if `value` is valid, else its first few failures. The work is bounded in proportion to the size of the
  /// value, and one that would need more fails. Like drop_added_nulls, it may throw Interrupted, and has then changed
  /// nothing.
  std::vector<Failure> check(const Json& value, const KeepGoing& keep_going = {}) const;

  /// Removes each null that stands for an optional property left out, as strict_schema() makes a model write it.
  /// A null that the schema accepts, or that is given for a required property, stays.
  void drop_added_nulls(Json& arguments, const KeepGoing& keep_going = {}) const;

 private:
  std::shared_ptr<const Graph> graph_;
};

}  // namespace toolcell::schema
