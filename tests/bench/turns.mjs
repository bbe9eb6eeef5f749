// usage: node turns.mjs OLD_TOOLCELL NEW_TOOLCELL
//
// Plays each script of turns-scripts.mjs through `toolcell items`. One that does not give the right result is repaired:
// its mended form runs in the same session, and takes a call's result from `load` wherever the note has said how. No
// model is in the loop, so this measures what the runtime makes possible, and not what a model makes of it.

import { spawn } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { scripts, tools } from "./turns-scripts.mjs";

class Harness {
  #sessions = 0;
  /** The calls of this session that succeeded, each as its tool and arguments. */
  calls = [];

  constructor(program, flags, toolsFile) {
    this.process = spawn(program, ["items", "--no-builtin-tools", "--tools", toolsFile, ...flags], {
      stdio: ["pipe", "pipe", "inherit"],
    });
    this.lines = createInterface({ input: this.process.stdout })[Symbol.asyncIterator]();
  }

  #send(item) {
    this.process.stdin.write(`${JSON.stringify({ ...item, session: `s${this.#sessions}` })}\n`);
  }

  #answer({ call_id, caller, name, arguments: json }) {
    const reply = { type: "function_call_output", call_id, caller };
    try {
      reply.output = tools[name].run(JSON.parse(json), json);
      this.calls.push(`${name} ${json}`);
    } catch (error) {
      reply.error = error.message;
    }
    this.#send(reply);
  }

  openSession() {
    this.#sessions++;
    this.calls = [];
    this.#send({ type: "toolcell.open" });
  }

  async exec(input) {
    const call_id = crypto.randomUUID();
    this.#send({ type: "custom_tool_call", call_id, name: "exec", input });
    while (true) {
      const { value, done } = await this.lines.next();
      if (done) throw new Error("toolcell has exited");
      const item = JSON.parse(value);
      if (item.type === "function_call") this.#answer(item);
      if (item.call_id !== call_id) continue;
      const [header, ...texts] = typeof item.output === "string" ? [item.output] : item.output.map((part) => part.text);
      const note = texts.at(-1)?.startsWith("[toolcell]") ? texts.pop() : "";
      return { completed: header.startsWith("Script completed"), output: texts.join("\n"), note };
    }
  }
}

/** A first line that makes `tools` give the results which `note` says are kept, in place of a call in `made`. */
function reuseKeptResults(note, made) {
  const list = /load\("@\d+"\)/.exec(note)?.[0];
  const named = [...note.matchAll(/#\d+ (\w+) (?:succeeded|ran but gave an invalid result): (load\("[^"]+"\)[.a-z]*?)[,.](?:\s|$)/g)];
  const exact = /load\("[^"]+\.exact"\)/.test(note);
  const kept = list
    ? `${list}.filter((call) => call.status === "succeeded")`
    : `[${named.map(([, tool, load]) => `{ tool: "${tool}", result: ${exact ? load.replace('")', '.exact")') : load} }`)}]`;
  return `const kept = ${kept}, tools = new Proxy({}, { get: (_, name) => async (argument) => {
    const same = (call) => call.tool === name && (!call.arguments || JSON.stringify(call.arguments) === JSON.stringify(argument));
    const index = ${JSON.stringify([...made])}.includes(name + " " + JSON.stringify(argument)) ? kept.findIndex(same) : -1;
    return index < 0 ? globalThis.tools[name](argument) : kept.splice(index, 1)[0].result;
  } });\n`;
}

async function play(harness, { name, earlier, script, mended, expected }) {
  const isRight = (seen) => seen.completed && seen.output === expected;
  harness.openSession();
  if (earlier) await harness.exec(earlier);
  const first = await harness.exec(script);
  if (isRight(first)) return { name, atOnce: true };

  const made = new Set(harness.calls);
  harness.calls = [];
  const repair = await harness.exec(reuseKeptResults(first.note, made) + mended);
  return {
    name,
    silent: first.completed && !first.note,
    unrepaired: !isRight(repair),
    repeated: harness.calls.filter((call) => made.has(call)).length,
  };
}

const [oldProgram, newProgram] = process.argv.slice(2);
const columns = [
  ["0.1", oldProgram, []],
  ["Today", newProgram, []],
  ["0.1, lenient", oldProgram, ["--lenient"]],
  ["Today, as the packages", newProgram, ["--lenient", "--print-last-expression"]],
];

const folder = mkdtempSync(join(tmpdir(), "toolcell-turns-"));
const toolsFile = join(folder, "tools.json");
const declarations = Object.entries(tools).map(([name, { output_schema }]) => ({ type: "function", name, output_schema }));
writeFileSync(toolsFile, JSON.stringify(declarations));

const table = {};
for (const [title, program, flags] of columns) {
  const harness = new Harness(program, flags, toolsFile);
  const results = [];
  for (const script of scripts) results.push(await play(harness, script));
  harness.process.stdin.end();

  const having = (key) => results.filter((result) => result[key]);
  const rows = {
    [`Scripts that run at once, of ${scripts.length}`]: having("atOnce").length,
    "Wrong, with neither an error nor a note": having("silent").length,
    "Repairs that must repeat a call": having("repeated").length,
    "Calls that they repeat": having("repeated").reduce((sum, result) => sum + result.repeated, 0),
    "Still wrong after the repair": having("unrepaired").length,
  };
  for (const [row, value] of Object.entries(rows)) (table[row] ??= {})[title] = value;
  for (const key of program === newProgram ? ["silent", "repeated", "unrepaired"] : []) {
    for (const { name } of having(key)) console.log(`${title}: ${key}: ${name}`);
  }
}
rmSync(folder, { recursive: true });
console.table(table);
