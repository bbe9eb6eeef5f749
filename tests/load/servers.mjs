// `toolcell items` and `toolcell mcp --http` as the load tests, the benchmark and the soak drive them: with many
// requests open at once.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, readdirSync, writeFileSync } from "node:fs";
import http from "node:http";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";

import { scratchFolder } from "../items/client.mjs";

export { scratchFolder };

export const shellTool = (name, script, rest) => ({
  name,
  allowed_callers: ["direct", "programmatic"],
  command: ["sh", "-c", script],
  ...rest,
});

/** A script's expression for a patch that changes one line. */
export const patchOf = (file, from, to) =>
  `\`*** Begin Patch\n*** Update File: ${file}\n@@\n-${from}\n+${to}\n*** End Patch\``;

export async function until(holds) {
  while (!(await holds())) await setTimeout(10);
}

/** A field of a file in /proc that is given in kB, in MiB. */
export const mebibytes = (file, field) =>
  Number(readFileSync(file, "utf8").match(new RegExp(`^${field}:\\s+(\\d+)`, "m"))[1]) / 1024;

class Server {
  constructor(words, { tools = [], flags = [], folder = scratchFolder() }) {
    this.folder = folder;
    const toolsFile = join(scratchFolder(), "tools.json");
    const inFolder = (tool) => (tool.command ? { ...tool, command: ["env", "-C", folder, ...tool.command] } : tool);
    writeFileSync(toolsFile, JSON.stringify(tools.map(inFolder)));
    this.process = spawn(join(process.env.TOOLCELL_BIN, "toolcell"), [...words, "--tools", toolsFile, ...flags], {
      cwd: folder,
      stdio: ["pipe", "pipe", "inherit"],
    });
    this.exited = once(this.process, "exit");
    this.process.stdin.on("error", () => {});
    this.lines = createInterface({ input: this.process.stdout });
  }

  memory(field) {
    return mebibytes(`/proc/${this.process.pid}/status`, field);
  }

  /** How many entries there are in the process's `fd` or `task`. */
  count(entries) {
    return readdirSync(`/proc/${this.process.pid}/${entries}`).length;
  }

  /** Sends SIGTERM, and returns the exit code. */
  async stop() {
    this.process.kill();
    return (await this.exited)[0];
  }
}

export class Items extends Server {
  /** Is given each line that is no reply. */
  onLine = () => {};
  #requests = 0;
  #waiting = new Map();

  constructor(options = {}) {
    super(["items"], options);
    this.lines.on("line", (line) => {
      // Parsing a huge reply would hold up this process, and so look like a wait.
      const fields = line.length < 4e6 ? JSON.parse(line) : JSON.parse(`{${line.slice(line.lastIndexOf('"reply_to"'))}`);
      if (!this.#waiting.has(fields.reply_to)) return this.onLine(fields);
      this.#waiting.get(fields.reply_to).resolve(fields);
      this.#waiting.delete(fields.reply_to);
    });
    this.lines.on("close", () => this.#waiting.forEach(({ reject }) => reject(new Error("toolcell has ended"))));
  }

  send(line) {
    this.process.stdin.write(`${JSON.stringify(line)}\n`);
  }

  /** Sends a request, and returns its reply. `rawMembers` is JSON text that starts with a comma. */
  ask(line, rawMembers = "") {
    const request = ++this.#requests;
    const reply = Promise.withResolvers();
    this.#waiting.set(request, reply);
    this.process.stdin.cork();
    for (const part of [JSON.stringify({ ...line, request }).slice(0, -1), rawMembers, "}\n"]) {
      this.process.stdin.write(part);
    }
    process.nextTick(() => this.process.stdin.uncork());
    return reply.promise;
  }

  async open(session, options) {
    const reply = await this.ask({ type: "toolcell.open", session, model_tools: false, ...options });
    if (reply.type !== "toolcell.opened") throw new Error(reply.message);
    return reply;
  }

  close(session) {
    return this.ask({ type: "toolcell.close", session });
  }

  /** Runs a script to its end, and returns the observation, with its texts joined as `printed`. */
  async run(session, code) {
    const call = { name: "exec", arguments: { code } };
    const reply = await this.ask({ type: "toolcell.answer", session, call, yield_time_ms: "forever" });
    if (!reply.observation) throw new Error(reply.message);
    return { ...reply.observation, printed: reply.observation.items.map((item) => item.text).join("\n") };
  }
}

export class McpOverHttp extends Server {
  constructor(options = {}) {
    super(["mcp", "--http", "127.0.0.1:0"], options);
    this.url = once(this.lines, "line").then(([line]) => line);
  }

  /** Starts a script in a session of its own, and returns the response with its body unread. */
  async start(code) {
    const version = "2026-07-28";
    const _meta = {
      "io.modelcontextprotocol/protocolVersion": version,
      "io.modelcontextprotocol/clientCapabilities": {},
    };
    const headers = {
      "content-type": "application/json",
      accept: "application/json, text/event-stream",
      "mcp-protocol-version": version,
      "mcp-method": "tools/call",
      "mcp-name": "exec",
    };
    const params = { name: "exec", arguments: { code }, _meta };
    const request = http.request(await this.url, { method: "POST", headers, agent: false });
    request.end(JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params }));
    return (await once(request, "response"))[0];
  }

  /** What the script printed, or the error. */
  static async read(response) {
    const body = await text(response);
    const { result, error } = JSON.parse(body.startsWith("{") ? body : body.trim().split("data: ").at(-1));
    return error?.message ?? result.content.at(result.isError ? -1 : 1).text;
  }

  async run(code) {
    return McpOverHttp.read(await this.start(code));
  }
}
