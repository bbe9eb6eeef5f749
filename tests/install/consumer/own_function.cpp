#include <iostream>

#include <toolcell/host.hpp>

int main() {
  toolcell::Host host;
  host.add_function({.name = "twice"}, [](const toolcell::Json& arguments) { return 2 * arguments.value("n", 0); });
  toolcell::Session session = host.open_session({.workspace = "."});
  const toolcell::Observation seen = session.exec(R"(
    const { output } = await tools.exec_command({ cmd: "echo 21", login: false });
    text(await tools.twice({ n: Number(output) })))");
  std::cout << seen.text() << seen.error << '\n';
}
