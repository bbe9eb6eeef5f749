// usage: bench.mjs [rate] [history] [waiting]     Call it as ./dev bench temporal.

import assert from "node:assert/strict";
import fs from "node:fs";

import { Host } from "toolcell";
import { approvalsQuery, approvalUpdate, programActivities, toolcellProgram } from "toolcell/temporal";

import { processTree } from "../../../sdk/node/test/support.mjs";
import { Server, until } from "./server.mjs";
import { bundle, startWorker } from "./workers.mjs";

const seen = { cell_started: 0, cell_ended: 0, approval_requested: 0 };
const tools = {
  lookup: ({ n }) => ({ n, text: "x".repeat(100) }),
  refund: { needsApproval: true, execute: () => "refunded" },
};

// The server has one shard, whose queue it would otherwise read only 20 times a second.
await using server = await Server.start({ "history.transferProcessorMaxPollRPS": 1000 });
await using host = new Host();
const activities = await programActivities({ host, tools, onEvent: ({ type }) => ++seen[type] });
const taskQueue = "programs";
await using cleanup = new AsyncDisposableStack();
cleanup.use(await startWorker(server.address, { taskQueue, workflowBundle: await bundle(), activities }));

let started = 0;
const start = (code) =>
  server.client.workflow.start(toolcellProgram, { taskQueue, workflowId: `p${++started}`, args: [{ code }] });

async function runCalls(calls) {
  const handle = await start(
    `let sum = 0; for (let n = 0; n < ${calls}; ++n) sum += (await tools.lookup({ n })).n; text(sum)`,
  );
  assert.equal((await handle.result()).result, String((calls * (calls - 1)) / 2));
  return handle;
}

/** Gives the results of `count` runs of `work`, of which `width` are under way at a time. */
async function inParallel(count, width, work) {
  const results = [];
  const lane = async () => {
    while (count-- > 0) results.push(await work());
  };
  await Promise.all(Array.from({ length: width }, lane));
  return results;
}

/** The processor time of a process and of the children that it has reaped, at the kernel's 100 ticks a second. */
function cpuMsOf(pid) {
  const fields = fs.readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1).split(" ");
  return fields.slice(11, 15).reduce((sum, ticks) => sum + 10 * Number(ticks), 0);
}

const cpuMs = () => ({
  server: cpuMsOf(server.child.pid),
  "worker and client": cpuMsOf(process.pid),
  toolcell: processTree(host.pid).reduce((sum, pid) => sum + cpuMsOf(pid), 0),
});

async function rate() {
  await inParallel(30, 30, () => runCalls(1));
  for (const [calls, count] of [
    [1, 300],
    [10, 100],
  ]) {
    const [before, since] = [cpuMs(), performance.now()];
    await inParallel(count, 30, () => runCalls(calls));
    const perSecond = (1000 * count) / (performance.now() - since);
    const shares = Object.entries(cpuMs()).map(([who, ms]) => `${who} ${((ms - before[who]) / count).toFixed(1)}`);
    console.log(
      `${calls} calls each: ${perSecond.toFixed(1)} programs a second; CPU ms for each: ${shares.join(", ")}`,
    );
  }
}

async function history() {
  for (const calls of [10, 100, 1000]) {
    const since = performance.now();
    const handle = await runCalls(calls);
    const each = ((performance.now() - since) / calls).toFixed(1);
    const { historyLength, historySize } = await handle.describe();
    console.log(
      `${calls} calls in a row: ${historyLength} events, ${Math.round(historySize / 1024)} KiB, ${each} ms a call`,
    );
  }
}

async function waiting(count = 1000) {
  const processesBefore = processTree(host.pid).length;
  const handles = await inParallel(count, 30, () => start("text(await tools.refund({}))"));
  await until(() => seen.approval_requested >= count);
  const unasked = [...handles];
  await inParallel(count, 30, async () => {
    const handle = unasked.pop();
    handle.approval = await until(async () => (await handle.query(approvalsQuery))[0]);
  });
  const cells = seen.cell_started - seen.cell_ended;
  const processes = processTree(host.pid).length;
  console.log(
    `${count} programs wait for approval: ${cells} cells; toolcell has ${processes} processes, and had ${processesBefore} before`,
  );
  assert.equal(cells, 0);

  const [oldest] = handles;
  await oldest.executeUpdate(approvalUpdate, { args: [{ id: oldest.approval.id, approve: true }] });
  assert.equal((await oldest.result()).result, "refunded");
}

const parts = { rate, history, waiting };
const named = process.argv.slice(2);
for (const name of named.length > 0 ? named : Object.keys(parts)) await parts[name]();
