import assert from "node:assert/strict";

import { toolcell, typeErrors, write } from "./support.mjs";

const id = { type: "integer", minimum: 1 };
const tools = [
  { name: "admin.tools.list", command: ["cat"] },
  { name: "n".repeat(70), parameters: { type: "object" }, command: ["cat"] },
  { name: "查询 订单", parameters: { oneOf: [{ properties: { id } }, { properties: { tags: { type: "array" } } }] }, command: ["cat"] },
  { name: "strictly", strict: true, parameters: { properties: { id }, required: ["id"] }, output_schema: { type: "object" }, command: ["cat"] },
  { type: "custom", name: "jot", format: { type: "grammar", syntax: "regex", definition: ".+" }, command: ["cat"] },
  { type: "namespace", name: "my server", tools: [{ name: "a.b", command: ["cat"] }, { name: "c", command: ["cat"] }] },
];
const pixel = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const scripts = [
  `text(1); image("data:image/jpeg;base64,${pixel}", "original")`,
  `image("data:image/svg+xml;base64,PHN2ZyB4bWxucz0iIi8+"); image("data:image/png;base64,%"); text(" ")`,
  "throw new Error('no')",
];

function exchange(open, calls) {
  const lines = [open, ...calls.map((call, request) => ({ type: "toolcell.answer", request, call }))];
  const input = lines.map((line) => `${JSON.stringify(line)}\n`).join("");
  const replies = toolcell(["items", "--no-builtin-tools"], input).trim().split("\n").map((line) => JSON.parse(line));
  return { list: replies.find((line) => line.type === "toolcell.opened").tools, outputs: replies.filter((line) => line.type === "toolcell.answered").flatMap((line) => line.output) };
}

const types = {
  responses: ["OpenAI.Responses.Tool", "OpenAI.Responses.ResponseInputItem"],
  chat: ["OpenAI.ChatCompletionTool", "OpenAI.ChatCompletionMessageParam"],
  anthropic: ["Anthropic.Tool", "Anthropic.ToolResultBlockParam"],
};
let source = `import type OpenAI from "openai";\nimport type Anthropic from "@anthropic-ai/sdk";\n`;
for (const [format, [toolType, outputType]] of Object.entries(types)) {
  const open = { type: "toolcell.open", format, mixed: true, functions_only: format === "chat", tools };
  const { list } = exchange(open, []);
  const declared = list.flatMap((entry) => entry.tools?.map((member) => ({ ...member, namespace: entry.name })) ?? entry.function ?? entry);
  for (const { name, namespace = "none", parameters, input_schema } of declared) {
    for (const each of [name, namespace]) assert.match(each, /^[a-zA-Z0-9_-]{1,64}$/);
    const schema = parameters ?? input_schema;
    if (schema) assert.ok(schema.type === "object" && schema.properties && !schema.oneOf, name);
  }
  assert.equal(JSON.stringify(declared.find((tool) => tool.name === "strictly")).includes('"minimum":'), format !== "anthropic");

  const direct = declared.filter(({ name }) => !["exec", "wait"].includes(name));
  const calls = [
    ...scripts.map((code) => ({ name: "exec", arguments: JSON.stringify({ code }) })),
    ...direct.map(({ name, namespace }) => ({ name, namespace, arguments: name === "jot" ? '{"input":"x"}' : '{"id":1}' })),
  ];
  const { outputs } = exchange(open, calls.map((call, n) => ({ type: "function_call", call_id: `c${n}`, ...call })));
  assert.ok(outputs.length >= calls.length);
  assert.doesNotMatch(JSON.stringify(outputs), /no tool named|image\/(svg|jpeg)/);
  source += `export const ${format}Tools: ${toolType}[] = ${JSON.stringify(list, null, 1)};\n`;
  source += `export const ${format}Outputs: ${outputType}[] = ${JSON.stringify(outputs, null, 1)};\n`;
}

assert.equal(typeErrors([write("requests.mts", source)], "--skipLibCheck"), "");
const wrong = source.replace('"media_type": "image/png"', '"media_type": "image/svg+xml"');
assert.notEqual(typeErrors([write("wrong.mts", wrong)], "--skipLibCheck"), "");
console.log("tsc accepts the tools and outputs for Responses, Chat Completions and Anthropic");
