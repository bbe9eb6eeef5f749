#include "openapi/request.hpp"

#include "fixture.hpp"
#include "openapi/response.hpp"

namespace toolcell::openapi {
namespace {

/// `operation` is the YAML of a POST.
http::Request request_for(std::string_view path, std::string_view operation, std::string_view arguments,
                          OpenApi api = {}) {
  const OperationList list = read_yaml(concat("paths: {'", path, "': {post: ", operation, "}}"), std::move(api));
  return build_request(list.entries.at(0).operation, parse_json(arguments), {});
}

/// What follows the base URL, for a parameter `c` with these further fields.
std::string target_for(std::string_view path, std::string_view fields, std::string_view value) {
  return request_for(path, concat("{parameters: [{name: c, ", fields, "}]}"), concat(R"({"c":)", value, '}'))
      .url.substr(std::string_view("http://api.test/v1").size());
}

TEST(Request, WritesEachParameterStyle) {
  struct Case {
    const char* fields;
    std::array<const char*, 3> expected;
  };
  const std::array values{R"("x y")", "[1,2]", R"({"r":1,"g":true})"};
  for (const auto& [fields, expected] : std::initializer_list<Case>{
           {"in: path", {"/x%20y", "/1,2", "/r,1,g,true"}},
           {"in: path, explode: true", {"/x%20y", "/1,2", "/r=1,g=true"}},
           {"in: path, style: label", {"/.x%20y", "/.1,2", "/.r,1,g,true"}},
           {"in: path, style: label, explode: true", {"/.x%20y", "/.1.2", "/.r=1.g=true"}},
           {"in: path, style: matrix", {"/;c=x%20y", "/;c=1,2", "/;c=r,1,g,true"}},
           {"in: path, style: matrix, explode: true", {"/;c=x%20y", "/;c=1;c=2", "/;r=1;g=true"}},
           {"in: query", {"/?c=x%20y", "/?c=1&c=2", "/?r=1&g=true"}},
           {"in: query, explode: false", {"/?c=x%20y", "/?c=1,2", "/?c=r,1,g,true"}},
           {"in: query, style: spaceDelimited", {"/?c=x%20y", "/?c=1%202", "/?c=r%201%20g%20true"}},
           {"in: query, style: pipeDelimited", {"/?c=x%20y", "/?c=1%7C2", "/?c=r%7C1%7Cg%7Ctrue"}},
           {"in: query, style: deepObject", {"/?c=x%20y", "/?c%5B0%5D=1&c%5B1%5D=2", "/?c%5Br%5D=1&c%5Bg%5D=true"}},
           {"in: query, content: {application/json: {}}",
            {"/?c=%22x%20y%22", "/?c=%5B1%2C2%5D", "/?c=%7B%22r%22%3A1%2C%22g%22%3Atrue%7D"}}}) {
    const bool in_path = std::string_view(fields).starts_with("in: path");
    for (std::size_t i = 0; i < values.size(); ++i)
      EXPECT_EQ(target_for(in_path ? "/{c}" : "/", fields, values.at(i)), expected.at(i)) << fields;
  }
  EXPECT_EQ(target_for("/", "in: query", "null"), "/");
}

TEST(Request, AValueStaysInItsPlace) {
  EXPECT_EQ(target_for("/a/{c}/b", "in: path", R"("w/x?y#z%2e{c}\\")"), "/a/w%2Fx%3Fy%23z%252e%7Bc%7D%5C/b");
  EXPECT_EQ(target_for("/", "in: query", R"("1&admin=1")"), "/?c=1%26admin%3D1");
  for (const char* value : {R"("..")", R"(".")", R"("../x")", R"("x\\..")", R"("")", "[]", R"([".."])", "null"})
    EXPECT_THROW(target_for("/a/{c}/b", "in: path", value), ToolError) << value;
  EXPECT_THROW(target_for("/a/{c}", "in: path, style: label", R"(".")"), ToolError);
  EXPECT_THROW(request_for("/a/{x}{y}", "{}", R"({"x": ".", "y": "."})"), ToolError);
  EXPECT_THROW(target_for("/", "in: header", R"("a\r\nX-Admin: 1")"), ToolError);
}

TEST(Request, KeepsTheBaseUrlsQueryFromScripts) {
  const auto url = [](const char* arguments) {
    return request_for("/a", "{parameters: [{name: c, in: query}]}", arguments, {.base_url = "http://api.test/?key=k"})
        .url;
  };
  EXPECT_EQ(url(R"({"c": 1})"), "http://api.test/a?key=k&c=1");
  EXPECT_THROW(url(R"({"c": {"key": "mine"}})"), ToolError);
}

TEST(Request, WritesEachKindOfBody) {
  const auto sent = [](std::string_view media, std::string_view body) {
    const http::Request request =
        request_for("/", concat("{requestBody: {content: {", media, "}}}"), concat(R"({"body":)", body, '}'));
    return concat(http::find_header(request.headers, "content-type").value_or(""), ' ', request.body);
  };
  EXPECT_EQ(sent("application/merge-patch+json: {}", R"({"a": null})"), R"(application/merge-patch+json {"a":null})");
  EXPECT_EQ(sent("text/csv: {}", R"("a,\"b\"")"), R"(text/csv a,"b")");
  EXPECT_EQ(sent("application/x-www-form-urlencoded: {encoding: {m: {style: deepObject}}}",
                 R"({"a": "x&y", "t": [1, 2], "m": {"k": 1}, "o": {}, "n": null})"),
            "application/x-www-form-urlencoded a=x%26y&t=1&t=2&m%5Bk%5D=1&o=%7B%7D");
  EXPECT_THAT(
      sent("multipart/form-data: {}", R"({"a\"\n": "x"})"),
      ::testing::MatchesRegex("multipart/form-data; boundary=toolcell-[0-9]+ --toolcell-[0-9]+\r\n"
                              "Content-Disposition: form-data; name=\"a%22%0A\"\r\n\r\nx\r\n--toolcell-[0-9]+--\r\n"));
}

TEST(Request, ABodyThatIsNotJsonKeepsItsOwnType) {
  const OperationList list = read_yaml("paths: {/: {post: {requestBody: {content: {text/csv: {}}}}}}");
  const http::Request request =
      build_request(list.entries.at(0).operation, {{"body", "a"}}, {{"content-type", "application/json"}});
  EXPECT_EQ(http::find_header(request.headers, "content-type"), "text/csv");
}

TEST(Request, PrefersAMergePatch) {
  const char* patch = "{requestBody: {content: {application/json-patch+json: {}, application/merge-patch+json: {}}}}";
  EXPECT_EQ(http::find_header(request_for("/", patch, R"({"body": {}})").headers, "content-type"),
            "application/merge-patch+json");
}

TEST(Request, AFormWithAnOptionalFileIsSentWithoutIt) {
  const auto form = [](const char* required) {
    return concat("{requestBody: {content: {multipart/form-data: {schema: {required: [", required,
                  "], properties: {note: {}, photo: {format: binary}}}}}}}");
  };
  EXPECT_THAT(request_for("/", form("note"), R"({"body": {"note": "hi"}})").body, ::testing::HasSubstr("\r\nhi\r\n"));
  EXPECT_THROW(request_for("/", form("note"), R"({"body": {"photo": "x"}})"), ToolError);
  EXPECT_THROW(request_for("/", form("photo"), "{}"), std::invalid_argument);
}

TEST(Redirect, RepeatsAWriteOnlyWhenToldToAndNeverElsewhere) {
  const auto next = [](const char* method, int status, bool same_origin) -> std::string {
    const auto request = redirected({method, "", {{"X-Key", "k"}, {"Accept", "a"}}, "body"},
                                    {.status = status, .redirect_url = "http://next.test"}, same_origin);
    return request ? concat(request->method, ' ', request->headers.size(), ' ', request->body) : "stops";
  };
  EXPECT_EQ(next("POST", 307, true), "POST 2 body");
  EXPECT_EQ(next("POST", 307, false), "stops");
  EXPECT_EQ(next("POST", 302, true), "stops");
  EXPECT_EQ(next("POST", 303, false), "GET 1 ");
  EXPECT_EQ(next("GET", 304, true), "stops");
}

TEST(Response, DataIsJsonTextOrADataUrl) {
  const auto data = [](const char* type, std::string body) {
    return value_of({200, {{"content-type", type}}, std::move(body)})["data"];
  };
  EXPECT_EQ(data("application/problem+json; charset=utf-8", "[1]"), Json::array({1}));
  EXPECT_EQ(data("application/json", "<html>"), "<html>");
  EXPECT_EQ(data("application/json", ""), nullptr);
  EXPECT_EQ(data("text/plain", "1"), "1");
  EXPECT_EQ(data("image/gif", "GIF"), "data:image/gif;base64,R0lG");
  EXPECT_EQ(data("application/zip", "\xFF"), "data:application/zip;base64,/w==");
}

}  // namespace
}  // namespace toolcell::openapi
