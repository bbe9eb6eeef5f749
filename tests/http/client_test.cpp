// The client, against our own server.

#include "http_client/client.hpp"

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>
#include <gmock/gmock.h>

#include "base/concat.hpp"
#include "http_client/event_stream.hpp"
#include "http_client/url.hpp"
#include "http_server/server.hpp"

namespace toolcell::http {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;

/// Repeats the request, unless its path asks for something else.
class Echo final : public http_server::Handler {
 public:
  std::optional<http_server::Response> refusal_of(const http_server::Request&) const override { return std::nullopt; }
  http_server::Response error_response(unsigned status, std::string_view) const override { return {status}; }

  void serve(const http_server::Request& request, const std::shared_ptr<http_server::Exchange>& exchange) override {
    if (request.path() == "/silent") return;
    if (request.path() == "/moved") {
      exchange->finish({302, {{"Location", "/new"}}});
      return;
    }
    exchange->finish({200,
                      {{"X-Method", request.method}, {"X-Twice", "a"}, {"X-Twice", "b"}},
                      request.header("Content-Type").value_or("") + request.body});
  }
};

class Fetch : public ::testing::Test {
 protected:
  Response fetch(Request request, Time deadline = never) {
    request.url = concat("http://127.0.0.1:", port, request.url);
    std::optional<Response> response;
    boost::asio::co_spawn(context, client.fetch(std::move(request), deadline, {}),
                          [&](const std::exception_ptr& thrown, Response given) {
                            if (thrown) std::rethrow_exception(thrown);
                            response = std::move(given);
                          });
    while (!response) context.run_one();
    return *response;
  }

  std::optional<Error::Kind> failure_of(Request request, Time deadline = never) {
    try {
      fetch(std::move(request), deadline);
      return std::nullopt;
    } catch (const Error& error) {
      return error.kind();
    }
  }

  boost::asio::io_context context;
  Client client{context.get_executor()};
  int port = http_server::serve(context.get_executor(), {boost::asio::ip::address_v4::loopback(), 0},
                                std::make_shared<Echo>(), {.connections = 16, .body_bytes = 1000})
                 .port();
};

TEST_F(Fetch, SendsAnyMethodWithOrWithoutABody) {
  for (const char* method : {"GET", "POST", "PATCH", "DELETE"}) {
    for (const char* body : {"", "some text"}) {
      const Response response = fetch({.method = method, .body = body});
      EXPECT_EQ(find_header(response.headers, "x-method"), method);
      EXPECT_EQ(response.body, body);
    }
  }
  EXPECT_EQ(find_header(fetch({.method = "HEAD"}).headers, "X-Twice"), "a, b");
}

TEST_F(Fetch, LeavesARedirectToItsCaller) {
  EXPECT_EQ(fetch({.url = "/moved"}).redirect_url, concat("http://127.0.0.1:", port, "/new"));
}

TEST_F(Fetch, SaysWhyThereIsNoResponse) {
  EXPECT_EQ(failure_of({.headers = {{"X", "a\r\nY: b"}}}), Error::Kind::bad_request);
  EXPECT_EQ(failure_of({.method = "PUT", .body = "12345", .max_response_bytes = 4}), Error::Kind::too_large);
  EXPECT_EQ(failure_of({.url = "/silent"}, Clock::now() + 20ms), Error::Kind::timeout);
}

TEST_F(Fetch, ReservesRoomForTheBodyAndEndsIfThatIsRefused) {
  std::size_t reserved = 0;
  const auto reserve = [&](std::size_t bytes) {
    if (bytes > 5) throw std::length_error("no room");
    reserved = bytes;
  };
  EXPECT_EQ(fetch({.method = "PUT", .body = "12345", .reserve_body = reserve}).body, "12345");
  EXPECT_EQ(reserved, 5);
  EXPECT_THROW(fetch({.method = "PUT", .body = "123456", .reserve_body = reserve}), std::length_error);
}

TEST(Urls, HaveOneSpellingOfTheirOrigin) {
  EXPECT_TRUE(same_origin("HTTPS://ann:pw@Shop.example:443/a", "https://shop.example?b"));
  EXPECT_FALSE(same_origin("https://shop.example", "https://shop.example@other.example"));
  EXPECT_FALSE(same_origin("https://shop.example", "http://shop.example"));
  EXPECT_FALSE(Url::parse("file:///notes"));
  EXPECT_EQ(Url::parse("../c?d=1#e", "http://shop.example:81/a/b/").value_or(Url()).text(),
            "http://shop.example:81/a/c?d=1");
}

TEST(Forms, CarryAnyText) {
  const FormFields fields{{"a b", "c&d=é+%"}, {"empty", ""}};
  EXPECT_EQ(encode_form(fields), "a%20b=c%26d%3D%C3%A9%2B%25&empty=");
  EXPECT_EQ(decode_form(encode_form(fields)), fields);
}

TEST(Forms, InAUrlEndAtItsFragment) {
  EXPECT_EQ(query_fields("/back?a=1#b?a=2"), (FormFields{{"a", "1"}}));
  EXPECT_EQ(find_header(query_fields("/back#b?a=2"), "a"), std::nullopt);
}

TEST(RetryAfter, IsSecondsOrADate) {
  EXPECT_EQ(retry_after({{"retry-after", "7"}}), 7s);
  EXPECT_EQ(retry_after({{"retry-after", "Sun, 06 Nov 1994 08:49:37 GMT"}}), 0s);
  EXPECT_EQ(retry_after({}), std::nullopt);
}

TEST(EventStream, GivesTheSameEventsHoweverItsBytesAreDivided) {
  const std::string_view bytes =
      "\xEF\xBB\xBF"
      "data: one\r\ndata:two\r\n\r\n: comment\nid: 7\nretry: 25\ndata:\n\nevent: ping\ndata: x\n\n"
      "event: message\rretry: soon\rdata:  three\r\rid: 8\ndata: unfinished";
  for (std::size_t size = 1; size <= bytes.size(); ++size) {
    EventStream stream;
    std::vector<ServerSentEvent> events;
    for (std::size_t start = 0; start < bytes.size(); start += size)
      std::ranges::move(stream.read(bytes.substr(start, size)), std::back_inserter(events));
    ASSERT_THAT(events, ElementsAre(ServerSentEvent{"message", "one\ntwo"}, ServerSentEvent{"ping", "x"},
                                    ServerSentEvent{"message", " three"}))
        << size;
    ASSERT_EQ(stream.last_id(), "7");
    ASSERT_EQ(stream.retry(), 25ms);
  }
}

}  // namespace
}  // namespace toolcell::http
