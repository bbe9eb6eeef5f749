// Runs programs on three workers while those are killed at random and the server is killed once.
// usage: faults.mjs [PROGRAMS]

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

import { run } from "toolcell";
import { approvalsQuery, approvalUpdate, toolcellProgram } from "toolcell/temporal";

import { Server, until } from "./server.mjs";
import { programFor, shopTools } from "./shop.mjs";
import { bundle, checkReplay } from "./workers.mjs";

const count = Number(process.argv[2] ?? 100);
const orders = Array.from({ length: count }, (_, order) => order);
const effectsOfProgram = 4;

await using server = await Server.start();
const workflowBundle = await bundle();
fs.writeFileSync(`${server.folder}/bundle.js`, workflowBundle.code);
fs.writeFileSync(`${server.folder}/ledger`, "");
const ledger = () => fs.readFileSync(`${server.folder}/ledger`, "utf8").split("\n").slice(0, -1);

async function startMachine() {
  const words = [`${import.meta.dirname}/shop-worker.mjs`, server.address, server.folder];
  const child = spawn(process.execPath, words, { stdio: ["pipe", "pipe", "inherit"] });
  const exited = once(child, "exit");
  const failed = exited.then(([code]) => Promise.reject(new Error(`a worker ended with ${code}`)));
  await Promise.race([once(child.stdout, "data"), failed]);
  return { kill: () => child.kill("SIGKILL") && exited };
}

const machines = await Promise.all([startMachine(), startMachine(), startMachine()]);
let ended = 0;

/** A client's requests fail while the server is down, or the worker that a query went to. */
const persistently = (request) => until(() => request().catch(() => {}), 1000);

async function runOrder(order) {
  const options = { taskQueue: "programs", workflowId: `order-${order}`, args: [{ code: programFor(order, 1000) }] };
  const handle = server.client.workflow.getHandle(options.workflowId);
  // The starts are spread out, so that each fault finds programs at every stage.
  await sleep(randomInt(2000));
  await persistently(() =>
    server.client.workflow.start(toolcellProgram, { ...options, workflowIdConflictPolicy: "USE_EXISTING" }),
  );
  await sleep(3000);
  const { id } = await persistently(async () => (await handle.query(approvalsQuery))[0]);
  const answer = { args: [{ id, approve: true }], updateId: id };
  await persistently(() => handle.executeUpdate(approvalUpdate, answer).then(() => true));
  const output = await persistently(() => handle.result());
  ++ended;
  return { handle, output };
}

async function killWorker() {
  const victim = randomInt(machines.length);
  await machines[victim].kill();
  machines[victim] = await startMachine();
}

async function killServer() {
  await server.kill();
  await server.launch();
}

// Each fault has a wave of programs and comes amid its side effects, so it finds work under way at any machine's speed.
const faults = [killWorker, killWorker, killWorker, killServer, killWorker, killWorker, killWorker];
const started = Date.now();
const running = [];
for (const [wave, fault] of faults.entries()) {
  const first = running.length;
  running.push(...orders.slice(first, Math.ceil((count * (wave + 1)) / faults.length)).map(runOrder));
  const effectsToWaitFor = randomInt(1, 2 * (running.length - first));
  await until(() => ledger().filter((line) => Number(line.split(" ")[1]) >= first).length >= effectsToWaitFor, 20);
  console.log(`${fault.name}, with ${running.length - ended} programs under way`);
  await fault();
}
const runs = await Promise.all(running);
const seconds = Math.round((Date.now() - started) / 1000);
await Promise.all(machines.map((machine) => machine.kill()));

const effects = ledger();
assert.equal(new Set(effects).size, effects.length, "a side effect happened twice");
const cutOff = { programs: 0, calls: 0, withEffect: 0 };
for (const order of orders) {
  // The same script and functions in one process, with no Temporal.
  const undisturbed = await run(programFor(order, 0), { tools: shopTools("/dev/null", 0), onApproval: () => true });
  const expected = undisturbed.text.split("\n");
  const { status, result } = runs[order].output;
  const lines = result.split("\n");
  assert.deepEqual([status, lines.length, expected.length], ["completed", effectsOfProgram, effectsOfProgram], result);
  for (const [at, line] of lines.entries()) {
    const happened = effects.includes(expected[at].replace(/ for .*/, ""));
    if (line !== "cut off") assert.deepEqual([line, happened], [expected[at], true]);
    else Object.assign(cutOff, { calls: cutOff.calls + 1, withEffect: cutOff.withEffect + Number(happened) });
  }
  cutOff.programs += Number(lines.includes("cut off"));
}
assert.ok(cutOff.programs > 0 && cutOff.programs < count, `the faults cut off calls of ${cutOff.programs} programs`);
await checkReplay(
  workflowBundle,
  runs.map(({ handle }) => handle),
);

console.log(
  `${count} programs ended in ${seconds} s, and none of their ${effects.length} side effects happened twice.`,
);
console.log(
  `${count - cutOff.programs} gave the result of an undisturbed run. So did the other ${cutOff.programs}, but for`,
);
console.log(`${cutOff.calls} calls that were cut off, of which ${cutOff.withEffect} had taken effect.`);
