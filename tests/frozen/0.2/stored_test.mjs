// What release 0.2 stored, and the files that its users write. `checkpoints.json`, `store.json` and `login.json` are as
// that release wrote them. This file is never edited.

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { test } from "node:test";

import { connect, frozenText, printed, save, serveShop } from "./support.mjs";

const { tools, program, checkpoints, reply, result, cut_off } = JSON.parse(frozenText("checkpoints.json"));

test("a program resumes from its checkpoints", async (context) => {
  const client = connect(context);
  client.send({ type: "toolcell.open", tools }, ...checkpoints, program);
  await client.expect("function_call", { call_id: reply.call_id, arguments: '{"id":9007199254740993}' });
  client.send(reply);
  await client.expect("program_output", { status: "completed", result });
});

test("in continuous mode, a call that had started is not made again", async (context) => {
  const client = connect(context);
  client.send({ type: "toolcell.open", tools }, ...cut_off.checkpoints, cut_off.program);
  await client.expect("program_output", { status: "completed", result: "outcome_unknown" });
});

test("an exported store opens whole", async (context) => {
  const client = connect(context);
  const withItsDigits = (key, value, { source }) => (typeof value === "number" ? JSON.rawJSON(source) : value);
  const store = JSON.parse(frozenText("store.json"), withItsDigits);
  const code = `text(["", "__proto__", "é😀"].map((key) => load(key))); await tools.ask(load("long"))`;
  client.send({ type: "toolcell.open", tools, store });
  client.send({ type: "custom_tool_call", call_id: "a", name: "exec", input: code });
  const { call_id } = await client.expect("function_call", { arguments: '{"id":9007199254740993}' });
  client.send({ type: "function_call_output", call_id, output: "" });
  await client.expect("custom_tool_call_output", { output: [{ text: '[null,{"a":[1.5,true]},"line\\n\\"two\\""]' }] });
});

test("a stored login is found and refreshed", async (context) => {
  const { origin, requests } = await serveShop(context);
  const url = `${origin}/mcp`;
  const name = createHash("sha256").update(`shop\n${url}`).digest("base64url");
  const login = frozenText("login.json");
  save(`state/toolcell/logins/mcp-${name}.json`, login.replaceAll(JSON.parse(login).issuer, origin));
  const config = save("mcp.json", { mcpServers: { shop: { url } } });
  const code = "text((await tools.mcp__shop__ping({})).content[0].text)";
  assert.equal(await printed(["--mcp-config", config], code), "pong");
  const { body, authorization } = requests.find((request) => request.url === "/token");
  const expected = { grant_type: "refresh_token", refresh_token: "old-refresh-token", resource: url };
  assert.partialDeepStrictEqual(Object.fromEntries(new URLSearchParams(body)), expected);
  assert.equal(authorization, `Basic ${btoa("registered:registered-secret")}`);
});

test("a tools file with an OpenAPI entry", async (context) => {
  const { origin, requests } = await serveShop(context);
  save("pets.yaml", frozenText("pets.yaml"));
  const file = save("tools.json", frozenText("tools.json").replace("http://127.0.0.1:1", origin));
  const code = `const { status, headers, data } = await tools.pets__getPet({id: "a/b", id_query: 7});
    text([status, headers["content-type"], data]);
    await tools.pets__addPet({id: "lost", body: {a: 1}}).catch((error) => text([error.code, error.status, error.data]));
    text(["pets__dropPet" in tools, "pets__notAllowed" in tools, await tools.drifts({})])`;
  assert.equal(
    await printed(["--tools", file, "--approvals", "allow"], code, { env: { FROZEN_TOKEN: "from-a-variable" } }),
    '[200,"application/json",{"name":"Rex"}]\n["http_error",404,{"gone":true}]\n[false,false,{}]',
  );
  assert.deepEqual(requests, [
    { method: "GET", url: "/v1/pets/a%2Fb?id=7", authorization: "Bearer from-a-variable", body: "" },
    { method: "PUT", url: "/v1/pets/lost", authorization: "Bearer from-a-variable", body: '{"a":1}' },
  ]);
});
