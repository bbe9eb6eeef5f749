#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace toolcell::cells {

/// The type of a JSON value, as TypeScript would write it. It is read from a sample, so its cost is bounded however
/// large the value is: the first elements of each array, and the start of the text. The text may be cut or malformed.
class JsonShape {
 public:
  explicit JsonShape(std::string_view json);

  /// Shows fewer levels until the type fits.
  std::string to_typescript(std::size_t max_bytes) const;

  /// The text of the first string in the value that itself holds a JSON object or array, or an empty one.
  const std::string& embedded_json() const { return embedded_json_; }
  /// The way to that string, such as `.content[0].text`. Empty if it is the value itself.
  const std::string& embedded_path() const { return embedded_path_; }

 private:
  /// The union of all the values that were seen in one place.
  struct Type {
    /// The key as JSON, if this is a member.
    std::string key{};
    std::size_t values = 0;
    std::vector<std::string_view> primitives{};
    std::size_t objects = 0;
    std::vector<Type> members{};
    bool has_more_members = false;
    bool array = false;
    /// One, unless every array was empty.
    std::vector<Type> element{};
  };
  class Reader;

  static std::string print(const Type& type, int levels);
  static std::string print_object(const Type& type, int levels);

  Type root_;
  std::string embedded_json_;
  std::string embedded_path_;
};

}  // namespace toolcell::cells
