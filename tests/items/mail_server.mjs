// A small MCP server on loopback. A notice about the loan "unknown" is a tool's error, one about "broken" is a protocol
// error, and one about "unsure" first asks the user.

import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

export async function startMailServer() {
  const notices = [];
  const said = (text, isError) => ({ result: { content: [{ type: "text", text }], isError } });
  const methods = {
    initialize: () => ({
      result: {
        protocolVersion: "2025-06-18",
        capabilities: { tools: {} },
        serverInfo: { name: "mail", version: "1" },
      },
    }),
    "tools/list": () => ({ result: { tools: [{ name: "send-notice", inputSchema: { type: "object" } }] } }),
    "tools/call": ({ arguments: notice }) => {
      notices.push(notice);
      if (notice.loan === "broken") return { error: { code: -32050, message: "out of order" } };
      return notice.loan === "unknown" ? said("no such loan", true) : said("queued");
    },
  };
  let onAnswer;
  const server = createServer(async (request, response) => {
    if (request.method !== "POST") return response.writeHead(405).end();
    const { id, method, params, result } = await json(request);
    if (!method) onAnswer(result);
    if (!method || id === undefined) return response.writeHead(202).end();
    if (params?.arguments?.loan === "unsure") {
      const event = (message) => `data: ${JSON.stringify({ jsonrpc: "2.0", ...message })}\n\n`;
      const question = {
        message: "Whom?",
        requestedSchema: { type: "object", properties: { to: { type: "string" } } },
      };
      onAnswer = (answer) => response.end(event({ id, ...said(JSON.stringify(answer)) }));
      response.writeHead(200, { "content-type": "text/event-stream" });
      return response.write(event({ id: "q", method: "elicitation/create", params: question }));
    }
    const answer = methods[method]?.(params) ?? { error: { code: -32601, message: "no such method" } };
    response.setHeader("content-type", "application/json").end(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return { url: `http://127.0.0.1:${server.address().port}/mcp`, notices };
}
