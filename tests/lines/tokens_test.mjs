// The client supplies the tokens of a session's MCP servers.

import assert from "node:assert/strict";
import { test } from "node:test";

import { notes, numbers, protectedServer, sorted } from "../mcp/protected_server.mjs";
import { answer, LineClient, ofType, printed, script } from "./support.mjs";

async function start(context) {
  const valid = new Set();
  const server = await protectedServer(context, "", (token) => valid.has(token) && []);
  const client = new LineClient();
  context.after(() => client.process.kill());
  const open = (session, entry) => {
    const mcp_servers = { shop: { url: server.url, ...entry } };
    return client.send({ type: "toolcell.open", session, request: "open", mcp_tokens: true, mcp_servers });
  };
  const respond = ({ session, id }, fields) => client.send({ type: "toolcell.response", session, id, ...fields });
  return { valid, server, client, open, respond };
}

test("each session has its own token, and calls that are refused share one renewal", async (t) => {
  const { valid, server, client, open, respond } = await start(t);
  for (const session of ["ann", "bob"]) {
    const asked = await open(session).next("toolcell.request");
    assert.deepEqual(asked, { type: "toolcell.request", session, id: asked.id, kind: "token", server_label: "shop" });
    valid.add(`${session}-token-1`);
    assert.equal((await respond(asked, { token: `${session}-token-1` }).replyTo("open")).warnings, undefined);
  }

  valid.delete("ann-token-1");
  valid.add("ann-token-2");
  assert.equal((await client.run(notes(0, 1), { session: "bob" })).observation.status, "completed");
  const code = `${notes(1, 20)} text((await tools.mcp__shop__tokens()).content[0].text)`;
  const asked = await client.send(answer(1, script(code), { session: "ann" })).next("toolcell.request");
  assert.deepEqual([asked.session, asked.rejected_token], ["ann", "ann-token-1"]);
  assert.match((await respond(asked, { token: 7 }).next("toolcell.error")).message, /`token` must be a string/);
  const lines = await respond(asked, { token: "ann-token-2" }).until("toolcell.answered");
  assert.deepEqual(ofType(lines, "toolcell.request"), []);
  assert.equal(printed(lines.at(-1)), "[redacted] bob-token-1 [redacted]");
  assert.deepEqual(sorted(server.ran), numbers(21));
});

test("a request for a token is withdrawn when nobody waits for it any more", async (t) => {
  const { client, open } = await start(t);
  const lines = await open("ann", { startup_timeout_sec: 0.05 }).until("toolcell.opened");
  assert.match(lines.at(-1).warnings[0], /needs a token, and the harness did not give one in time/);
  lines.push(...(await client.finish()));
  assert.equal(ofType(lines, "toolcell.cancelled")[0].id, ofType(lines, "toolcell.request")[0].id);
});

test("the end of the input leaves no server waiting for a token", async (t) => {
  const { client, open } = await start(t);
  await open("ann", { startup_timeout_sec: 1e6 }).next("toolcell.request");
  assert.match(ofType(await client.finish(), "toolcell.opened")[0].warnings[0], /401.*the harness has no token/);
});
