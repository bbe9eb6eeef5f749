import assert from "node:assert/strict";
import { test } from "node:test";

import { convertToModelMessages, generateText, jsonSchema, stepCountIs, streamText, tool } from "ai";
import { Host } from "toolcell";
import { codeMode } from "toolcell/ai-sdk";
import { z } from "zod";

import { aiSdkModel, attempts, counting, printed, waitTurn } from "./mock-models.mjs";
import { during, hanging, png } from "./support.mjs";

const cents = z.object({ cents: z.number().default(9999) });
const payment = (more) => tool({ inputSchema: cents, execute: (input) => input.cents, ...more });
const generate = (model, tools, more) =>
  generateText({ model, tools, prompt: "go", stopWhen: stepCountIs(9), ...more });
const outputsSeenBy = (model) =>
  model.doGenerateCalls
    .at(-1)
    .prompt.filter(({ role }) => role === "tool")
    .map(({ content }) => content[0].output);

async function linesOf(t, options, script, settings) {
  const model = aiSdkModel(script);
  await generate(model, during(t, await codeMode(options)), settings);
  return printed(outputsSeenBy(model)[0].value);
}

test("two users at once call tools, see an image, approve, and one cancels", async (t) => {
  const slow = hanging();
  const tools = {
    orders: tool({
      description: "Lists orders.",
      inputSchema: z.object({}),
      execute: (_, { context }) => [`${context.user}-1`],
    }),
    chart: tool({
      inputSchema: z.object({}),
      execute: () => png,
      toModelOutput: ({ output }) => ({
        type: "content",
        value: [{ type: "file", mediaType: "image/png", data: { type: "data", data: output } }],
      }),
    }),
    refund: payment({ needsApproval: true }),
    slow: tool({ inputSchema: z.object({}), execute: (_, { abortSignal }) => slow.until(abortSignal) }),
  };
  async function converse(user, lastTurn, abortSignal) {
    const model = aiSdkModel(
      'store("orders", await tools.orders({})); image(await tools.chart({}))',
      `yield_control(); ${attempts("refund({ cents: 5 })")}; text(load("orders"))`,
      waitTurn,
      lastTurn,
    );
    const scripts = during(
      t,
      await codeMode({ tools, onApproval: () => ({ approve: user === "ann", reason: "not you" }) }),
    );
    const result = await generate(model, scripts, { abortSignal, toolsContext: { exec: { user } } }).catch(
      (error) => error,
    );
    return { result, outputs: outputsSeenBy(model), offered: model.doGenerateCalls[0].tools };
  }

  const controller = new AbortController();
  slow.started.then(() => controller.abort());
  const [ann, bob] = await Promise.all([
    converse("ann", { text: "bye" }),
    converse("bob", "await tools.slow({})", controller.signal),
  ]);
  await slow.aborted;

  assert.deepEqual([ann.result.text, bob.result.name], ["bye", "AbortError"]);
  assert.deepEqual(
    ann.offered.map(({ name }) => name),
    ["exec", "wait"],
  );
  assert.match(ann.offered[0].description, /Lists orders/);
  for (const { outputs } of [ann, bob]) assert.deepEqual(outputs[0].value.at(-1).data, { type: "data", data: png });
  assert.deepEqual(printed(ann.outputs[2].value), ["5", '["ann-1"]']);
  assert.match(printed(bob.outputs[2].value).join(), /^rejected: .*not you.*,\["bob-1"\]$/);
});

const go = { role: "user", content: "go" };
const runners = { generateText, streamText };

/** Gives what the run's scripts printed, and the messages with which the conversation would go on. */
async function turnOf(runner, tools, messages, ...turns) {
  const result = await runner({ model: aiSdkModel(...turns), tools, messages, stopWhen: stepCountIs(9) });
  const outputs = (await result.steps).flatMap(({ toolResults }) => toolResults.map(({ output }) => output));
  const texts = outputs.map(({ content }) => content[1]?.text);
  return { outputs, texts, next: JSON.parse(JSON.stringify([...messages, ...(await result.responseMessages), go])) };
}

