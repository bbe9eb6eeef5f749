// A client of `toolcell items`, for tests.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";

const cleanUps = [];
process.on("exit", () => cleanUps.forEach((cleanUp) => cleanUp()));

export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), "toolcell-items-"));
  cleanUps.push(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export class Client {
  /** Starts the program in `folder`, with `tools` as its tools file. */
  constructor({ tools = [], flags = [], folder = scratchFolder(), program = join(process.env.TOOLCELL_BIN, "toolcell") } = {}) {
    this.folder = folder;
    writeFileSync(join(folder, "tools.json"), JSON.stringify(tools));
    this.process = spawn(program, ["items", "--tools", "tools.json", ...flags], {
      cwd: folder,
      stdio: ["pipe", "pipe", "inherit"],
    });
    cleanUps.push(() => this.process.kill());
    this.exited = once(this.process, "exit");
    this.lines = createInterface({ input: this.process.stdout })[Symbol.asyncIterator]();
  }

  /** Writes objects as lines, and strings as they are. */
  send(...lines) {
    this.process.stdin.write(
      lines.map((line) => (typeof line === "string" ? line : `${JSON.stringify(line)}\n`)).join(""),
    );
    return this;
  }

  /** The lines up to the first of this type, or without one, to the end of the output. */
  async until(type) {
    const read = [];
    for (let next = await this.lines.next(); !next.done; next = await this.lines.next()) {
      read.push(JSON.parse(next.value));
      if (read.at(-1).type === type) return read;
    }
    if (type) throw new Error(`no ${type} came after ${JSON.stringify(read)}`);
    return read;
  }

  async next(type) {
    return (await this.until(type)).at(-1);
  }

  /** Ends the input, and returns the rest of the output. */
  async finish() {
    this.process.stdin.end();
    const rest = await this.until();
    const [code] = await this.exited;
    if (code !== 0) throw new Error(`toolcell exited with ${code}`);
    return rest;
  }

  async kill(signal = "SIGKILL") {
    this.process.kill(signal);
    return (await this.exited)[0];
  }
}

export const ofType = (lines, type) => lines.filter((line) => line.type === type);
export const exec = (call_id, input, rest) => ({ type: "custom_tool_call", call_id, name: "exec", input, ...rest });
export const outputFor = ({ type, call_id, caller }, output) => ({ type: `${type}_output`, call_id, caller, output });

/** A library works out a fee and tells the borrower. The program came from a service, so it has a fingerprint. */
export const loan = {
  tools: [
    { type: "programmatic_tool_calling" },
    {
      type: "function",
      name: "get_loan",
      strict: true,
      allowed_callers: ["programmatic"],
      parameters: {
        type: "object",
        properties: { id: { type: "string" } },
        required: ["id"],
        additionalProperties: false,
      },
      output_schema: { type: "object", properties: { days_late: { type: "integer" } }, required: ["days_late"] },
    },
    {
      type: "namespace",
      name: "billing",
      description: "Library fees.",
      tools: [
        {
          type: "function",
          name: "daily_rate",
          allowed_callers: ["direct", "programmatic"],
          parameters: { type: "object" },
        },
      ],
    },
  ],
  program: {
    type: "program",
    id: "prog_1",
    call_id: "call_p",
    fingerprint: "v1.opaque",
    code: `const [loan, rate] = await Promise.all([tools.get_loan({id: 'L7'}), tools.billing__daily_rate({})]);
const cents = loan.days_late * Number(rate);
const sent = await tools.mcp__mail__send_notice({loan: 'L7', cents});
text(JSON.stringify({cents, notified: !sent.isError}));`,
  },
};
