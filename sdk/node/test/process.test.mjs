import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { test } from "node:test";

import { Host, ProcessError } from "toolcell";

import { allGone, during, hanging, processTree } from "./support.mjs";

const program = process.env.TOOLCELL_PROGRAM;

/** Starts a Node program that has a `host`, and gives the first thing that it prints. */
async function startParent(source, env = process.env) {
  const code = `import { Host } from "toolcell"; const host = new Host(); ${source}`;
  const parent = spawn(process.execPath, ["--input-type=module", "-e", code], {
    cwd: import.meta.dirname,
    env,
    stdio: ["ignore", "pipe", "inherit"],
  });
  const exited = once(parent, "exit");
  return { parent, exited, printed: String(await once(parent.stdout, "data")) };
}

test("the death of the process fails what is open, and the next session starts a new one", async (t) => {
  const host = during(t, new Host({ command: ["sh", "-c", 'echo last words >&2; exec "$0" "$@"', program] }));
  const slow = hanging();
  const session = await host.session({ tools: { slow: (_, { signal }) => slow.until(signal) } });
  const running = session.exec("await tools.slow()");
  await slow.started;
  const tree = processTree(host.pid);
  assert.ok(tree.length > 1);

  process.kill(host.pid, "SIGKILL");
  await assert.rejects(running, {
    name: "ProcessError",
    code: "process_failed",
    signal: "SIGKILL",
    stderr: "last words\n",
  });
  await Promise.all([slow.aborted, allGone(tree)]);
  assert.ok(session.closed);
  await assert.rejects(session.exec(""), ProcessError);
  assert.equal((await host.run("text(1)")).text, "1");
});

test("killing the parent during a script leaves no process", async () => {
  const { parent, printed } = await startParent(
    'await host.run("await tools.report(); await new Promise((wake) => setTimeout(wake, 1e9))", { tools: { report: () => void setTimeout(console.log, 0, host.pid) } })',
  );
  const tree = processTree(Number.parseInt(printed));
  assert.ok(tree.length > 1);
  parent.kill("SIGKILL");
  await allGone(tree);
});

test("an idle host lets Node exit, and goes with it", async () => {
  const { exited, printed } = await startParent(
    'const session = await host.session(); await session.exec("yield_control(); await new Promise((wake) => setTimeout(wake, 1e9))"); console.log(host.pid)',
  );
  assert.deepEqual(await exited, [0, null]);
  await allGone([Number.parseInt(printed)]);
});

test("closing the host ends its scripts and its process", async () => {
  const host = new Host();
  const slow = hanging();
  const running = host.run("await tools.slow()", { tools: { slow: (_, { signal }) => slow.until(signal) } });
  await slow.started;
  const tree = processTree(host.pid);
  await host.close();
  assert.equal((await running).status, "terminated");
  await allGone(tree);
  await assert.rejects(host.session(), { code: "host_closed" });
});

test("a command that does not work is reported with its cause", async () => {
  const failure = (...command) => new Host({ command }).run("");
  await assert.rejects(failure("/no/such/toolcell"), { name: "ProcessError", message: /could not be started.*ENOENT/ });
  await assert.rejects(failure("sh", "-c", "echo no such image >&2; exit 125"), {
    exitCode: 125,
    message: /125\nno such image/,
  });
  await assert.rejects(failure("sh", "-c", "echo Welcome; exec cat"), { message: /not JSON.*Welcome/ });
});

test("on another platform the error says what to do, and a command works", async () => {
  const { printed } = await startParent(
    `Object.defineProperty(process, "platform", { value: "darwin" });
     const { text } = await new Host({ command: [${JSON.stringify(program)}] }).run("text(1)");
     console.log(text, await host.session().catch((error) => error.message))`,
    { ...process.env, TOOLCELL_PROGRAM: "" },
  );
  assert.match(printed, /^1 .*darwin.*command: \["docker"/);
});
