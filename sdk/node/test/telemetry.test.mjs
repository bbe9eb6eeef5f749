import assert from "node:assert/strict";
import { beforeEach, test } from "node:test";

import { OpenTelemetry } from "@ai-sdk/otel";
import * as agents from "@openai/agents";
import { SpanStatusCode, context, trace } from "@opentelemetry/api";
import { AsyncLocalStorageContextManager } from "@opentelemetry/context-async-hooks";
import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from "@opentelemetry/sdk-trace-base";
import { generateText, registerTelemetry, tool } from "ai";
import { Host, run } from "toolcell";
import { codeMode } from "toolcell/ai-sdk";
import * as forAgents from "toolcell/openai-agents";
import { z } from "zod";

import { agentsModel, aiSdkModel } from "./mock-models.mjs";
import { during, openSession } from "./support.mjs";

const exporter = new InMemorySpanExporter();
trace.setGlobalTracerProvider(new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }));
context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable());
registerTelemetry(new OpenTelemetry());
beforeEach(() => exporter.reset());

const tracer = trace.getTracer("test");
const inSpan = (name, work) => tracer.startActiveSpan(name, (span) => work().finally(() => span.end()));
const spansNamed = (name) => exporter.getFinishedSpans().filter((span) => span.name === name);

/** From the root down to `span`, each as "tracer: name". */
function pathTo(span) {
  const parent = exporter
    .getFinishedSpans()
    .find((other) => other.spanContext().spanId === span.parentSpanContext?.spanId);
  return [...(parent ? pathTo(parent) : []), `${span.instrumentationScope.name}: ${span.name}`];
}

test("the AI SDK's span, the script's, the calls' and the tool's own are one tree for each user", async (t) => {
  const lookup = tool({
    inputSchema: z.object({ user: z.string() }),
    execute: ({ user }) => inSpan(`query ${user}`, async () => user),
  });
  async function converse(user) {
    const tools = during(t, await codeMode({ tools: { lookup } }));
    await inSpan(user, () =>
      generateText({ model: aiSdkModel(`await tools.lookup({ user: "${user}" })`), tools, prompt: "go" }),
    );
  }
  await Promise.all(["ann", "bob"].map(converse));
  for (const user of ["ann", "bob"]) {
    const path = pathTo(spansNamed(`query ${user}`)[0]);
    assert.equal(path[0], `test: ${user}`);
    assert.deepEqual(path.slice(-4, -1), [
      "gen_ai: execute_tool exec",
      "toolcell: execute_tool exec",
      "toolcell: execute_tool lookup",
    ]);
  }
});

test("with OpenAI Agents, each user has one tree in OpenTelemetry and one in the SDK's own trace", async (t) => {
  const sdkSpans = [];
  const ignore = async () => {};
  const processor = {
    onTraceStart: ignore,
    onTraceEnd: ignore,
    onSpanStart: ignore,
    forceFlush: ignore,
    shutdown: ignore,
  };
  // In place of the one that uploads.
  agents.setTraceProcessors([{ ...processor, onSpanEnd: async (span) => void sdkSpans.push(span) }]);
  const lookup = agents.tool({
    name: "lookup",
    description: "",
    parameters: z.object({}),
    execute: (_, { context: user }) => inSpan(`query ${user}`, async () => user),
  });
  const tools = during(t, await forAgents.codeMode({ tools: [lookup] }));
  const converse = (user) =>
    inSpan(user, () =>
      agents.run(new agents.Agent({ name: user, model: agentsModel("await tools.lookup({})"), tools }), "go", {
        context: user,
      }),
    );
  await Promise.all(["ann", "bob"].map(converse));

  for (const user of ["ann", "bob"]) {
    assert.deepEqual(pathTo(spansNamed(`query ${user}`)[0]), [
      `test: ${user}`,
      "toolcell: execute_tool exec",
      "toolcell: execute_tool lookup",
      `test: query ${user}`,
    ]);
  }
  const namesTo = (span) =>
    span ? [...namesTo(sdkSpans.find(({ spanId }) => spanId === span.parentId)), span.spanData] : [];
  const paths = sdkSpans
    .filter(({ spanData }) => spanData.name === "lookup")
    .map((span) => namesTo(span).flatMap(({ type, name }) => (["agent", "function"].includes(type) ? name : [])));
  assert.deepEqual(paths.sort(), [
    ["ann", "exec", "lookup"],
    ["bob", "exec", "lookup"],
  ]);
});

test("source and values are left out unless they are asked for", async () => {
  const tools = { echo: ({ word }) => word, fail: ({ word }) => Promise.reject(new Error(word)) };
  const script = 'text(await tools.echo({ word: "secret" })); await tools.fail({ word: "secret" })';
  await run(script, { tools });
  assert.doesNotMatch(
    JSON.stringify(exporter.getFinishedSpans().map(({ attributes, status, events }) => [attributes, status, events])),
    /secret/,
  );
  assert.deepEqual(
    exporter.getFinishedSpans().map(({ status }) => status.code),
    [SpanStatusCode.UNSET, SpanStatusCode.ERROR, SpanStatusCode.ERROR],
  );

  exporter.reset();
  await run(script, { tools, traceContent: true });
  const { attributes } = spansNamed("execute_tool echo")[0];
  assert.deepEqual(
    [attributes["gen_ai.tool.call.arguments"], attributes["gen_ai.tool.call.result"]],
    ['{"word":"secret"}', '"secret"'],
  );
  assert.equal(JSON.parse(spansNamed("execute_tool exec")[0].attributes["gen_ai.tool.call.arguments"]).code, script);
});

test("a call that never reaches this process has a span too", async () => {
  await run("await tools.pay()", { tools: { pay() {} }, policy: { default: "deny" } });
  assert.equal(spansNamed("execute_tool pay")[0].attributes["error.type"], "denied");
});

test("a program's spans are under its caller's", async (t) => {
  const session = await openSession(t, { tools: { pay() {} } });
  await inSpan("job", () => session.runProgram("await tools.pay()", { id: "p", store: { load: () => [], save() {} } }));
  await session.close();
  assert.deepEqual(pathTo(spansNamed("execute_tool pay")[0]), [
    "test: job",
    "toolcell: execute_tool exec",
    "toolcell: execute_tool pay",
  ]);
});

test("the death of the process ends its spans", async (t) => {
  const host = during(t, new Host());
  await assert.rejects(
    host.run("await tools.crash()", { tools: { crash: () => new Promise(() => process.kill(host.pid, "SIGKILL")) } }),
  );
  assert.deepEqual(
    exporter.getFinishedSpans().map(({ attributes }) => attributes["error.type"]),
    ["process_failed", "process_failed"],
  );
});
