// A whole agent: the model writes scripts, and `toolcell items` runs them in the current folder.
// It needs toolcell on PATH.
//
//   npm install
//   OPENAI_BASE_URL=… OPENAI_API_KEY=… OPENAI_MODEL=… node agent.mjs "What do orders A1 and B2 come to?"

import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

import OpenAI from "openai";

const getOrder = {
  type: "function",
  name: "get_order",
  description: "Gives an order's total.",
  parameters: { type: "object", properties: { order_id: { type: "string" } }, required: ["order_id"] },
  output_schema: { type: "object", properties: { cents: { type: "integer" } }, required: ["cents"] },
  allowed_callers: ["programmatic"],
};
const orderCents = new Map([
  ["A1", 1250],
  ["B2", 4200],
]);

const toolcell = spawn("toolcell", ["items", "--approvals", "deny"], { stdio: ["pipe", "pipe", "inherit"] });
const lines = createInterface({ input: toolcell.stdout })[Symbol.asyncIterator]();

/** @param {object} item */
const send = (item) => toolcell.stdin.write(`${JSON.stringify(item)}\n`);

async function receive() {
  const line = await lines.next();
  if (line.done) throw new Error("toolcell has ended");
  const item = JSON.parse(line.value);
  if (item.type === "toolcell.error") throw new Error(item.message);
  return item;
}

/**
 * Answers what a script or the model asks of this process.
 * @param {any} item
 */
function serve(item) {
  if (item.type === "function_call") {
    const cents = orderCents.get(JSON.parse(item.arguments).order_id);
    const result = cents === undefined ? { error: "there is no such order" } : { output: JSON.stringify({ cents }) };
    send({ type: "function_call_output", call_id: item.call_id, ...result });
  } else if (item.type === "toolcell.request") {
    send({ type: "toolcell.response", id: item.id, error: "nobody is here to ask" });
  }
}

/**
 * Has toolcell run a response's calls, and returns their outputs.
 * @param {OpenAI.Responses.ResponseOutputItem[]} items
 * @returns {Promise<OpenAI.Responses.ResponseInputItem[]>}
 */
async function run(items) {
  const calls = items.filter((item) => item.type === "function_call" || item.type === "custom_tool_call");
  calls.forEach(send);
  const outputs = [];
  while (outputs.length < calls.length) {
    const item = await receive();
    if (item.type.endsWith("_output")) outputs.push(item);
    else serve(item);
  }
  return outputs;
}

send({ type: "toolcell.open", tools: [getOrder] });
const { tools } = await receive();

const openai = new OpenAI();
/** @type {any[]} */
const input = [{ role: "user", content: process.argv[2] }];
for (;;) {
  const response = await openai.responses.create({ model: process.env.OPENAI_MODEL, tools, input });
  if (response.output_text) console.log(response.output_text);
  const outputs = await run(response.output);
  if (outputs.length === 0) break;
  input.push(...response.output, ...outputs);
}
toolcell.stdin.end();
