#pragma once

// toolcell::containers: the hosted shell of the Responses API, on this machine, and its skills.
// docs/containers.md says more.

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <toolcell/tool.hpp>

namespace toolcell {
namespace containers {
class Registry;
}

struct SessionOptions;

/// A folder of instructions and scripts that a model reads through its shell.
struct Skill {
  std::string name{};
  std::string description{};
  /// Its SKILL.md: absolute, and with no link among the folders. The skill is everything in that file's folder.
  std::filesystem::path path{};

  friend bool operator==(const Skill&, const Skill&) = default;
};

/// Reads the front matter of a folder's SKILL.md, whose name may be in any case. Throws std::invalid_argument, naming
/// the file and the cause.
Skill load_skill(const std::filesystem::path& folder);

struct SkillFolders {
  /// What a `skill_reference` is looked up in: `<library>/<skill_id>/`, or `<library>/<skill_id>/<version>/`. If empty,
  /// references are refused.
  std::filesystem::path library{};
  /// Where the relative `path` of a local skill starts.
  std::filesystem::path base = ".";
};

/// Reads the `skills` of a Responses `shell` environment: null, or an array of `{name, description, path}` and
/// `{type: "skill_reference", skill_id, version}`. Throws std::invalid_argument, naming the entry and the cause.
std::vector<Skill> read_skills(const Json& skills, const SkillFolders& folders = {});

/// The text that gives a model each name, description and path, for a user message. Empty if there are no skills.
std::string describe_skills(std::span<const Skill> skills);

/// Lets the commands of a session that is yet to be opened read the skills wherever they are, and keeps its commands
/// and patches from changing them. Under Landlock, commands can still change one that is in the workspace, /tmp or a
/// writable root; without a sandbox they can change any.
void add_skills(SessionOptions& options, std::span<const Skill> skills);

/// The codes of the ToolErrors that Containers and its tools throw.
namespace container_error {
/// It cannot be made here, as without bubblewrap, or there are too many.
inline constexpr const char* refused = "container_refused";
/// It has been deleted, or never existed.
inline constexpr const char* not_found = "container_not_found";
inline constexpr const char* expired = "container_expired";
/// A file cannot be put, listed or fetched.
inline constexpr const char* file = "container_file";
}  // namespace container_error

/// The settings that all containers share.
struct ContainerSettings {
  /// The folder with toolcell-spawn, as in RuntimeOptions.
  std::filesystem::path helper_dir{};
  /// The `bwrap` program, as in SandboxOptions.
  std::filesystem::path bubblewrap{};
  /// Folders that commands can read beside the system's, under their real paths, such as a toolchain.
  std::vector<std::filesystem::path> readable_roots{};
  /// Set for every command, over the defaults. None is taken from the harness.
  std::map<std::string, std::string> variables{};
  /// A container expires at this age, however busy it is.
  std::chrono::milliseconds longest_life = std::chrono::hours(1);
  std::size_t max_containers = 64;
  /// The clock that containers' ages are measured by. It is called on a thread of the library's.
  std::function<std::chrono::system_clock::time_point()> clock = std::chrono::system_clock::now;
};

struct ContainerOptions {
  std::string name{};
  /// It expires when it has had no call or file operation for this long. A running service does not count.
  std::chrono::milliseconds expires_after = std::chrono::minutes(20);
  /// Each can be read at `/mnt/skills/<name>`.
  std::vector<Skill> skills{};
  /// The most that each of /mnt/data, /tmp, /dev/shm and the home folder can hold. They are kept in memory.
  std::size_t folder_bytes = std::size_t{1} << 30U;
  /// The harness's workspace, if any. It is hidden even below /usr, and no `bwrap` in it is run.
  std::filesystem::path workspace{};
};

/// Reads a request to create a container: `name`, `expires_after: {anchor: "last_active_at", minutes}`, `skills` and
/// `memory_limit`. Throws std::invalid_argument for a mistake, and for `file_ids` or a network, which cannot be had.
ContainerOptions read_container_options(const Json& request, const SkillFolders& folders = {});

struct ContainerInfo {
  /// `cntr_` and digits that cannot be guessed. Whoever has it can use the container.
  std::string id{};
  std::string name{};
  std::chrono::system_clock::time_point created_at{};
  std::chrono::system_clock::time_point last_active_at{};
  std::chrono::milliseconds expires_after{};
  /// With their paths inside the container.
  std::vector<Skill> skills{};
};

struct ContainerFile {
  /// Starts with /mnt/data/.
  std::filesystem::path path{};
  std::uint64_t bytes = 0;

  friend bool operator==(const ContainerFile&, const ContainerFile&) = default;
};

/// A set of containers. Each has a private /mnt/data and loopback, and keeps its files and services between calls.
///
/// It runs a thread of its own, so any thread may call it, a host's executor included; each member blocks only for its
/// own work. Failures are ToolErrors with the codes above.
class Containers {
 public:
  /// Nothing is looked for or tried out before the first container.
  explicit Containers(ContainerSettings settings = {});
  Containers(const Containers&) = delete;
  Containers& operator=(const Containers&) = delete;
  /// Removes every container.
  ~Containers();

  /// Returns when it is ready for commands.
  ContainerInfo create(const ContainerOptions& options = {});
  /// Looking does not count as activity.
  ContainerInfo get(const std::string& id) const;
  /// The live ones, oldest first.
  std::vector<ContainerInfo> list() const;
  /// Returns when its processes and files are gone. Calls that are running in it fail.
  void remove(const std::string& id);

  /// The `shell` tool, for commands in this container. It may outlive the container and this object, and then fails
  /// with the reason. A session with a workspace has a `shell` already: remove that one first.
  Tool shell_tool(const std::string& id) const;

  // A path is relative to /mnt/data or starts with it. No link is followed, and only regular files are read or listed.

  /// Makes any missing folders, and replaces in one step whatever has that name, unless it is a folder.
  ContainerFile put_file(const std::string& id, const std::filesystem::path& path, std::string_view content);
  /// The files at any depth below `folder`, in the order of their paths.
  std::vector<ContainerFile> list_files(const std::string& id, const std::filesystem::path& folder = {});
  std::string fetch_file(const std::string& id, const std::filesystem::path& path,
                         std::size_t max_bytes = std::size_t{256} << 20U);

 private:
  std::shared_ptr<containers::Registry> registry_;
};

/// What a session needs for the `environment` of a Responses `shell` declaration.
struct ShellEnvironment {
  /// For a container, the session's `shell`. For `local` there is none: the workspace's `shell` serves.
  std::optional<Tool> tool{};
  std::string container_id{};
  /// Whether the container was made for this declaration (`container_auto`), and so should go with its session.
  bool created = false;
  /// With their paths as the shell sees them, for describe_skills.
  std::vector<Skill> skills{};
  /// About skills that are left out because they cannot be read, or that may not be read as their authors meant.
  std::vector<std::string> warnings{};
};

/// Takes null, `local`, `container_auto` or `container_reference`, for a session that is yet to be opened. Only `local`
/// changes `session`, by add_skills. `skill_library` is as in SkillFolders. Throws std::invalid_argument for a mistake
/// in the declaration, and ToolError as Containers does.
ShellEnvironment open_shell_environment(const Json& environment, Containers& containers, SessionOptions& session,
                                        const std::filesystem::path& skill_library = {});

}  // namespace toolcell
