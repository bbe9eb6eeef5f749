// A harness with function tools. The script stands in for what a model would write.

#include <iostream>
#include <map>
#include <string>

#include <toolcell/host.hpp>

int main() {
  const std::map<std::string, int> stock = {{"lamp", 12}, {"desk", 0}, {"chair", 3}};

  toolcell::Host host;
  host.add_function(
      {.name = "in_stock",
       .description = "Counts the items of one kind in the warehouse.",
       .parameters = toolcell::parse_json(R"({"properties": {"item": {"type": "string"}}, "required": ["item"]})")},
      [&](const toolcell::Json& arguments) {
        const auto entry = stock.find(arguments["item"]);
        if (entry == stock.end()) throw toolcell::ToolError("no such item", "not_found");
        return entry->second;
      });

  toolcell::Session session = host.open_session();
  for (const toolcell::Json& tool : session.model_tools()) std::cout << "the model is offered " << tool["name"] << '\n';

  toolcell::Observation seen = session.exec(R"(
    for (const item of ["lamp", "desk", "sofa"]) {
      text(`${item}: ${await tools.in_stock({ item }).catch((error) => error.code)}`);
    }
  )");
  std::cout << seen.text() << '\n';
  while (seen.status == toolcell::Status::yielded) {
    seen = session.wait(seen.cell_id);
    std::cout << seen.text() << '\n';
  }
  return seen.status == toolcell::Status::completed ? 0 : 1;
}
