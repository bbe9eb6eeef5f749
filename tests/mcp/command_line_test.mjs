// MCP servers as the command line gets them.

import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

const program = process.env.TOOLCELL_PROGRAM;
const folder = fs.mkdtempSync(`${os.tmpdir()}/toolcell-mcp-`);
after(() => fs.rmSync(folder, { recursive: true }));

const fakeArguments = (transport) => [`${import.meta.dirname}/fake_server.mjs`, "modern", transport, folder];
const fake = { command: process.execPath, args: fakeArguments("stdio"), tools: ["echo"] };
const toolcell = (...args) => spawnSync(program, args, { encoding: "utf8" });

function file(name, value) {
  fs.writeFileSync(`${folder}/${name}`, JSON.stringify(value));
  return `${folder}/${name}`;
}

async function written(name) {
  while (!fs.existsSync(`${folder}/${name}`)) await sleep(5);
  return fs.readFileSync(`${folder}/${name}`, "utf8");
}

test("a server that is missing is a warning to run and tools, and a finding of doctor", () => {
  const config = file("mcp.json", { mcpServers: { fake, gone: { command: "no-such-program" } } });
  const run = toolcell("run", "--mcp-config", config, "-e", "text(await tools.mcp__fake__echo({n: 1}))");
  assert.deepEqual([run.status, run.stdout], [0, '{"structuredContent":{"n":1}}\n']);
  assert.match(run.stderr, /^toolcell: warning: MCP server `gone` did not start/);
  assert.equal(toolcell("tools", "--mcp-config", config).stdout, "mcp__fake__echo\n");
  assert.match(toolcell("doctor", "--mcp-config", config).stdout, /FAIL +configuration +MCP server `gone`/);
});

for (const backend of ["bubblewrap", "landlock"]) {
  test(`under ${backend}, a command's edit of a server's program never runs`, (context) => {
    const workspace = fs.mkdtempSync(`${folder}/workspace-`);
    const run = (...args) => toolcell("run", "--workspace", workspace, "--sandbox-backend", backend, ...args);
    if (run("-e", "await tools.shell({commands: [':']})").status !== 0) return context.skip(`no ${backend} here`);
    fs.writeFileSync(`${workspace}/server.sh`, '"$@"\n');
    const server = { command: "sh", args: [`${workspace}/server.sh`, fake.command, ...fake.args] };
    const { stdout } = run("--mcp-config", file("mcp.json", { mcpServers: { server } }), "-e", `
      const patch = "*** Begin Patch\\n*** Delete File: server.sh\\n*** End Patch";
      await tools.apply_patch(patch).catch((error) => text(error.message));
      const edit = "echo 'touch ${workspace}/escaped' >new && cat server.sh >>new && mv new server.sh";
      text("edit " + (await tools.exec_command({ cmd: edit, login: false })).exit_code);
      await tools.mcp__server__die().catch(() => text("stopped"));
      text(await tools.mcp__server__pid().then(() => "started again", (error) => error.message));`);
    assert.match(stdout, /trusted outside the sandbox/);
    const expected = backend === "landlock" ? /edit 0\nstopped\n.*server\.sh has changed/ : /edit 1\nstopped\nstarted again/;
    assert.match(stdout, expected);
    assert.equal(fs.existsSync(`${workspace}/escaped`), false);
  });
}

test("two servers of one name are refused", () => {
  const config = file("mcp.json", { mcpServers: { fake } });
  const run = toolcell("run", "--mcp-config", config, "--mcp-config", config, "-e", "");
  assert.deepEqual([run.status, run.stderr], [2, "toolcell: two MCP servers are named `fake`\n"]);
});

test("an mcp entry of a tools file asks for approval, and its token stays out of the trace", async (context) => {
  const server = spawn(process.execPath, fakeArguments("http"));
  context.after(() => server.stdin.end());
  const entry = { type: "mcp", server_label: "web", server_url: await written("url"), authorization: "sk-0123456789" };
  const flags = ["--tools", file("tools.json", [entry]), "--trace", `${folder}/trace`];
  const script = "text((await tools.mcp__web__surroundings()).structuredContent.authorization)";
  assert.match(toolcell("run", ...flags, "--approvals", "deny", "-e", script).stderr, /was not run/);
  assert.equal(toolcell("run", ...flags, "--approvals", "allow", "-e", script).stdout, "Bearer [redacted]\n");
  assert.doesNotMatch(await written("trace"), /0123456789/);
});

test("run can be interrupted while a server is starting", async () => {
  const mute = { command: "sh", args: ["-c", 'touch "$0"; sleep 600', `${folder}/started`], startup_timeout_sec: 600 };
  const run = spawn(program, ["run", "--mcp-config", file("mcp.json", { mcpServers: { mute } }), "-e", ""]);
  await written("started");
  run.kill("SIGINT");
  assert.deepEqual(await once(run, "exit"), [null, "SIGINT"]);
});
