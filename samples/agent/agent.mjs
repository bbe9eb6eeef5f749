// A whole agent: the model writes scripts, and toolcell runs them in the current folder.
//
//   ../../dev package && npm install
//   OPENAI_BASE_URL=… OPENAI_API_KEY=… OPENAI_MODEL=… node agent.mjs "What do orders A1 and B2 come to?"

import OpenAI from "openai";
import { Host, tool } from "toolcell";

const orderCents = new Map([
  ["A1", 1250],
  ["B2", 4200],
]);

const getOrder = tool({
  description: "Gives an order's total.",
  input: { type: "object", properties: { order_id: { type: "string" } }, required: ["order_id"] },
  output: { type: "object", properties: { cents: { type: "integer" } }, required: ["cents"] },
  execute({ order_id }) {
    if (!orderCents.has(order_id)) throw new Error("there is no such order");
    return { cents: orderCents.get(order_id) };
  },
});

const session = await new Host().session({ workspace: ".", tools: { get_order: getOrder } });
/** @type {OpenAI.Responses.Tool[]} */
const tools = await session.modelTools("responses");

const openai = new OpenAI();
/** @type {any[]} */
const input = [{ role: "user", content: process.argv[2] }];
for (;;) {
  const response = await openai.responses.create({ model: process.env.OPENAI_MODEL, tools, input });
  if (response.output_text) console.log(response.output_text);
  const calls = response.output.filter(({ type }) => type === "function_call" || type === "custom_tool_call");
  if (calls.length === 0) break;
  input.push(...response.output);
  for (const call of calls) input.push((await session.answer(call)).output);
}
