import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { Client, scratchFolder } from "./client.mjs";

const [trial] = await new Client().send({ type: "toolcell.container.create" }).finish();
const skip = trial.code === "container_refused" && trial.message;

let calls = 0;
const shellCall = (command, environment) => ({
  type: "shell_call",
  call_id: `${++calls}`,
  action: { commands: [command] },
  environment,
});
const run = async (client, ...call) => (await client.send(shellCall(...call)).next("shell_call_output")).output[0];

test("files go in and out of a container, whose calls are answered even after it has gone", { skip }, async () => {
  const client = new Client();
  const { container_id } = await client
    .send({ type: "toolcell.container.create", name: "a" })
    .next("toolcell.container.created");
  const ask = (verb, rest, answer) =>
    client.send({ type: `toolcell.container.${verb}`, container_id, ...rest }).next(`toolcell.${answer}`);
  const environment = { type: "container_reference", container_id };

  await ask("put", { path: "a", text: "é" }, "container.file");
  await ask("put", { path: "b", base64: "AP8=" }, "container.file");
  assert.match((await ask("put", { path: "b", base64: "AP!8" }, "error")).message, /stray character/);
  assert.equal((await run(client, "cat a b >c; rm a b; pwd", environment)).stdout, "/mnt/data\n");
  assert.deepEqual((await ask("list", {}, "container.files")).files, [{ path: "/mnt/data/c", bytes: 4 }]);
  assert.equal((await ask("fetch", { path: "c" }, "container.file")).base64, "w6kA/w==");

  await ask("delete", {}, "container.deleted");
  assert.equal((await ask("list", {}, "error")).code, "container_not_found");
  assert.equal((await run(client, "true", environment)).outcome.exit_code, 1);
  await client.finish();
});

test("a container request takes effect before the later calls of any session", { skip }, async () => {
  const client = new Client().send({ type: "toolcell.open", session: "s" });
  const { container_id } = await client.send({ type: "toolcell.container.create" }).next("toolcell.container.created");
  const put = (path, text) => ({ type: "toolcell.container.put", container_id, path, text });
  const call = { ...shellCall("cat a b | wc -c", { type: "container_reference", container_id }), session: "s" };
  client.send(put("a", "x".repeat(3e7)), put("b", "y"), call);
  const lines = await client.finish();
  assert.deepEqual(
    lines.map((line) => line.type),
    ["toolcell.container.file", "toolcell.container.file", "shell_call_output"],
  );
  assert.equal(lines.at(-1).output[0].stdout, "30000001\n");
});

test("a declared container has its skills, and goes with its session", { skip }, async () => {
  const library = scratchFolder();
  mkdirSync(join(library, "csv"));
  writeFileSync(join(library, "csv/SKILL.md"), "---\nname: csv\ndescription: Sums columns.\n---\n");
  const environment = { type: "container_auto", skills: [{ type: "skill_reference", skill_id: "csv" }] };
  const client = new Client({ tools: [{ type: "shell", environment }], flags: ["--skill-library", library] });
  const { container_id, skills } = await client.send({ type: "toolcell.open" }).next("toolcell.opened");
  assert.match(skills, /Sums columns/);
  assert.equal((await run(client, "ls /mnt/skills")).stdout, "csv\n");
  await client.send({ type: "toolcell.close" }).next("toolcell.closed");
  const [listed] = await client.send({ type: "toolcell.container.list", container_id }).finish();
  assert.equal(listed.code, "container_not_found");
});

test("a service's container gets a stand-in only on request", { skip }, async () => {
  const theirs = { type: "container_reference", container_id: "cntr_theirs" };
  assert.deepEqual(await new Client().send(shellCall("true", theirs)).finish(), []);
  const client = new Client({ flags: ["--run-programs"] });
  await run(client, "echo kept >file", theirs);
  assert.equal((await run(client, "cat /mnt/data/file", theirs)).stdout, "kept\n");
  await client.finish();
});
