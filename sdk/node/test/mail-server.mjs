// An MCP server whose one tool asks the user a question, and gives back the answer.

import { createInterface } from "node:readline";

const send = (fields) => console.log(JSON.stringify({ jsonrpc: "2.0", ...fields }));
const requestedSchema = { type: "object", properties: { to: { type: "string" } } };
const results = {
  initialize: {
    protocolVersion: "2025-06-18",
    capabilities: { tools: {} },
    serverInfo: { name: "mail", version: "1" },
  },
  "tools/list": { tools: [{ name: "send", inputSchema: { type: "object" } }] },
};

let call;
for await (const line of createInterface(process.stdin)) {
  const { id, method, result } = JSON.parse(line);
  if (method === "tools/call") {
    call = id;
    send({ id: "question", method: "elicitation/create", params: { message: "To whom?", requestedSchema } });
  } else if (id === "question") {
    send({ id: call, result: { content: [{ type: "text", text: JSON.stringify(result) }] } });
  } else if (id !== undefined) {
    send(results[method] ? { id, result: results[method] } : { id, error: { code: -32601, message: "unknown" } });
  }
}
