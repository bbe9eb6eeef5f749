import assert from "node:assert/strict";
import { test } from "node:test";

import { run, tool } from "toolcell";
import { z } from "zod";

import { hanging, openSession } from "./support.mjs";

const refund = tool({ needsApproval: true, execute: () => "done" });
const outcomes = (...inputs) =>
  `text(await Promise.all(${JSON.stringify(inputs)}.map((input) => tools.refund(input).catch((error) => error.code))))`;

test("a call that needs approval is refused if nobody can be asked", async () => {
  assert.equal((await run(outcomes({}), { tools: { refund } })).text, '["rejected"]');
});

test("an answer of null is refused as false is", async () => {
  const errorAfter = async (answer) =>
    (await run("await tools.refund({})", { tools: { refund }, onApproval: () => answer })).error;
  assert.equal(await errorAfter(null), await errorAfter(false));
});

test("only true approves", async () => {
  const answers = [true, { approve: true }, false, undefined, null, "yes", { approve: "no" }];
  const onApproval = ({ arguments: { n } }) => (n < answers.length ? answers[n] : Promise.reject(new Error("broken")));
  const { text } = await run(outcomes(...Array.from({ length: 8 }, (_, n) => ({ n }))), {
    tools: { refund },
    onApproval,
  });
  assert.deepEqual(JSON.parse(text), ["done", "done", ...Array(6).fill("rejected")]);
});

for (const [scope, questions] of [
  ["call", 6],
  ["script", 2],
  ["session", 1],
]) {
  test(`approvals for the ${scope} make ${questions} questions of two scripts with three calls each`, async (t) => {
    const onApproval = t.mock.fn(() => ({ approve: true, scope }));
    const session = await openSession(t, { tools: { refund }, onApproval });
    const script = "for (let n = 0; n < 3; ++n) text(await tools.refund())";
    for (let n = 0; n < 2; ++n) assert.equal((await session.exec(script)).text, "done\ndone\ndone");
    assert.equal(onApproval.mock.callCount(), questions);
  });
}

test("fifty calls at once are one question if the answer covers the script", async (t) => {
  const onApproval = t.mock.fn(async () => ({ approve: true, scope: "script" }));
  const { text } = await run(outcomes(...Array(50).fill({})), { tools: { refund }, onApproval });
  assert.deepEqual([JSON.parse(text), onApproval.mock.callCount()], [Array(50).fill("done"), 1]);
});

const largeRefund = tool({
  input: z.object({ cents: z.number().default(9999) }),
  needsApproval: ({ cents }) => cents > 100,
  execute: ({ cents }) => cents,
});

test("a predicate sees the input as the tool will", async () => {
  const { text } = await run(outcomes({ cents: 5 }, { cents: 500 }, {}), { tools: { refund: largeRefund } });
  assert.equal(text, '[5,"rejected","rejected"]');
});

test("a predicate cannot waive what the policy asks", async () => {
  for (const policy of [{ default: "ask" }, { rules: [{ tool: "refund", decision: "ask" }] }]) {
    assert.equal((await run(outcomes({ cents: 5 }), { tools: { refund: largeRefund }, policy })).text, '["rejected"]');
  }
});

test("a question is withdrawn when its script ends", async (t) => {
  const person = hanging();
  const session = await openSession(t, { tools: { refund }, onApproval: (_, { signal }) => person.until(signal) });
  const running = session.exec("await tools.refund()");
  await person.started;
  await session.interrupt();
  await Promise.all([person.aborted, running]);
});

test("onQuestions answers request_user_input", async () => {
  const questions = [
    { id: "size", header: "Size", question: "Which?", options: [{ label: "S", description: "small" }] },
  ];
  const { text } = await run(`text(await tools.request_user_input(${JSON.stringify({ questions })}))`, {
    onQuestions: ([{ id, options }]) => ({ [id]: options[0].label }),
  });
  assert.deepEqual(JSON.parse(text), { answers: { size: { answers: ["S"] } } });
});

test("onElicitation fills in an MCP server's form, or declines", async (t) => {
  const mcpServers = { mail: { command: process.execPath, args: [`${import.meta.dirname}/mail-server.mjs`] } };
  const script = "(await tools.mcp__mail__send({})).content[0].text";
  const answers = [{ to: "ann" }, false, "no"];
  const onElicitation = t.mock.fn(() => answers.shift());
  const session = await openSession(t, { mcpServers, onElicitation });
  const seenByServer = async () => JSON.parse((await session.exec(script)).text);

  assert.deepEqual(await seenByServer(), { action: "accept", content: { to: "ann" } });
  const [{ serverLabel, message, form }] = onElicitation.mock.calls[0].arguments;
  assert.deepEqual([serverLabel, message, Object.keys(form.properties)], ["mail", "To whom?", ["to"]]);
  assert.deepEqual([(await seenByServer()).action, (await seenByServer()).action], ["decline", "decline"]);
  assert.equal(JSON.parse((await run(script, { mcpServers })).text).action, "decline");
});
