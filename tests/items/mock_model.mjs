// Runs an agent sample against a model that is played on loopback, and checks the conversation that it keeps.
// Usage: node mock_model.mjs PROGRAM [ARGUMENT...]

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { promisify } from "node:util";

import { exec, scratchFolder } from "./client.mjs";

const script = `yield_control();
const orders = await Promise.all(["A1", "B2"].map((order_id) => tools.get_order({ order_id })));
const total = orders[0].cents + orders[1].cents;
await tools.apply_patch("*** Begin Patch\\n*** Add File: total.txt\\n+" + total + "\\n*** End Patch");
text(total);`;

/** What the model says in each turn, given the outputs that the last one brought. */
const turns = [
  () => [{ type: "reasoning", id: "rs_1", summary: [] }, exec("call_1", script)],
  ([yielded]) => {
    const [, cell_id] = JSON.stringify(yielded.output).match(/Script running with cell ID (\d+)/);
    return [
      {
        type: "function_call",
        call_id: "call_2",
        name: "wait",
        arguments: JSON.stringify({ cell_id, yield_time_ms: 200000 }),
      },
    ];
  },
  ([done]) => [
    {
      type: "message",
      role: "assistant",
      content: [{ type: "output_text", text: `They come to ${done.output[1].text}.` }],
    },
  ],
];

let conversation = [{ role: "user", content: "What do orders A1 and B2 come to?" }];
let awaited = [];
const server = createServer(async (request, response) => {
  assert.equal(request.url, "/v1/responses");
  assert.equal(request.headers.authorization, "Bearer mock-key");
  const { input, tools, model } = await json(request);
  assert.equal(model, "mock");
  assert.match(tools.find((tool) => tool.name === "exec").description, /get_order/);
  assert.deepEqual(input.slice(0, conversation.length), conversation);
  const outputs = input.slice(conversation.length);
  assert.deepEqual(
    outputs.map((item) => [item.type, item.call_id]),
    awaited,
  );

  const output = turns.shift()(outputs);
  conversation = [...input, ...output];
  awaited = output.filter((item) => item.call_id).map((call) => [`${call.type}_output`, call.call_id]);
  response.setHeader("content-type", "application/json").end(JSON.stringify({ object: "response", output }));
});
await once(server.listen(0, "127.0.0.1"), "listening");

const cwd = scratchFolder();
const env = {
  PATH: `${process.env.TOOLCELL_BIN}:${process.env.PATH}`,
  OPENAI_BASE_URL: `http://127.0.0.1:${server.address().port}/v1`,
  OPENAI_API_KEY: "mock-key",
  OPENAI_MODEL: "mock",
};
const [program, ...rest] = process.argv.slice(2);
const { stdout } = await promisify(execFile)(program, [...rest, conversation[0].content], { cwd, env });
server.close();
assert.equal(stdout, "They come to 5450.\n");
assert.equal(readFileSync(join(cwd, "total.txt"), "utf8"), "5450\n");
