// A session's container is made away from the host's thread.

import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { test } from "node:test";

import { LineClient, ofType, open } from "./support.mjs";

const [trial] = await new LineClient().send({ type: "toolcell.container.create" }).finish();
const skip = trial.code === "container_refused" && trial.message;

const environment = { type: "container_auto" };
const run = async (client, call_id, command, rest) => {
  const call = { type: "shell_call", call_id, action: { commands: [command] }, environment, ...rest };
  return (await client.send(call).next("shell_call_output")).output[0];
};

/** Each container is a bubblewrap. */
function countContainers({ process: { pid } }) {
  const childrenOf = (thread) => readFileSync(`/proc/${pid}/task/${thread}/children`, "utf8").match(/\d+/g) ?? [];
  const children = readdirSync(`/proc/${pid}/task`).flatMap(childrenOf);
  return children.filter((child) => readFileSync(`/proc/${child}/comm`, "utf8") === "bwrap\n").length;
}

test("only its own lines wait for a session's declared container", { skip }, async () => {
  const lines = [
    { type: "toolcell.open", session: "s", tools: [{ type: "shell", environment }] },
    { type: "toolcell.cells", session: "s" },
    { type: "toolcell.hello" },
  ];
  const replies = await new LineClient().send(lines.map((line) => JSON.stringify(line)).join("\n")).finish();
  assert.deepEqual(
    replies.map((line) => line.type),
    ["toolcell.hello", "toolcell.opened", "toolcell.cells"],
  );
  assert.match(ofType(replies, "toolcell.opened")[0].container_id, /^cntr_/);
});

test("an undeclared container is made by the first call that runs, and goes with its session", { skip }, async (t) => {
  const client = await open(t, { policy: { rules: [{ decision: "deny", command: ["rm"] }] } });
  assert.match((await run(client, "1", "rm a")).stderr, /was not run/);
  const mistaken = { environment: { ...environment, memory_limit: "lots" } };
  assert.match((await run(client, "2", "true", mistaken)).stderr, /such as "4g"/);
  assert.equal(countContainers(client), 0);

  await run(client, "3", "echo kept >a");
  assert.equal((await run(client, "4", "cat /mnt/data/a")).stdout, "kept\n");
  assert.equal(countContainers(client), 1);
  await client.ask({ type: "toolcell.close" });
  assert.equal(countContainers(client), 0);
});
