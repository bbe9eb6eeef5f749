// Runs the programs for the tests of release 0.1. This file is never edited.

import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";

/** Where the programs run. */
export const folder = realpathSync(mkdtempSync(join(tmpdir(), "toolcell-frozen-")));
process.on("exit", () => rmSync(folder, { recursive: true, force: true }));

/** Writes a text, or a value as JSON, and returns the file's path. */
export function save(name, content) {
  const path = join(folder, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, typeof content === "string" ? content : JSON.stringify(content));
  return path;
}

const optionsWith = (env) => ({ cwd: folder, env: { ...process.env, ...env } });

/** Runs a program to its end. */
export const run = (program, args, { input = "", env } = {}) =>
  spawnSync(join(process.env.TOOLCELL_BIN, program), args, { ...optionsWith(env), input, encoding: "utf8" });

/** Starts a program, which is stopped when `test` ends. */
export function start(test, program, args) {
  const child = spawn(join(process.env.TOOLCELL_BIN, program), args, optionsWith({}));
  const exited = once(child, "exit");
  test.after(() => (child.kill(), exited));
  return { child, exited };
}

/** Gives a function that reads the next line of a stream, or undefined at its end. */
export function lineReader(stream) {
  const lines = createInterface({ input: stream })[Symbol.asyncIterator]();
  return async () => (await lines.next()).value;
}

export const toLines = (values) => values.map((value) => `${JSON.stringify(value)}\n`).join("");
export const fromLines = (text) => text.split("\n").filter(Boolean).map((line) => JSON.parse(line));
