// What `toolcell/temporal` promises, against a real server that has Temporal's own limits on a payload.

import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import { after, describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";

import { CancelledFailure } from "@temporalio/client";
import { Worker } from "@temporalio/worker";
import { approvalsQuery, approvalUpdate, programActivities, toolActivities } from "toolcell/temporal";

import { during, hanging } from "../../../sdk/node/test/support.mjs";
import { examples } from "../../docs/examples.mjs";
import { Server, until } from "./server.mjs";
import { bundle, checkReplay, startWorker } from "./workers.mjs";

const temporalLimits = { historyEvents: 1000, historyBytes: 20 << 20 };
const server = await Server.start({
  "limit.historyCount.error": temporalLimits.historyEvents,
  "limit.historySize.error": temporalLimits.historyBytes,
});
const workflowBundle = await bundle();
const handles = [];
after(() => checkReplay(workflowBundle, handles).finally(() => server[Symbol.asyncDispose]()));

/** Serves a task queue of its own during the test, and gives a function that starts a workflow there. */
async function queueFor(t, options, workerOptions) {
  const taskQueue = randomUUID();
  const activities = await programActivities({ temporalLimits, ...options });
  during(t, await startWorker(server.address, { taskQueue, workflowBundle, activities, ...workerOptions }));
  return async (input, { type = "toolcellProgram", ...more } = {}) => {
    const handle = await server.client.workflow.start(type, {
      taskQueue,
      workflowId: randomUUID(),
      args: [input],
      ...more,
    });
    handles.push(handle);
    return handle;
  };
}

const outputOf = async (start, code, options) => (await start({ code }, options)).result();
const eventsOf = async (handle, kind) =>
  (await handle.fetchHistory()).events.filter((each) => each[`${kind}EventAttributes`]);
const codeOf = (call) => `text(await ${call}.catch((error) => error.code + ": " + error.message))`;

describe("toolcell/temporal", { concurrency: 3, timeout: 600_000 }, () => {
  test("a program is a child of an agent, and its tool runs on another queue", async (t) => {
    const activities = toolActivities({ add: ({ a, b }) => a + b });
    during(t, await startWorker(server.address, { taskQueue: "sums", activities }));
    const start = await queueFor(t, { tools: { add: { taskQueue: "sums" }, absent: { taskQueue: "sums" } } });
    const agent = await start("text(await tools.add({ a: 1, b: 2 }))", { type: "agent" });
    assert.equal(await agent.result(), "the script said 3");
    assert.match((await outputOf(start, codeOf("tools.absent()"))).result, /^tool_failed: .* lacks the tool/);
    await assert.rejects((await start("text(1)")).result(), ({ cause }) => /takes \{ code \}/.test(cause.message));
  });

  test("a child's approval is answered once, and cancelling the agent cancels the child's call", async (t) => {
    const { until: hang, started, aborted } = hanging();
    const pay = { needsApproval: true, execute: (_, { signal }) => hang(signal), heartbeatTimeoutMs: 4000 };
    const agent = await (await queueFor(t, { tools: { pay } }))("await tools.pay()", { type: "agent" });
    const child = server.client.workflow.getHandle(`${agent.workflowId}/script`);
    await until(async () => (await eventsOf(agent, "childWorkflowExecutionStarted")).length > 0);
    const { id } = await until(async () => (await child.query(approvalsQuery))[0]);
    const approve = (id) => child.executeUpdate(approvalUpdate, { args: [{ id, approve: true }] });
    const isBadAnswer = ({ cause }) => cause.type === "bad_answer";

    await assert.rejects(approve("req_unknown_1"), isBadAnswer);
    await approve(id);
    await assert.rejects(approve(id), isBadAnswer);
    await started;
    await agent.cancel();
    await assert.rejects(child.result(), ({ cause }) => cause instanceof CancelledFailure);
    await aborted;
  });

  test("a worker that shuts down cuts off its calls, unless it has time to finish them", async (t) => {
    for (const [shutdownGraceTime, result] of [
      [0, /^outcome_unknown: /],
      ["1 hour", /^paid$/],
    ]) {
      const taskQueue = randomUUID();
      let stopped;
      const pay = async (_, { signal }) => {
        stopped = worker[Symbol.asyncDispose]();
        return sleep(shutdownGraceTime ? 500 : 600_000, "paid", { signal });
      };
      const activities = toolActivities({ pay });
      const worker = await startWorker(server.address, { taskQueue, activities, shutdownGraceTime });
      const start = await queueFor(t, { tools: { pay: { taskQueue } } });
      assert.match((await outputOf(start, codeOf("tools.pay()"))).result, result);
      await stopped;
    }
  });

  // It has calls that give a value, fail and time out, timers that fire and are cancelled, approvals, and lost cells.
  test("the workflow makes the decisions that a history of release 0.2 records", () =>
    Worker.runReplayHistory(
      { workflowBundle },
      JSON.parse(fs.readFileSync(`${import.meta.dirname}/history-0.2.json`, "utf8")),
    ));

  test("only an idempotent tool runs again, and a call that times out has an unknown outcome", async (t) => {
    const attempts = { pay: 0, read: 0, slow: 0 };
    const flaky = (name) => () => {
      if (++attempts[name] < 3) throw Object.assign(new Error("try later"), { code: "busy" });
      return "read";
    };
    const tools = {
      pay: flaky("pay"),
      read: { execute: flaky("read"), idempotent: true, retry: { initialInterval: 10 } },
      slow: { execute: (_, { signal }) => ++attempts.slow && once(signal, "abort"), timeoutMs: 2000 },
    };
    const code = ["pay", "read", "slow"].map((name) => codeOf(`tools.${name}()`)).join(";");
    assert.match(
      (await outputOf(await queueFor(t, { tools }), code)).result,
      /^busy: try later\nread\noutcome_unknown: /,
    );
    assert.deepEqual(attempts, { pay: 1, read: 3, slow: 1 });
  });

  test("approvals are listed by the query and answered by the update", async (t) => {
    const start = await queueFor(t, { tools: { refund: { needsApproval: true, execute: (_, call) => call.context } } });
    const code = `${codeOf("tools.refund({ id: 1 })")}; ${codeOf("tools.refund({ id: 2 })")}`;
    const handle = await start({ code, context: "for ann" });
    for (const [id, approve] of [
      [1, true],
      [2, false],
    ]) {
      const waiting = await until(async () => (await handle.query(approvalsQuery))[0]);
      assert.deepEqual([waiting.tool, waiting.arguments], ["refund", { id }]);
      const answer = (fields) => handle.executeUpdate(approvalUpdate, { args: [{ id: waiting.id, ...fields }] });
      await assert.rejects(answer({ approve: "yes" }), ({ cause }) => cause.type === "bad_answer");
      await answer({ approve, reason: "too much" });
    }
    assert.match((await handle.result()).result, /^for ann\nrejected: .*too much/);
    assert.deepEqual(await handle.query(approvalsQuery), []);
  });

  test("a script's timers are Temporal's", async (t) => {
    const start = await queueFor(t, { tools: { quick: () => "quick" } });
    const handle = await start({
      code: `const after = (ms) => new Promise((go) => setTimeout(go, ms, "late"));
      text(await Promise.race([tools.quick(), after(1e15)]));
      const before = Date.now();
      await after(1500);
      text(Date.now() - before >= 1500)`,
    });
    assert.equal((await handle.result()).result, "quick\ntrue");
    assert.equal((await eventsOf(handle, "timerFired")).length, 1);
  });

  test("cancelling the workflow aborts its calls", async (t) => {
    const signals = [];
    const hang = {
      execute: (_, { signal }) => signals.push(signal) && once(signal, "abort"),
      heartbeatTimeoutMs: 4000,
    };
    const handle = await (
      await queueFor(t, { tools: { hang } })
    )({ code: "await Promise.all([tools.hang(), tools.hang()])" });
    await until(() => signals.length === 2);
    await handle.cancel();
    await assert.rejects(handle.result(), ({ cause }) => cause instanceof CancelledFailure);
    await until(() => signals.every(({ aborted }) => aborted));
  });

  test("results come in while a step outlasts its workflow task", async (t) => {
    const tools = {
      echo: ({ n }) => sleep(n * 700, n),
      check: { needsApproval: () => sleep(5000, false), execute: () => 0 },
    };
    const code =
      "const all = [0, 1, 2, 3, 4].map((n) => tools.echo({ n })); await all[0]; text(await Promise.all([tools.check(), ...all]))";
    assert.equal(
      (await outputOf(await queueFor(t, { tools }), code, { workflowTaskTimeout: 2000 })).result,
      "[0,0,1,2,3,4]",
    );
  });

  test("checkpoints larger than a payload reach a worker that has neither the cell nor the workflow", async (t) => {
    const start = await queueFor(
      t,
      { tools: { page: () => "x".repeat(1e6) }, keepCellMs: 0 },
      { maxCachedWorkflows: 0 },
    );
    const code = "let n = 0; for (let page = 0; page < 5; ++page) n += (await tools.page()).length; text(n)";
    assert.equal((await outputOf(start, code)).result, "5000000");
  });

  test("arguments that fill several messages go out in several workflow tasks", async (t) => {
    const start = await queueFor(t, { tools: { count: { execute: ({ s }) => s.length, maxResultBytes: 100 } } });
    const code = 'text(await Promise.all([1, 2, 3, 4, 5].map(() => tools.count({ s: "x".repeat(1e6) }))))';
    assert.equal((await outputOf(start, code)).result, JSON.stringify(Array(5).fill(1e6)));
  });

  for (const [what, code, error] of [
    ["a result", "await tools.make({ bytes: 3e6 })", /limit on a payload/],
    ["arguments", 'await tools.make({ s: "x".repeat(3e6) })', /limit of 2097152 bytes in a payload/],
    ["output", 'text("x".repeat(5e6))', /limit of 2097152 bytes in a payload/],
    ["many calls", "for (;;) await tools.make({ bytes: 1 })", /limit of 1000 events/],
    [
      "many large results",
      "await Promise.all(Array.from({ length: 64 }, () => tools.make({ bytes: 1e6 })))",
      /limit of 20971520 bytes/,
    ],
    [
      "a script that ignores the error",
      "for (;;) await tools.make({ bytes: 1e6 }).catch(() => {})",
      /Script terminated\n[^]*limit of \d+ bytes/,
    ],
  ]) {
    test(`past a limit with ${what}, the script's error names it`, async (t) => {
      const output = await outputOf(await queueFor(t, { tools: { make: ({ bytes }) => "x".repeat(bytes) } }), code);
      assert.equal(output.status, "incomplete");
      assert.match(output.result, error);
    });
  }

  test("the manual's worker and client print what it says", async (t) => {
    const cwd = fs.mkdtempSync(`${import.meta.dirname}/.manual-`);
    t.after(() => fs.rmSync(cwd, { recursive: true }));
    const files = examples("js").filter(
      ({ page, code }) => page === "docs/temporal.md" && /^\/\/ \w+\.mjs\n/.test(code),
    );
    for (const { code } of files) fs.writeFileSync(`${cwd}/${code.match(/\w+\.mjs/)[0]}`, code);
    const options = { cwd, env: { ...process.env, TEMPORAL_ADDRESS: server.address } };
    const worker = spawn(process.execPath, ["worker.mjs"], { ...options, stdio: "ignore" });
    t.after(() => worker.kill() && once(worker, "exit"));
    const { stdout } = await promisify(execFile)(process.execPath, ["client.mjs"], { ...options, timeout: 300_000 });
    assert.equal(stdout, files.at(-1).output);
  });
});