for (const [name, runner] of Object.entries(runners)) {
  test(`with ${name}, users of the same tools share no store, result or approval`, async (t) => {
    const onApproval = t.mock.fn(() => ({ approve: true, scope: "session" }));
    const tools = during(t, await codeMode({ tools: { pay: payment({ needsApproval: true }) }, onApproval }));
    const opening = [go];
    const script = `${counting}; await tools.pay({})`;
    const ann = await turnOf(runner, tools, opening, script, `${script}; image("data:image/png;base64,${png}")`);
    const bob = await turnOf(runner, tools, opening, 'text(load("@1.1"))', script);
    const annAgain = await turnOf(runner, tools, ann.next.toSpliced(1, 2), script);
    assert.deepEqual([ann.texts, bob.texts, annAgain.texts], [["1", "2"], ["undefined", "1"], ["3"]]);
    assert.equal(onApproval.mock.callCount(), 2);
  });

  test(`with ${name}, the calls of a first step share their session`, async (t) => {
    const tools = during(t, await codeMode({ tools: {} }));
    const { texts } = await turnOf(runner, tools, [go], ['store("a", 1)', 'store("b", 2)'], 'load("a") + load("b")');
    assert.equal(texts.at(-1), "3");
  });

  test(`with ${name}, no script runs under a toolApproval that codeMode was not given`, async (t) => {
    const warn = t.mock.method(process, "emitWarning", () => {});
    const pay = payment({ execute: t.mock.fn() });
    const toolApproval = ({ toolCall }) => (toolCall.toolName === "pay" ? "denied" : undefined);
    async function outcomeWith(options) {
      const tools = during(t, await codeMode({ tools: { pay }, ...options }));
      const result = await runner({ model: aiSdkModel(attempts("pay({})")), tools, prompt: "go", toolApproval });
      const { error, output } = (await result.content).at(-1);
      return error?.message ?? output.content[1].text;
    }
    assert.match(await outcomeWith({}), /Give it to codeMode too/);
    assert.match(await outcomeWith({ toolApproval }), /^rejected: /);
    assert.deepEqual([pay.execute.mock.callCount(), warn.mock.callCount()], [0, 1]);
  });
}

test("a user's approval of exec does not stand in for the run's toolApproval", async (t) => {
  t.mock.method(process, "emitWarning", () => {});
  const pay = payment({ execute: t.mock.fn() });
  const settings = { tools: during(t, await codeMode({ tools: { pay } })), toolApproval: () => "user-approval" };
  const asked = await generateText({ ...settings, model: aiSdkModel("await tools.pay({})"), messages: [go] });
  const response = { type: "tool-approval-response", approvalId: asked.content.at(-1).approvalId, approved: true };
  const messages = structuredClone([go, ...asked.responseMessages, { role: "tool", content: [response] }]);
  const { responseMessages } = await generateText({ ...settings, model: aiSdkModel(), messages });
  assert.match(responseMessages[0].content[0].output.value, /Give it to codeMode too/);
  assert.equal(pay.execute.mock.callCount(), 0);
});

test("a conversation goes on from the messages of a chat's page", async (t) => {
  const tools = during(t, await codeMode({ tools: {} }));
  const [output] = (await turnOf(generateText, tools, [go], counting)).outputs;
  const parts = [{ type: "tool-exec", toolCallId: "c", state: "output-available", input: {}, output }];
  const counts = [];
  for (const options of [{ tools }, undefined]) {
    const messages = await convertToModelMessages([{ role: "assistant", parts }], options);
    counts.push(...(await turnOf(generateText, tools, [...messages, go], counting)).texts);
  }
  assert.deepEqual(counts, ["2", "3"]);
});

test("conversationOf names the session whatever the messages are", async (t) => {
  const ids = ["a", "b", "a"];
  const tools = during(t, await codeMode({ tools: {}, conversationOf: () => ids.shift() }));
  assert.deepEqual((await turnOf(generateText, tools, [go], counting, counting, counting)).texts, ["1", "1", "2"]);
});

test("needsApproval holds as a flag, and as a predicate that sees the parsed input", async (t) => {
  const tools = {
    always: payment({ needsApproval: true }),
    large: payment({ needsApproval: (input) => input.cents > 100 }),
  };
  const lines = await linesOf(t, { tools }, attempts("always({ cents: 1 })", "large({ cents: 1 })", "large({})"));
  assert.deepEqual(
    lines.map((line) => line.split(":")[0]),
    ["rejected", "1", "rejected"],
  );
});

