import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import { setTimeout as sleep } from "node:timers/promises";

import { Host } from "toolcell";

export const png = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==";

/** Closes `resource` when the test ends. Node is kept from exiting until then, which a script that has yielded does not do. */
export function during(t, resource) {
  const timer = setInterval(() => {}, 1e6);
  t.after(() => resource[Symbol.asyncDispose]().finally(() => clearInterval(timer)));
  return resource;
}

export const openSession = (t, options) => during(t, new Host()).session(options);

export function scratchFolder(t) {
  const folder = fs.mkdtempSync(`${os.tmpdir()}/toolcell-node-`);
  t.after(() => fs.rmSync(folder, { recursive: true }));
  return folder;
}

export function deferred() {
  let resolve;
  const promise = new Promise((settle) => (resolve = settle));
  return { promise, resolve };
}

/** A tool's body that goes on until its signal is aborted. */
export function hanging() {
  const [started, aborted] = [deferred(), deferred()];
  async function until(signal) {
    started.resolve();
    await once(signal, "abort");
    aborted.resolve();
  }
  return { until, started: started.promise, aborted: aborted.promise };
}

function statOf(pid) {
  try {
    const [state, parent] = fs.readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1).split(" ");
    return { state, parent: Number(parent) };
  } catch {
    return undefined;
  }
}

/** The process and all its descendants. */
export function processTree(pid) {
  const children = fs.readdirSync("/proc").filter((entry) => /^\d+$/.test(entry) && statOf(entry)?.parent === pid);
  return [pid, ...children.flatMap((child) => processTree(Number(child)))];
}

/** The test's own timeout is what fails it if one stays. */
export async function allGone(pids) {
  while (pids.some((pid) => (statOf(pid)?.state ?? "Z") !== "Z")) await sleep(20);
}
