#pragma once

// Each target takes any bytes. It returns if the code that it tries has kept its promises, a refusal included.

#include <array>
#include <string_view>

namespace toolcell::fuzz {

void checkpoints(std::string_view input);
void commands(std::string_view input);
void found_files(std::string_view input);
void frames(std::string_view input);
void input_lines(std::string_view input);
void items(std::string_view input);
void json(std::string_view input);
void mcp_calling(std::string_view input);
void mcp_config(std::string_view input);
void mcp_serving(std::string_view input);
void oauth(std::string_view input);
void openapi_documents(std::string_view input);
void patches(std::string_view input);
void schemas(std::string_view input);
void scripts(std::string_view input);

struct Target {
  /// Also that of its folder in seeds/.
  std::string_view name;
  void (*run)(std::string_view input);
};

inline constexpr auto targets = std::to_array<Target>({{"checkpoints", checkpoints},
                                                       {"commands", commands},
                                                       {"files", found_files},
                                                       {"frames", frames},
                                                       {"items", items},
                                                       {"json", json},
                                                       {"lines", input_lines},
                                                       {"mcp_client", mcp_calling},
                                                       {"mcp_config", mcp_config},
                                                       {"mcp_server", mcp_serving},
                                                       {"oauth", oauth},
                                                       {"openapi", openapi_documents},
                                                       {"patches", patches},
                                                       {"schemas", schemas},
                                                       {"scripts", scripts}});

}  // namespace toolcell::fuzz
