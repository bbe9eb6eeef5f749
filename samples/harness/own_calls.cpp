// A harness that owns its calls: it collects them, and resumes each by its id when and in what order it likes.
// It runs toolcell on its own Asio loop.

#include <iostream>
#include <vector>

#include <boost/asio/io_context.hpp>

#include <toolcell/host.hpp>

int main() {
  boost::asio::io_context loop;
  toolcell::Host host({.executor = loop.get_executor()});

  std::vector<toolcell::ToolCall> batch;
  host.add_client_tool({.name = "square"}, [&](toolcell::ToolCall call) {
    batch.push_back(std::move(call));
    if (batch.size() < 3) return;
    for (; !batch.empty(); batch.pop_back()) {
      const int number = batch.back().arguments.parse()["number"];
      std::cout << "answering " << number << '\n';
      host.resume(batch.back().call_id, toolcell::Json(number * number));
    }
  });

  toolcell::Session session = host.open_session();
  bool completed = false;
  session.async_exec("text(await Promise.all([2, 3, 4].map((number) => tools.square({ number }))))", {},
                     [&](boost::system::error_code, const toolcell::Observation& seen) {
                       std::cout << seen.text() << '\n';
                       completed = seen.status == toolcell::Status::completed;
                       session.async_close([&] { loop.stop(); });
                     });
  loop.run();
  return completed ? 0 : 1;
}
