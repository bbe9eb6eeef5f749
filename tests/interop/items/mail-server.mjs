// A mail server that is built with the official MCP SDK.

import { once } from "node:events";
import { createServer } from "node:http";

import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";

export async function startMailServer() {
  const notices = [];
  const inputSchema = { type: "object", properties: { loan: { type: "string" }, cents: { type: "integer" } } };
  const http = createServer(async (request, response) => {
    const server = new Server({ name: "mail", version: "1" }, { capabilities: { tools: {} } });
    server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: [{ name: "send-notice", inputSchema }] }));
    server.setRequestHandler(CallToolRequestSchema, ({ params }) => {
      notices.push(params.arguments);
      return { content: [{ type: "text", text: "queued" }] };
    });
    const transport = new StreamableHTTPServerTransport({});
    await server.connect(transport);
    await transport.handleRequest(request, response);
  });
  await once(http.listen(0, "127.0.0.1").unref(), "listening");
  return { url: `http://127.0.0.1:${http.address().port}/mcp`, notices };
}
