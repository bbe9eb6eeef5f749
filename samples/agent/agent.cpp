// A whole agent: the model writes scripts, and toolcell runs them in the current folder.
//
//   OPENAI_BASE_URL=… OPENAI_API_KEY=… OPENAI_MODEL=… agent_sample "What do orders A1 and B2 come to?"

#include <curl/curl.h>

#include <cstdlib>
#include <iostream>
#include <map>
#include <memory>
#include <stdexcept>

#include <toolcell/items.hpp>

namespace {

using toolcell::Json;

std::string variable(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  if (value == nullptr) throw std::runtime_error("set the variable " + name);
  return value;
}

std::size_t append_to(char* bytes, std::size_t, std::size_t count, void* text) {
  static_cast<std::string*>(text)->append(bytes, count);
  return count;
}

Json create_response(const Json& request) {
  const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> curl(curl_easy_init(), curl_easy_cleanup);
  const std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers(
      curl_slist_append(nullptr, "Content-Type: application/json"), curl_slist_free_all);
  std::string body;
  curl_easy_setopt(curl.get(), CURLOPT_URL, (variable("OPENAI_BASE_URL") + "/responses").c_str());
  curl_easy_setopt(curl.get(), CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
  curl_easy_setopt(curl.get(), CURLOPT_XOAUTH2_BEARER, variable("OPENAI_API_KEY").c_str());
  curl_easy_setopt(curl.get(), CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(curl.get(), CURLOPT_COPYPOSTFIELDS, request.dump().c_str());
  curl_easy_setopt(curl.get(), CURLOPT_WRITEFUNCTION, append_to);
  curl_easy_setopt(curl.get(), CURLOPT_WRITEDATA, &body);
  if (const CURLcode code = curl_easy_perform(curl.get()); code != CURLE_OK)
    throw std::runtime_error(curl_easy_strerror(code));
  long status = 0;
  curl_easy_getinfo(curl.get(), CURLINFO_RESPONSE_CODE, &status);
  if (status != 200) throw std::runtime_error("HTTP " + std::to_string(status) + ": " + body);
  return toolcell::parse_json(body);
}

void add_order_tool(toolcell::Host& host) {
  const Json parameters = toolcell::parse_json(
      R"({"type": "object", "properties": {"order_id": {"type": "string"}}, "required": ["order_id"]})");
  host.add_function(
      {.name = "get_order", .description = "Gives an order's total, as {cents}.", .parameters = parameters},
      [cents = std::map<std::string, int>{{"A1", 1250}, {"B2", 4200}}](const Json& arguments) {
        const auto order = cents.find(arguments["order_id"].get<std::string>());
        if (order == cents.end()) throw toolcell::ToolError("there is no such order");
        return Json{{"cents", order->second}};
      });
}

void converse(const std::string& task) {
  toolcell::Host host;
  add_order_tool(host);
  toolcell::ItemSession items(host, {.workspace = "."});

  Json input = Json::array({{{"role", "user"}, {"content", task}}});
  for (bool has_news = true; has_news;) {
    const Json request = {
        {"model", variable("OPENAI_MODEL")}, {"tools", items.session().model_tools()}, {"input", input}};
    const std::vector<Json> output = create_response(request).at("output");
    for (const Json& item : output) {
      input.push_back(item);
      if (item.at("type") != "message") continue;
      for (const Json& part : item.at("content")) std::cout << part.value("text", "") << '\n';
    }
    has_news = false;
    for (const Json& item : items.run(output)) {
      // Errors and checkpoints are for the harness, and never for the model.
      if (item.at("type").get<std::string>().starts_with("toolcell")) {
        std::cerr << item << '\n';
      } else {
        input.push_back(item);
        has_news = true;
      }
    }
  }
}

}  // namespace

int main(int count, char** arguments) {
  try {
    if (count != 2) throw std::runtime_error("give the task as the one argument");
    converse(arguments[1]);
  } catch (const std::exception& error) {
    std::cerr << "agent: " << error.what() << '\n';
    return 1;
  }
}
