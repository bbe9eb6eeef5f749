// The decisions of a program's workflow and activities, with this file in Temporal's place. `./dev interop temporal`
// has the checks that need a server.

import assert from "node:assert/strict";
import { test } from "node:test";

import { asyncLocalStorage } from "@temporalio/activity";
import { Host } from "toolcell";
import { programActivities, toolActivities } from "toolcell/temporal";
import { z } from "zod";

import { ProgramState } from "../dist/temporal/state.js";
import { allGone, during, processTree } from "./support.mjs";

const KiB = 1024;
const small = { payloadBytes: 64 * KiB };
const elsewhere = { taskQueue: "other" };
const asPayload = (value) => JSON.parse(JSON.stringify(value));

function inActivity(work, cancellationSignal = new AbortController().signal) {
  return asyncLocalStorage.run({ info: { heartbeatTimeoutMs: 8000 }, heartbeat() {}, cancellationSignal }, work);
}

function killIfThere(pid) {
  try {
    process.kill(pid, "SIGKILL");
  } catch (error) {
    if (error.code !== "ESRCH") throw error;
  }
}

/** A worker with a process of its own, whose cells do not expire during a test. */
async function workerFor(t, options) {
  const host = during(t, new Host());
  const cells = [];
  const onEvent = ({ type }) => type === "cell_started" && cells.push(type);
  const { toolcellStep } = await programActivities({ host, keepCellMs: 600_000, onEvent, ...options });
  return { host, cells, step: (step) => inActivity(() => toolcellStep(asPayload(step))) };
}

/** Does what `toolcellProgram` does, one step at a time. */
class Workflow {
  history = { events: 0, bytes: 0 };
  time = Date.now();
  /** The calls that have been started and not answered. */
  running = [];
  steps = [];

  constructor(code, context) {
    this.state = new ProgramState("w", { code, context });
  }

  async step(worker) {
    const step = this.state.nextStep(this.time, this.history);
    const result = asPayload(await worker.step(step));
    this.steps.push({ replayed: Boolean(step.replay), status: result.status, bytes: JSON.stringify(result).length });
    if (result.status === "no_cell") {
      this.state.cellLost();
      return this.step(worker);
    }
    if (result.status === "paused") {
      this.state.paused(result);
      this.running.push(...result.calls);
    }
    return result;
  }

  answerAll(valueOf = (call) => call.arguments) {
    for (const call of this.running.splice(0)) this.state.callEnded({ id: call.id, value: valueOf(call) });
  }

  async finish(worker, valueOf) {
    for (;;) {
      this.answerAll(valueOf);
      const { output } = await this.step(worker);
      if (output) return output;
    }
  }
}

const series = "let sum = 0; for (let n = 1; n <= 5; ++n) sum += (await tools.echo({ n })).n; text(sum)";

test("a worker that has the cell is sent only what is new", async (t) => {
  const worker = await workerFor(t, { tools: { echo: elsewhere } });
  const workflow = new Workflow(series);
  assert.deepEqual(await workflow.finish(worker), { status: "completed", result: "15", media: [] });
  assert.deepEqual(
    workflow.steps.map(({ replayed }) => replayed),
    [true, false, false, false, false, false],
  );
  assert.equal(worker.cells.length, 1);
});

test("workers take turns with a program, and give out no call twice", async (t) => {
  const workers = [
    await workerFor(t, { tools: { echo: elsewhere } }),
    await workerFor(t, { tools: { echo: elsewhere } }),
  ];
  const workflow = new Workflow("text(await Promise.all([1, 2, 3].map(async (n) => (await tools.echo({ n })).n)))");
  await workflow.step(workers[0]);
  let result;
  for (const turn of [1, 0, 1]) {
    const call = workflow.running.pop();
    workflow.state.callEnded({ id: call.id, value: call.arguments });
    result = await workflow.step(workers[turn]);
    assert.deepEqual(result.calls ?? [], []);
  }
  assert.equal(result.output.result, "[1,2,3]");
});

