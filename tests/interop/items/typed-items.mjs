// Has toolcell write every kind of standard item, and prints them as a TypeScript module.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";

import { Client, exec, loan, outputFor, scratchFolder } from "../../items/client.mjs";
import { playLoanExchange } from "../../items/loan_exchange.mjs";
import { startMailServer } from "../../items/mail_server.mjs";

const anyone = { allowed_callers: ["direct", "programmatic"] };
const tools = [
  ...loan.tools,
  { type: "custom", name: "jot", ...anyone },
  { type: "custom", name: "shout", description: "refund", command: ["cat"], defer_loading: true },
  { type: "function", name: "refund", defer_loading: true },
  {
    type: "namespace",
    name: "bank",
    description: "",
    tools: [{ type: "function", name: "refund", defer_loading: true }],
  },
];
const folder = scratchFolder();
const pixel = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
writeFileSync(join(folder, "pixel.png"), pixel, "base64");
const client = new Client({ tools, folder, flags: ["--sandbox", "danger-full-access"] });

const caller = { type: "program", caller_id: "call_theirs" };
const code = "await Promise.all([tools.billing__daily_rate({}), tools.jot('x')])";
const items = await client.send({ type: "program", call_id: "p", code }).until("toolcell.paused");
client.send(
  ...items.filter((item) => item.type.endsWith("_call")).map((call) => outputFor(call, "")),
  { type: "program", call_id: "q", code: "throw 1" },
  exec("1", `text(1); image("data:image/png;base64,${pixel}"); audio("data:audio/mpeg;base64,AAAA")`),
  exec("2", ""),
  { type: "function_call", call_id: "3", name: "view_image", arguments: '{"path":"pixel.png"}' },
  { type: "function_call", call_id: "4", name: "missing", arguments: "{}", caller },
  { type: "shell_call", call_id: "5", action: { commands: ["echo hi"], max_output_length: 10 }, caller },
  { type: "shell_call", call_id: "6", action: { commands: ["sleep 100"], timeout_ms: 1 } },
  { type: "apply_patch_call", call_id: "7", operation: { type: "create_file", path: "a", diff: "+a" }, caller },
  { type: "apply_patch_call", call_id: "8", operation: { type: "delete_file", path: "b" } },
  { type: "tool_search_call", call_id: "9", execution: "client", arguments: { query: "refund" } },
);
items.push(...(await client.finish()));

const { url, notices } = await startMailServer();
items.push(...(await playLoanExchange(url, notices)));
const mail = { type: "mcp", server_label: "mail", server_url: url, require_approval: "never", ...anyone };
const failures = "for (const loan of ['unknown', 'broken']) await tools.mcp__mail__send_notice({loan})";
items.push(...(await new Client({ tools: [mail] }).send({ type: "program", call_id: "r", code: failures }).finish()));

const standard = items.filter((item) => !item.type.startsWith("toolcell"));
// We add `caller` to MCP items, as the Agents SDKs expect.
for (const item of standard) if (item.type.startsWith("mcp_")) delete item.caller;
const kinds = `apply_patch_call_output custom_tool_call custom_tool_call_output function_call function_call_output
  mcp_approval_request mcp_call mcp_list_tools program_output shell_call_output tool_search_output`;
assert.deepEqual(new Set(standard.map((item) => item.type)), new Set(kinds.split(/\s+/)));
console.log(`import type OpenAI from "openai";
export const items: OpenAI.Responses.ResponseInputItem[] = ${JSON.stringify(standard, null, 2)};`);
