import assert from "node:assert/strict";
import { test } from "node:test";

import { Client, exec, ofType } from "./client.mjs";
import { playLoanExchange } from "./loan_exchange.mjs";
import { startMailServer } from "./mail_server.mjs";

async function openWithMail(require_approval) {
  const { url, notices } = await startMailServer();
  const mail = {
    type: "mcp",
    server_label: "mail",
    server_url: url,
    require_approval,
    allowed_callers: ["direct", "programmatic"],
  };
  return { client: new Client().send({ type: "toolcell.open", tools: [mail] }), notices };
}

test("a program is restarted at an MCP approval, and sends its notice once", async () => {
  const { url, notices } = await startMailServer();
  await playLoanExchange(url, notices);
});

test("an mcp_call tells a tool's error from the protocol's", async () => {
  const { client } = await openWithMail("never");
  const code = "for (const loan of ['unknown', 'broken']) await tools.mcp__mail__send_notice({loan})";
  const lines = await client.send({ type: "program", call_id: "p", code }).finish();
  assert.deepEqual(
    lines.slice(0, 2).map((line) => line.type),
    ["mcp_list_tools", "toolcell.opened"],
  );
  const [unknown, broken] = ofType(lines, "mcp_call");
  assert.deepEqual(unknown.error, {
    type: "mcp_tool_execution_error",
    content: [{ type: "text", text: "no such loan" }],
  });
  assert.deepEqual([broken.status, broken.error.type, broken.error.code], ["failed", "mcp_protocol_error", -32050]);
});

test("a direct call runs only if it is approved", async () => {
  const { client, notices } = await openWithMail("always");
  for (const [approve, output] of [
    [false, "mcp__mail__send_notice was not run: rejected by user"],
    [true, "queued"],
  ]) {
    client.send({
      type: "function_call",
      call_id: `${approve}`,
      namespace: "mcp__mail",
      name: "send-notice",
      arguments: "{}",
    });
    const { id } = await client.next("mcp_approval_request");
    client.send({ type: "mcp_approval_response", approval_request_id: id, approve });
    assert.equal((await client.next("function_call_output")).output, output);
  }
  await client.finish();
  assert.equal(notices.length, 1);
});

test("a server's question goes to the client", async () => {
  const { client } = await openWithMail("never");
  client.send(exec("1", "text((await tools.mcp__mail__send_notice({loan: 'unsure'})).content[0].text)"));
  const { id, kind, server_label, message } = await client.next("toolcell.request");
  assert.deepEqual([kind, server_label, message], ["elicitation", "mail", "Whom?"]);
  const [done] = await client.send({ type: "toolcell.response", id, approve: true, content: { to: "Ann" } }).finish();
  assert.deepEqual(JSON.parse(done.output[1].text), { action: "accept", content: { to: "Ann" } });
});
