import assert from "node:assert/strict";
import { test } from "node:test";

import {
  Agent,
  RunContext,
  RunToolApprovalItem,
  run,
  setTracingDisabled,
  tool,
  toolNamespace,
  webSearchTool,
} from "@openai/agents";
import { codeMode } from "toolcell/openai-agents";
import { z } from "zod";

import { agentsModel, attempts, counting, printed, waitTurn } from "./mock-models.mjs";
import { during, hanging, png } from "./support.mjs";

setTracingDisabled(true);

const cents = z.object({ cents: z.number() });
const payment = (name, more) =>
  tool({ name, description: `Does ${name}.`, parameters: cents, execute: (input) => input.cents, ...more });
const guardrail = (decide) => [{ name: "guard", run: async (data) => ({ behavior: decide(data) }) }];
const outputsSeenBy = (model) =>
  model.lastCall.request.input.filter(({ type }) => type === "function_call_result").map(({ output }) => output);

async function agentWith(t, options, ...turns) {
  return new Agent({ name: "clerk", model: agentsModel(...turns), tools: during(t, await codeMode(options)) });
}

async function linesOf(t, options, script, context) {
  const agent = await agentWith(t, options, script);
  await run(agent, "go", { context });
  return printed(outputsSeenBy(agent.model)[0].text);
}

test("two users at once call tools, see an image, approve, and one cancels", async (t) => {
  const slow = hanging();
  const parameters = z.object({});
  const tools = [
    payment("orders", { parameters, execute: (_, { context }) => [`${context.user}-1`] }),
    payment("chart", { parameters, execute: () => ({ type: "image", image: { data: png, mediaType: "image/png" } }) }),
    payment("refund", { needsApproval: true }),
    payment("slow", { parameters, execute: (_, __, { signal }) => slow.until(signal) }),
  ];
  const onApproval = (_, call) => ({ approve: call.context.runContext.context.user === "ann", reason: "not you" });
  async function converse(user, turns, signal) {
    const first = 'store("orders", await tools.orders({})); image(await tools.chart({}))';
    const second = `yield_control(); ${attempts("refund({ cents: 5 })")}; text(load("orders"))`;
    const agent = await agentWith(t, { tools, onApproval }, first, second, waitTurn, ...turns);
    const result = await run(agent, "go", { context: { user }, signal }).catch((error) => error);
    return { result, outputs: outputsSeenBy(agent.model), offered: agent.model.firstCall.request.tools };
  }

  const controller = new AbortController();
  slow.started.then(() => controller.abort());
  const [ann, bob] = await Promise.all([
    converse("ann", []),
    converse("bob", ["await tools.slow({})"], controller.signal),
  ]);
  await slow.aborted;

  assert.deepEqual([ann.result.finalOutput, bob.result.name], ["done", "AbortError"]);
  assert.deepEqual(
    ann.offered.map(({ name }) => name),
    ["exec", "wait"],
  );
  assert.match(ann.offered[0].description, /Does orders/);
  for (const { outputs } of [ann, bob]) assert.equal(outputs[0].at(-1).image, `data:image/png;base64,${png}`);
  assert.deepEqual(printed(ann.outputs[2].text), ["5", '["ann-1"]']);
  assert.match(printed(bob.outputs[2].text).join(), /^rejected: .*not you.*,\["bob-1"\]$/);
});

/** What the last of the turns prints, in a run with that context. */
async function lastLine(tools, context, ...turns) {
  const agent = new Agent({ name: "clerk", model: agentsModel(...turns), tools });
  await run(agent, "go", { context });
  return printed(outputsSeenBy(agent.model).at(-1).text).at(-1);
}

test("runs of the same tools share nothing", async (t) => {
  const [tools, context] = [during(t, await codeMode({ tools: [] })), {}];
  assert.equal(await lastLine(tools, context, counting, counting), "2");
  assert.equal(await lastLine(tools, context, counting), "1");
});

test("the conversations that were used last are kept, and so is one whose script is running", async (t) => {
  const options = { tools: [], conversationOf: ({ context }) => context.chat, maxConversations: 2 };
  const tools = during(t, await codeMode(options));
  async function visit(chats) {
    let counts = "";
    for (const chat of chats) counts += await lastLine(tools, { chat }, counting);
    return counts;
  }
  assert.equal(await visit("abacab"), "112131");
  await lastLine(tools, { chat: "a" }, "text(0); yield_control(); await new Promise((wake) => setTimeout(wake, 1e6))");
  assert.equal(await visit("cdac"), "1141");
  await assert.rejects(lastLine(tools, {}, counting), /conversationOf must give a string/);
});

test("a predicate for approval sees the run's context, and the input as the tool will", async (t) => {
  const execute = t.mock.fn(({ account }) => account);
  const parameters = z.object({ account: z.string().trim() });
  const close = payment("close", {
    parameters,
    execute,
    needsApproval: async ({ context }, { account }) => account === context.guarded,
  });
  const script = attempts('close({ account: "old" })', 'close({ account: " main " })');
  assert.match((await linesOf(t, { tools: [close] }, script, { guarded: "main" })).join("|"), /^old\|rejected: /);
  assert.equal(execute.mock.callCount(), 1);
});

