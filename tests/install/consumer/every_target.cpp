// Uses something of each of the other targets, so that a missing header or library shows.

#include <iostream>

#include <boost/asio.hpp>

#include <toolcell/catalog.hpp>
#include <toolcell/containers.hpp>
#include <toolcell/image.hpp>
#include <toolcell/items.hpp>
#include <toolcell/mcp.hpp>
#include <toolcell/openapi.hpp>
#include <toolcell/patch.hpp>

int main() {
  const toolcell::Host host;
  toolcell::McpClient client(host);
  const toolcell::Json entry{{"name", "api"}, {"spec", "api.yaml"}, {"disabled", true}};
  if (const auto api = toolcell::read_openapi_entry(entry).api) toolcell::openapi_tools(*api);
  const toolcell::Containers containers;
  toolcell::ItemSession items(host, {.tools = {toolcell::view_image_tool({})}});
  const toolcell::ToolResult viewed = items.session().call("view_image", toolcell::Json{{"path", "picture.png"}});
  std::cout << client.connect({}).size() << containers.list().size() << ' '
            << viewed.value.parse().value("image_url", "").substr(0, 14) << '\n';
}