test("toolApproval holds by name, and wins over needsApproval", async (t) => {
  const tools = { asked: payment(), denied: payment(), waived: payment({ needsApproval: true }), limited: payment() };
  const limited = t.mock.fn((input, { runtimeContext }) => (input.cents > runtimeContext.limit ? "denied" : undefined));
  const toolApproval = {
    asked: "user-approval",
    denied: { type: "denied", reason: "never" },
    waived: "approved",
    limited,
  };
  const onApproval = t.mock.fn(() => true);
  const script = attempts("asked({})", "denied({})", "waived({})", "limited({ cents: 1 })", "limited({})");
  const lines = await linesOf(t, { tools, toolApproval, runtimeContext: { limit: 5 }, onApproval }, script);
  assert.match(lines.join("|"), /^9999\|rejected: .*never.*\|9999\|1\|rejected: /);
  assert.deepEqual([onApproval.mock.callCount(), limited.mock.callCount()], [1, 2]);
});

test("an approval for the session does not lift a denial", async (t) => {
  const toolApproval = ({ toolCall }) => (toolCall.input.cents > 100 ? "denied" : "user-approval");
  const options = { tools: { pay: payment() }, toolApproval, onApproval: () => ({ approve: true, scope: "session" }) };
  assert.match((await linesOf(t, options, attempts("pay({ cents: 1 })", "pay({})"))).join("|"), /^1\|rejected: /);
});

test("a nested call has the SDK's validation of input and context, its hooks, and its last streamed value", async (t) => {
  const contextSchema = z.object({ key: z.string() });
  const tools = {
    odd: payment({
      inputSchema: jsonSchema(
        { type: "object" },
        { validate: () => ({ success: false, error: new Error("too odd") }) },
      ),
    }),
    keyed: payment({ contextSchema, execute: (_, { context, messages }) => context.key + messages.length }),
    keyless: payment({ contextSchema }),
    hooked: payment({ onInputAvailable: () => Promise.reject(new Error("stop")) }),
    streamed: payment({
      execute: async function* () {
        yield* ["first", "last"];
      },
    }),
  };
  const script = attempts("odd({})", "keyed({})", "keyless({})", "hooked({})", "streamed({})");
  const lines = await linesOf(t, { tools, toolsContext: { keyed: { key: "k" } } }, script);
  assert.match(lines.join("|"), /^invalid_arguments: too odd\|k1\|.*expected object.*: stop\|last$/);
});

test("a script sees no more than toModelOutput shows", async (t) => {
  const user = payment({
    execute: () => ({ name: "ann", password: "x" }),
    toModelOutput: ({ output }) => ({ type: "json", value: { name: output.name } }),
  });
  assert.deepEqual(await linesOf(t, { tools: { user } }, attempts("user({})")), ['{"name":"ann"}']);
});

test("what a script could not call safely is refused at the start", async () => {
  await assert.rejects(codeMode({ tools: { confirm: tool({ inputSchema: cents }) } }), /confirm, which has no execute/);
  await assert.rejects(codeMode({ tools: { pay: payment() }, toolApproval: { pya: "denied" } }), /names pya/);
  const policy = { rules: [{ decision: "allow", tool: "p*" }] };
  await assert.rejects(codeMode({ tools: { pay: payment({ needsApproval: true }) }, policy }), /would skip/);
  await assert.rejects(codeMode({ tools: { pay: payment() }, toolApproval: { pay: "user-approval" }, policy }), /skip/);
  const asSpelled = { rules: [{ decision: "allow", tool: "_fa_pay" }] };
  await assert.rejects(codeMode({ tools: { "2fa-pay": payment({ needsApproval: true }) }, policy: asSpelled }), /skip/);
});

test("a failed script is an error for the model, and the tools outlive their process", async (t) => {
  const host = during(t, new Host());
  const tools = await codeMode({
    host,
    tools: { crash: payment({ execute: () => new Promise(() => process.kill(host.pid, "SIGKILL")) }) },
  });
  const model = aiSdkModel("await tools.crash({})", "null.x", "text(1)");
  await generate(model, tools);
  const [crashed, failed, fine] = outputsSeenBy(model);
  assert.match(crashed.value, /SIGKILL/);
  assert.deepEqual([failed.type, printed(fine.value)], ["error-text", ["1"]]);
});