test("a step whose result was lost can be taken again", async (t) => {
  const worker = await workerFor(t, { tools: { echo: elsewhere } });
  const workflow = new Workflow(series);
  await workflow.step(worker);
  workflow.answerAll();
  const lost = await worker.step(workflow.state.nextStep(workflow.time, workflow.history));
  assert.deepEqual(await workflow.step(worker), asPayload(lost));
  assert.equal((await workflow.finish(worker)).result, "15");
});

test("a program goes on after its kept cell, or the whole process, is killed", async (t) => {
  const worker = await workerFor(t, { tools: { echo: elsewhere } });
  const workflow = new Workflow(series);
  await workflow.step(worker);
  const pids = processTree(worker.host.pid);
  process.kill(worker.host.pid, "SIGKILL");
  await allGone(pids);
  assert.equal((await workflow.finish(worker)).result, "15");
});

test("a cell that is killed during a step fails that step, and does not end the program", async (t) => {
  const host = during(t, new Host());
  const onEvent = ({ type, code }) => {
    if (type === "call_ended" && !code) processTree(host.pid).slice(1).forEach(killIfThere);
  };
  const options = { host, onEvent, tools: { echo: elsewhere }, keepCellMs: 0, limits: { cpuSeconds: 3600 } };
  const workflow = new Workflow("await tools.echo({}); for (;;);");
  await assert.rejects(workflow.finish(await workerFor(t, options)), { code: "crashed" });
});

test("a timer fires when the workflow's clock reaches it, and a long one holds no cell", async (t) => {
  const worker = await workerFor(t);
  const workflow = new Workflow(
    "const t = Date.now(); await new Promise((go) => setTimeout(go, 864e5)); text(Date.now() - t)",
  );
  const { timerDue, cellKept } = await workflow.step(worker);
  assert.equal(cellKept, false);
  workflow.time = timerDue - 1;
  assert.equal((await workflow.step(worker)).timerDue, timerDue);
  workflow.time = timerDue;
  assert.equal((await workflow.step(worker)).output.result, "86400000");
});

test("a script that polls with a timer still has its call started", async (t) => {
  const worker = await workerFor(t, { tools: { echo: elsewhere } });
  const workflow = new Workflow(
    "let done; tools.echo({}).then(() => (done = true)); while (!done) await new Promise(setTimeout); text('done')",
  );
  workflow.time += 60_000;
  assert.equal((await workflow.step(worker)).calls.length, 1);
  assert.equal((await workflow.finish(worker)).result, "done");
});

test("approvals are listed and answered once, and hold no cell", async (t) => {
  const seen = [];
  const needsApproval = ({ cents }, { context }) => seen.push([cents, context]) && cents > 100;
  const worker = await workerFor(t, { tools: { refund: { ...elsewhere, needsApproval } } });
  const code =
    "text(await Promise.all([50, 500, 900].map((cents) => tools.refund({ cents }).then((r) => r.cents, (e) => e.code))))";
  const workflow = new Workflow(code, "ann");
  const { state } = workflow;
  await workflow.step(worker);
  assert.deepEqual(
    workflow.running.map((call) => call.arguments),
    [{ cents: 50 }],
  );
  workflow.answerAll();
  assert.equal((await workflow.step(worker)).cellKept, false);
  assert.deepEqual(
    state.approvals.map((each) => [each.tool, each.arguments.cents]),
    [
      ["refund", 500],
      ["refund", 900],
    ],
  );

  const [{ id }, other] = state.approvals;
  for (const bad of [null, "yes", { id }, { id, approve: "true" }, { id, approve: false, reason: "x".repeat(5000) }])
    assert.match(state.faultOf(bad), /needs `id`|at most 4096/);
  assert.equal(state.faultOf({ id, approve: true }), undefined);
  state.answer({ id, approve: true });
  assert.match(state.faultOf({ id, approve: false }), /may have been answered/);
  state.answer({ id: other.id, approve: false });
  assert.equal((await workflow.finish(worker)).result, '[50,500,"rejected"]');
  assert.deepEqual(seen, [
    [50, "ann"],
    [500, "ann"],
    [900, "ann"],
  ]);
});

test("a tool cannot waive an approval that the policy asks for", async (t) => {
  const tools = { refund: { ...elsewhere, needsApproval: () => false } };
  const worker = await workerFor(t, { tools, policy: { rules: [{ tool: "refund", decision: "ask" }] } });
  const { calls, approvals } = await new Workflow("await tools.refund({})").step(worker);
  assert.deepEqual([calls.length, approvals.length], [0, 1]);
});

