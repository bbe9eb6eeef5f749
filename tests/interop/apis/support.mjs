import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

// Below this folder, so that tsc finds the packages from there.
export const folder = mkdtempSync(join(import.meta.dirname, ".scratch-"));
process.on("exit", () => rmSync(folder, { recursive: true }));

export function write(name, text) {
  writeFileSync(join(folder, name), typeof text === "string" ? text : JSON.stringify(text));
  return join(folder, name);
}

export function toolcell(args, input = "") {
  const done = spawnSync(join(process.env.TOOLCELL_BIN, "toolcell"), args, { input, encoding: "utf8", maxBuffer: 1 << 28 });
  assert.equal(done.status, 0, done.stderr + done.stdout.slice(0, 2000));
  return done.stdout;
}

/** The errors of `tsc --strict`, which are empty if it accepts the files. */
export function typeErrors(files, ...flags) {
  const tsc = join(import.meta.dirname, "../node_modules/.bin/tsc");
  const options = ["--noEmit", "--strict", "--module", "nodenext", "--target", "esnext", ...flags];
  const done = spawnSync(tsc, [...options, ...files], { encoding: "utf8" });
  return done.status === 0 ? "" : `${done.error ?? ""}${done.stdout}${done.stderr}`.slice(0, 4000);
}

/** Starts a server that prints its address on loopback, and stops it when this program ends. */
export function startServer(command, args) {
  const server = spawn(command, args, { stdio: ["ignore", "pipe", "inherit"] });
  process.on("exit", () => server.kill());
  let log = "";
  return new Promise((resolve, reject) => {
    server.on("exit", () => reject(new Error(`the server ended:\n${log.slice(-2000)}`)));
    server.stdout.on("data", (bytes) => {
      log += bytes;
      const address = /listening on (http:\/\/127\.0\.0\.1:\d+)/.exec(log.slice(-100_000));
      if (!address) return;
      server.stdout.removeAllListeners("data").resume().unref();
      server.unref();
      resolve(address[1]);
    });
  });
}
