// A program that outlives its process, with its checkpoints in SQLite. It needs Node 22.13 or later.
//
//   node refund-program.mjs refunds.db     charges, and stops at the question of approval; press Ctrl-C there
//   node refund-program.mjs refunds.db     asks again without charging again

import { createInterface } from "node:readline/promises";
import { DatabaseSync } from "node:sqlite";

import { Host } from "toolcell";

const database = new DatabaseSync(process.argv[2]);
database.exec(
  "CREATE TABLE IF NOT EXISTS checkpoints (program TEXT, sequence INTEGER, json TEXT, PRIMARY KEY (program, sequence))",
);
const select = database.prepare("SELECT json FROM checkpoints WHERE program = ?");
// The primary key refuses a second process that runs the same program.
const insert = database.prepare("INSERT INTO checkpoints VALUES (?, ?, ?)");

/** @type {import("toolcell").CheckpointStore} */
const store = {
  load: (id) => select.all(id).map(({ json }) => JSON.parse(String(json))),
  save: (id, checkpoint) => insert.run(id, checkpoint.sequence, JSON.stringify(checkpoint)),
};

const session = await new Host().session({
  tools: {
    charge({ cents }) {
      console.log(`charging ${cents}`);
      return { id: "ch_1" };
    },
    refund: { needsApproval: true, execute: ({ id }) => `refunded ${id}` },
  },
  async onApproval(request) {
    const terminal = createInterface({ input: process.stdin, output: process.stdout });
    const answer = await terminal.question(`Allow ${request.tool}? `);
    terminal.close();
    return answer === "y";
  },
});

const code = "const { id } = await tools.charge({ cents: 500 }); text(await tools.refund({ id }));";
console.log((await session.runProgram(code, { id: "order-17", store })).result);