test("isEnabled and a standing rejection hold", async (t) => {
  const tools = [
    payment("admin", { isEnabled: ({ agent }) => agent.name !== "clerk" }),
    payment("pay", { needsApproval: true }),
  ];
  const agent = await agentWith(
    t,
    { tools, onApproval: () => true },
    attempts("admin({ cents: 1 })", "pay({ cents: 1 })"),
  );
  const context = new RunContext();
  const earlier = new RunToolApprovalItem({ type: "function_call", name: "pay", callId: "c", arguments: "{}" }, agent);
  context.rejectTool(earlier, { alwaysReject: true });
  await run(agent, "go", { context });
  assert.match(outputsSeenBy(agent.model)[0].text, /rejected: admin is not enabled.*\nrejected: pay has been rejected/);
});

test("a tool that ends the run cannot be called", async (t) => {
  const agent = await agentWith(t, { tools: [payment("pay")] }, attempts("pay({ cents: 1 })"));
  agent.toolUseBehavior = { stopAtToolNames: ["pay"] };
  await run(agent, "go");
  assert.match(outputsSeenBy(agent.model)[0].text, /rejected: pay ends the run/);
});

test("guardrails reject a call's input and withhold its output", async (t) => {
  const execute = t.mock.fn(() => "secret");
  const reject = ({ agent, toolCall }) => ({
    type: "rejectContent",
    message: `${agent.name} may not ${toolCall.name}`,
  });
  const tools = [
    payment("pay", { execute, inputGuardrails: guardrail(reject) }),
    payment("read", { execute, outputGuardrails: guardrail(reject) }),
  ];
  const lines = await linesOf(t, { tools }, attempts("pay({ cents: 1 })", "read({ cents: 1 })"));
  assert.deepEqual(
    [lines, execute.mock.callCount()],
    [["rejected: clerk may not pay", "rejected: clerk may not read"], 1],
  );
});

for (const side of ["input", "output"]) {
  for (const start of ["", "yield_control(); await new Promise((wake) => setTimeout(wake, 50));"]) {
    test(`an ${side} tripwire ends the run, though the script catches it${start && " after yielding"}`, async (t) => {
      const later = t.mock.fn();
      const tools = [
        payment("pay", { [`${side}Guardrails`]: guardrail(() => ({ type: "throwException" })) }),
        payment("later", { execute: later }),
      ];
      const agent = await agentWith(
        t,
        { tools },
        start + attempts("pay({ cents: 1 })", "later({ cents: 1 })"),
        waitTurn,
      );
      await assert.rejects(run(agent, "go"), new RegExp(`Tool ${side} guardrail triggered`));
      assert.equal(later.mock.callCount(), 0);
    });
  }
}

test("a nested call has the SDK's validation, timeout, hooks and namespace", async (t) => {
  const tools = [
    payment("even", { parameters: z.object({ cents: z.number().refine((n) => n % 2 === 0) }) }),
    payment("stuck", { timeoutMs: 1, timeoutBehavior: "raise_exception", execute: () => new Promise(() => {}) }),
    ...toolNamespace({
      name: "bank",
      description: "The bank.",
      tools: [payment("pay", { needsApproval: async () => false })],
    }),
  ];
  const agent = await agentWith(
    t,
    { tools },
    attempts("even({ cents: 1 })", "stuck({ cents: 1 })", "bank__pay({ cents: 1 })"),
  );
  const started = [];
  agent.on("agent_tool_start", (_, { name }) => started.push(name));
  await run(agent, "go");
  assert.match(
    printed(outputsSeenBy(agent.model)[0].text).join("|"),
    /^\w+: An error occurred.*\|\w+: .*timed out.*\|1$/,
  );
  assert.deepEqual(started, ["exec", "even", "stuck", "pay"]);
});

test("another agent can be a script's tool", async (t) => {
  const tools = [new Agent({ name: "poet", model: agentsModel() }).asTool({ toolName: "poet" })];
  assert.deepEqual(await linesOf(t, { tools }, attempts('poet({ input: "a haiku" })')), ["done"]);
});

test("a model's bad arguments do not end the run", async (t) => {
  const agent = await agentWith(t, { tools: [] }, { name: "exec", input: "{oops" }, { name: "wait", input: {} });
  assert.equal((await run(agent, "go")).finalOutput, "done");
  assert.match(outputsSeenBy(agent.model)[1].text, /cell_id/);
});

test("what a script could not call safely is refused at the start", async () => {
  const policy = { rules: [{ decision: "allow", tool: "pay" }] };
  await assert.rejects(codeMode({ tools: [payment("pay", { needsApproval: true })], policy }), /would skip/);
  await assert.rejects(codeMode({ tools: [webSearchTool()] }), /web_search, which is not a function tool/);
  await assert.rejects(
    codeMode({ tools: [payment("pay", { allowedCallers: ["direct"] })] }),
    /pay, whose allowedCallers/,
  );
  await assert.rejects(codeMode({ tools: [payment("pay"), payment("pay")] }), /two tools are named pay/);
});
