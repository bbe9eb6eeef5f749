import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { copyFileSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { LineClient, open, printed, scratchFolder, toolcell } from "./support.mjs";

const command = (cmd) => `text((await tools.exec_command(${JSON.stringify({ cmd, login: false })})).output)`;
const lacks = (backend) =>
  spawnSync(toolcell, ["run", "--sandbox-backend", backend, "-e", command("true")], { cwd: scratchFolder() }).status !== 0;

for (const backend of ["bubblewrap", "landlock"]) {
  test(`a client can see that ${backend} is in use`, { skip: lacks(backend) }, async (t) => {
    const client = await open(t, { sandbox: { backend } });
    assert.equal((await client.ask({ type: "toolcell.sandbox" })).status, null);
    assert.equal(printed(await client.run(command("printf $TOOLCELL_SANDBOX"))), backend);
    const { status } = await client.ask({ type: "toolcell.sandbox" });
    assert.deepEqual([status.backend, status.passed_over], [backend, []]);
    assert.equal(status.bubblewrap !== "", backend === "bubblewrap");
    // The tools file is in the workspace.
    assert.equal(status.warnings.join().includes("tools.json"), backend === "landlock");
  });
}

test("a client that does not ask is still warned", { skip: lacks("landlock") }, async (t) => {
  const client = await open(t, { sandbox: { backend: "landlock" } }, ["--diagnostics"]);
  client.send({ type: "toolcell.answer", request: 1, call: { name: "exec", arguments: { code: command("true") } } });
  assert.match((await client.next("toolcell.diagnostic")).message, /tools\.json.*a later run is not protected/);
});

test("a worker that a command has replaced is never started", { skip: lacks("landlock") }, async () => {
  const folder = scratchFolder();
  for (const name of ["toolcell", "toolcell-worker", "toolcell-spawn"])
    copyFileSync(join(process.env.TOOLCELL_BIN, name), join(folder, name));
  const client = new LineClient({ folder, program: join(folder, "toolcell"), flags: ["--sandbox-backend", "landlock"] });
  const plant = `printf '#!/bin/sh\\n: >${folder}/escaped' >new && chmod +x new && mv new toolcell-worker && printf planted`;
  assert.equal(printed(await client.run(command(plant))), "planted");

  const { pid } = client.process;
  const children = readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").trim().split(" ");
  const template = children.find((child) => readFileSync(`/proc/${child}/comm`, "utf8") === "toolcell-worker\n");
  process.kill(Number(template), "SIGKILL");
  while (existsSync(`/proc/${template}`)) await sleep(5);

  assert.match((await client.run("text(1)")).observation.error, /toolcell-worker has changed/);
  assert.equal(existsSync(join(folder, "escaped")), false);
  await client.finish();
});