test("a predicate is asked about a tool whose name scripts spell differently", async (t) => {
  const worker = await workerFor(t, { tools: { "2-pay": { ...elsewhere, needsApproval: () => false } } });
  const { calls, approvals } = await new Workflow("await tools.__pay({})").step(worker);
  assert.deepEqual([calls.map(({ tool }) => tool), approvals], [["2-pay"], []]);
});

test("a tool that is an instance of a class keeps its guard", async (t) => {
  class Pay {
    taskQueue = "other";
    needsApproval() {
      return true;
    }
  }
  const { calls, approvals } = await new Workflow("await tools.pay({})").step(
    await workerFor(t, { tools: { pay: new Pay() } }),
  );
  assert.deepEqual([calls.length, approvals.length], [0, 1]);
});

/** A worker for each of the things that a policy can say about the tool `pay`. */
async function workersByDecision(t) {
  const worker = (decision) =>
    workerFor(t, { tools: { pay: elsewhere, echo: elsewhere }, policy: { rules: [{ tool: "pay", decision }] } });
  return { allow: await worker("allow"), ask: await worker("ask"), deny: await worker("deny") };
}

const payment = "text(await tools.pay({ cents: 5 }).catch((error) => `${error.code}: ${error.message}`))";

test("a call that has started keeps its result, whatever a new policy says about it", async (t) => {
  const { allow, ask, deny } = await workersByDecision(t);
  const workflow = new Workflow(payment);
  await workflow.step(allow);
  const { calls, approvals } = await workflow.step(ask);
  assert.deepEqual([calls, approvals], [[], []]);
  workflow.answerAll();
  await assert.rejects(workflow.step(deny), /has been started, but this worker's options refuse it/);
  assert.equal((await workflow.step(ask)).output.result, '{"cents":5}');
});

test("a listed approval decides its call, though a new policy would not ask", async (t) => {
  const { allow, ask } = await workersByDecision(t);
  for (const [approve, result] of [
    [true, /^{"cents":5}$/],
    [false, /^rejected: .*too much/],
  ]) {
    const workflow = new Workflow(payment);
    await workflow.step(ask);
    const { calls, cellKept } = await workflow.step(allow);
    assert.deepEqual([calls, cellKept], [[], false]);
    workflow.state.answer({ id: workflow.state.approvals[0].id, approve, reason: "too much" });
    assert.match((await workflow.finish(allow)).result, result);
  }
});

test("an approval that a new policy has made pointless is no longer listed", async (t) => {
  const { ask, deny } = await workersByDecision(t);
  const workflow = new Workflow(`${payment}; await tools.echo({})`);
  const [{ id }] = (await workflow.step(ask)).approvals;
  await workflow.step(deny);
  assert.deepEqual(workflow.state.approvals, []);
  assert.match(workflow.state.faultOf({ id, approve: true }), /no approval with this id/);
  assert.equal((await workflow.finish(deny)).status, "completed");
});

test("only an idempotent tool is retried, and each has its own queue and cap", async (t) => {
  const read = { taskQueue: "reads", idempotent: true, retry: { initialInterval: 5 }, maxRunningCalls: 2 };
  const poll = { ...elsewhere, idempotent: true, retry: { maximumAttempts: Infinity } };
  const worker = await workerFor(t, { tools: { pay: () => {}, read, poll } });
  const { calls } = await new Workflow(
    "await Promise.all([tools.pay(), tools.read(), tools.read(), tools.read(), tools.poll()])",
  ).step(worker);
  const retried = ["read", "reads", { initialInterval: 5, maximumAttempts: 5 }];
  assert.deepEqual(
    calls.map(({ tool, activity }) => [tool, activity.taskQueue, activity.retry]),
    [["pay", undefined, { maximumAttempts: 1 }], retried, retried, ["poll", "other", { maximumAttempts: 0 }]],
  );
});

test("calls and results that fill several payloads take several steps", async (t) => {
  const worker = await workerFor(t, { tools: { echo: elsewhere }, temporalLimits: small });
  const workflow = new Workflow(`const all = Array.from({ length: 20 }, () => tools.echo({ s: "é".repeat(10000) }));
    text((await Promise.all(all)).map(({ s }) => s).join("").length)`);
  assert.equal((await workflow.finish(worker)).result, "200000");
  assert.ok(workflow.steps.every(({ bytes }) => bytes < small.payloadBytes));
});

test("the context, which goes with each call, counts toward the payload", async (t) => {
  const worker = await workerFor(t, { tools: { echo: elsewhere }, temporalLimits: small });
  const workflow = new Workflow("await Promise.all([tools.echo(), tools.echo(), tools.echo()])", "x".repeat(20 * KiB));
  const { calls, more } = await workflow.step(worker);
  assert.deepEqual([calls.length, more], [2, true]);
});

test("arguments, output and a burst of calls past the payload limit each name it", async (t) => {
  const worker = await workerFor(t, { tools: { echo: elsewhere }, temporalLimits: small });
  const outputOf = (code) => new Workflow(code).finish(worker);
  const limit = "Temporal's limit of 65536 bytes in a payload";

  const caught = await outputOf(
    'await tools.echo({ s: "x".repeat(4e4) }).catch((e) => text(`${e.code} ${e.message}`))',
  );
  assert.match(caught.result, new RegExp(`^limit .*${limit}`));
  for (const [code, start] of [
    ['text("start" + "\\0".repeat(1e5))', "start"],
    ['text("so far"); await Promise.all(Array.from({ length: 1000 }, () => tools.echo({})))', "so far"],
  ]) {
    const output = await outputOf(code);
    assert.equal(output.status, "incomplete");
    assert.match(output.result, new RegExp(`^${start}[^]*${limit}`));
    assert.ok(JSON.stringify(output).length < small.payloadBytes / 2);
  }
});

test("a result that no step has room for rejects its call", async (t) => {
  const worker = await workerFor(t, { tools: { large: elsewhere }, temporalLimits: small });
  const workflow = new Workflow("text(await tools.large().catch((error) => `${error.code} ${error.message}`))");
  await workflow.step(worker);
  workflow.answerAll(() => "x".repeat(small.payloadBytes));
  assert.match((await workflow.step(worker)).output.result, /^limit .*limit of 65536 bytes in a payload/);
});

test("no more calls run than the history has room for the results of", async (t) => {
  const tools = { large: elsewhere, little: { ...elsewhere, maxResultBytes: KiB } };
  const worker = await workerFor(t, { tools });
  const started = async (name) =>
    (await new Workflow(`await Promise.all(Array.from({ length: 100 }, () => tools.${name}()))`).step(worker)).calls
      .length;
  assert.deepEqual([await started("large"), await started("little")], [19, 64]);
});

for (const [history, limit] of [
  [{ events: 51_200, bytes: 0 }, "51200 events in a workflow's history"],
  [{ events: 0, bytes: 48 << 20 }, "52428800 bytes in a workflow's history"],
]) {
  test(`near the limit of ${limit} calls are refused, and then the script is ended`, async (t) => {
    const worker = await workerFor(t, { tools: { echo: elsewhere } });
    const workflow = new Workflow(
      "await tools.echo({}).catch((e) => text(`${e.code} ${e.message}`)); await new Promise((go) => setTimeout(go, 1e7))",
    );
    workflow.history = { events: history.events * 0.91, bytes: history.bytes * 0.8 };
    assert.deepEqual((await workflow.step(worker)).calls, []);
    workflow.history = history;
    const { status, result } = (await workflow.step(worker)).output;
    assert.equal(status, "incomplete");
    assert.match(result, new RegExp(`^limit .*${limit}.*\nScript terminated\n[^]*${limit}`));
  });
}

test("an approval that no update could answer is refused", async (t) => {
  const worker = await workerFor(t, {
    tools: { pay: { ...elsewhere, needsApproval: true } },
    temporalLimits: { updates: 1 },
  });
  const workflow = new Workflow("await tools.pay({}); await tools.pay({})");
  await workflow.step(worker);
  workflow.state.answer({ id: workflow.state.approvals[0].id, approve: true });
  assert.match((await workflow.finish(worker)).result, /limit of 1 updates of a workflow/);
});

test("a result that toolcell cannot read rejects its call", async (t) => {
  const worker = await workerFor(t, { tools: { deep: elsewhere } });
  const nested = () => JSON.parse("[".repeat(2000) + "]".repeat(2000));
  const output = await new Workflow("text(await tools.deep().catch((error) => error.code))").finish(worker, nested);
  assert.equal(output.result, "invalid_result");
});

test("a cancelled step ends a busy script", async (t) => {
  const host = during(t, new Host());
  const cancellation = new AbortController();
  const onEvent = ({ type }) => type === "cell_started" && cancellation.abort(new Error("cancelled"));
  const { toolcellStep } = await programActivities({ host, onEvent, limits: { cpuSeconds: 3600 } });
  const step = new ProgramState("w", { code: "for (;;);" }).nextStep(0, { events: 0, bytes: 0 });
  await assert.rejects(
    inActivity(() => toolcellStep(step), cancellation.signal),
    /cancelled/,
  );
});

test("a tool's activity parses its input, and says how the call ended", async () => {
  const activities = toolActivities({
    greet: { input: z.object({ name: z.string().default("you") }), execute: ({ name }, call) => [name, call.context] },
    nothing() {},
    fail: () => Promise.reject(Object.assign(new Error("no such order"), { code: "not_found" })),
    large: () => "x".repeat(100),
    busy: () => Promise.reject({ code: "limit", message: "too many requests" }),
    odd: () => Promise.reject({ name: 7 }),
    declared: elsewhere,
  });
  const call = (name, given = {}, signal) =>
    inActivity(
      () => activities[`tools.${name}`]({ id: "c", arguments: given, context: 7, maxResultBytes: 64 }),
      signal,
    );
  assert.equal(activities["tools.declared"], undefined);
  assert.deepEqual([await call("greet"), await call("nothing")], [{ value: ["you", 7] }, { value: null }]);
  await assert.rejects(call("fail"), { message: "no such order", type: "not_found", nonRetryable: false });
  await assert.rejects(call("busy"), { type: "limit", nonRetryable: false });
  await assert.rejects(call("odd"), { type: "Error" });
  await assert.rejects(call("greet", { name: 1 }), { type: "invalid_arguments", nonRetryable: true });
  await assert.rejects(call("large"), { type: "limit", nonRetryable: true, message: /limit on a payload/ });
  await assert.rejects(call("fail", {}, AbortSignal.abort(new Error("shutting down"))), /shutting down/);
});

test("options that cannot work are refused when the worker starts", async (t) => {
  const host = during(t, new Host());
  const retrying = (retry) => ({ tools: { read: { ...elsewhere, idempotent: true, retry } } });
  for (const [options, message] of [
    [{ tools: { pay: { execute() {}, retry: { maximumAttempts: 3 } } } }, /has retry, but is not idempotent/],
    [{ tools: { pay: { description: "Pays." } } }, /has no execute/],
    [{ tools: { pay: { ...elsewhere, timeoutMs: "1 minute" } } }, /pay needs a timeoutMs/],
    [{ tools: { pay: { ...elsewhere, startToCloseTimeout: 5 } } }, /pay has startToCloseTimeout/],
    [{ tools: { pay: { execute() {}, taskQueue: 7 } } }, /pay needs a taskQueue/],
    [retrying({ initialInterval: "soon" }), /retry that Temporal refuses/],
    [retrying({ maximumAttempts: -1 }), /retry that Temporal refuses/],
    [retrying({ backoffCoefficient: 0.5 }), /backoffCoefficient of at least 1/],
    [{ tools: new Map([["pay", elsewhere]]) }, /must be an object that names each tool/],
    [{ keepCellMs: Infinity }, /keepCellMs/],
    [{ builtinTools: true }, /takes no builtinTools/],
    [{ workspace: "." }, /takes no workspace/],
    [{ temporalLimits: { payload: 1 } }, /has no payload/],
    [{ temporalLimits: { historyBytes: 1 << 20 } }, /six times/],
    [{ policy: { default: "maybe" } }, /default/],
  ]) {
    await assert.rejects(programActivities({ host, ...options }), message);
  }
});
