import assert from "node:assert/strict";
import { test } from "node:test";

import { startMailServer } from "../items/mail_server.mjs";
import { answer, ofType, open, printed, resultFor, script, tool } from "./support.mjs";

const tools = [tool("ask"), tool("pay", { require_approval: true })];
const sleep = "await new Promise((wake) => setTimeout(wake, 1e7))";

test("a script's call goes out as a value, and its result comes back as one", async (t) => {
  const client = await open(t, { session: "s", tools: [{ type: "namespace", name: "a-b", tools: [tool("c-d")] }] });
  const code = "text((await tools.a_b__c_d({n: [1]})).sum)";
  const [started, call] = await client.send(answer(7, script(code), { session: "s" })).until("toolcell.call");
  const { cell_id } = started;
  assert.deepEqual(started, { type: "toolcell.started", session: "s", request: 7, cell_id });
  const expected = { request: 7, cell_id, namespace: "a-b", name: "c-d", arguments: { n: [1] } };
  assert.deepEqual(call, { type: "toolcell.call", session: "s", call_id: call.call_id, ...expected });

  const reply = await client.send(resultFor(call, { value: { sum: '3,"}' } })).replyTo(7);
  assert.equal(printed(reply), '3,"}');
  assert.partialDeepStrictEqual(reply.observation, { status: "completed", cell_id, usage: { calls: 1 } });
  assert.deepEqual(await client.finish(), []);
});

test("a result's members may come in any order and spacing, and its value is passed on unparsed", async (t) => {
  const client = await open(t, { tools });
  const call = await client.send(answer(1, { name: "ask", arguments: {} }, { format: "none" })).next("toolcell.call");
  const value = '{ "value" : 1.50, "type": "x" }';
  client.send(`{"note": {"value": 0}, "value" : ${value} , "call_id": "${call.call_id}", "type": "toolcell.result"}\n`);
  assert.ok((await client.lines.next()).value.includes(`"value":${value}`));
});

test("each provider's call gets that provider's output", async (t) => {
  const client = await open(t);
  const input = { code: "text('hi')" };
  const text = JSON.stringify(input);
  const cases = {
    responses: [
      { type: "custom_tool_call", call_id: "c", name: "exec", input: input.code },
      { type: "custom_tool_call_output", call_id: "c" },
    ],
    chat: [{ id: "c", function: { name: "exec", arguments: text } }, [{ role: "tool", tool_call_id: "c" }]],
    anthropic: [
      { type: "tool_use", id: "c", name: "exec", input },
      { type: "tool_result", tool_use_id: "c" },
    ],
    mcp: [{ name: "exec", arguments: input }, { content: [{ type: "text" }] }],
  };
  for (const [format, [call, expected]] of Object.entries(cases)) {
    const { output } = await client.ask(answer(undefined, call, { format, context: { caller_id: "mine" } }));
    assert.partialDeepStrictEqual(output, expected);
    assert.match(JSON.stringify(output), /hi/);
  }
  assert.equal((await client.run("", { format: "none" })).output, undefined);
});

test("a model's mistake is an answer, and the client's is an error", async (t) => {
  const client = await open(t);
  const wrong = await client.ask(answer(undefined, { name: "exec", arguments: { script: "1" } }));
  assert.deepEqual([wrong.type, wrong.result.error.code], ["toolcell.answered", "invalid_arguments"]);
  assert.equal((await client.ask(answer(undefined, { name: "nothing" }))).result.error.code, "unknown_tool");
  for (const line of [answer(0, 5), answer(0, {}), answer(0, script(""), { stream: 1 }), { type: "toolcell.dance" }])
    assert.equal((await client.ask(line)).code, "bad_line");
  assert.equal((await client.run("", { session: "other" })).code, "unknown_session");
  client.send('{"type":"toolcell.answer","request":9,"call":{oops}}\n');
  assert.equal((await client.replyTo(9)).code, "bad_line");
});

test("requests run side by side, and an open request's id cannot be used again", async (t) => {
  const client = await open(t, { tools });
  client.send(answer(1, script("text(await tools.ask())")), answer(2, script("text(await tools.ask())")));
  const calls = [await client.next("toolcell.call"), await client.next("toolcell.call")];
  const error = await client.send(answer(1, script(""))).next("toolcell.error");
  assert.deepEqual([error.code, error.request, error.reply_to], ["repeated_request", 1, undefined]);
  for (const call of calls.reverse()) {
    client.send(resultFor(call, { value: `for ${call.request}` }));
    assert.equal(printed(await client.replyTo(call.request)), `for ${call.request}`);
  }
  assert.equal(printed(await client.send(answer(1, script("text(0)"))).replyTo(1)), "0");
});

test("a declaration limits its calls at once, and chooses its result check", async (t) => {
  const ask = tool("ask", { max_running_calls: 1, result_check: "note", output_schema: { type: "string" } });
  const client = await open(t, { tools: [ask, tool("last")] });
  client.send(answer(1, script("text(await Promise.all([tools.ask(), tools.ask(), tools.last()]))")));
  const calls = [await client.next("toolcell.call"), await client.next("toolcell.call")];
  assert.equal(calls[1].name, "last");
  const queued = await client.send(...calls.map((call) => resultFor(call, { value: 1 }))).next("toolcell.call");
  const reply = await client.send(resultFor(queued, { value: "a" })).replyTo(1);
  assert.deepEqual([printed(reply), reply.observation.notes.length], ['[1,"a",1]', 1]);
});

test("output streams before the script ends, and the context is on every event", async (t) => {
  const client = await open(t, { tools, events: { results: true }, metadata: { user: "ann" } });
  const context = { caller_id: "turn 1", metadata: { chat: 5 }, traceparent: "00-ab-cd-01" };
  client.send(answer(1, script("text('a'); await tools.ask()"), { stream: true, context }));
  const before = await client.until("toolcell.call");
  assert.deepEqual(ofType(before, "toolcell.output")[0].item, { type: "text", text: "a" });
  const after = await client.send(resultFor(before.at(-1), { value: [1] })).finish();
  assert.equal(printed(ofType(after, "toolcell.answered")[0]), "a");
  const events = ofType([...before, ...after], "toolcell.event");
  assert.equal(events.length, 4);
  for (const line of events)
    assert.partialDeepStrictEqual(line, { request: 1, event: { ...context, metadata: { chat: 5, user: "ann" } } });
  assert.deepEqual(events[2].event.result, [1]);
});

test("a cell that has yielded goes on under its request, until toolcell.ended", async (t) => {
  const client = await open(t, { tools });
  client.send(answer(1, script("yield_control(); await tools.ask(); text(await tools.ask())")));
  const lines = await client.until("toolcell.answered");
  const { status, cell_id } = lines.at(-1).observation;
  assert.equal(status, "yielded");
  const first = ofType(lines, "toolcell.call")[0] ?? (await client.next("toolcell.call"));
  assert.partialDeepStrictEqual((await client.ask({ type: "toolcell.cells" })).cells, [{ cell_id, pending_calls: 1 }]);

  const wait = (request) => answer(request, { name: "wait", arguments: { cell_id } }, { yield_time_ms: "forever" });
  client.send(wait(2), { type: "toolcell.yield", cell_id });
  assert.equal((await client.replyTo(2)).observation.status, "yielded");
  const second = await client.send(wait(3), resultFor(first)).next("toolcell.call");
  assert.equal(second.request, 1);
  const rest = await client.send(resultFor(second, { value: "done" })).finish();
  assert.deepEqual(ofType(rest, "toolcell.ended"), [
    { type: "toolcell.ended", request: 1, cell_id, status: "completed", cause: "none" },
  ]);
  assert.equal(printed(ofType(rest, "toolcell.answered")[0]), "done");
});

test("cancelling a call rejects it, and cancelling a request ends its script", async (t) => {
  const client = await open(t, { tools });
  client.send(answer(1, script("await tools.ask().catch((error) => text(error.code)); await tools.ask()")));
  const first = await client.next("toolcell.call");
  const lines = await client.send({ type: "toolcell.cancel", call_id: first.call_id }).until("toolcell.call");
  assert.partialDeepStrictEqual(lines[0], { type: "toolcell.cancelled", id: first.call_id, request: 1 });

  const ending = await client.send({ type: "toolcell.cancel", target: 1 }).until("toolcell.answered");
  assert.equal(ending[0].id, lines.at(-1).call_id);
  assert.deepEqual([ending[1].observation.status, printed(ending[1])], ["terminated", "cancelled"]);
  assert.equal((await client.send(resultFor(first, { value: 1 })).next("toolcell.error")).code, "call_ended");
  assert.equal((await client.ask({ type: "toolcell.cancel", target: 1 })).type, "toolcell.done");
});

test("cancelling a wait ends the script only on request", async (t) => {
  const client = await open(t);
  const { cell_id } = (await client.run(sleep, { yield_time_ms: 0 })).observation;
  const wait = answer(1, { name: "wait", arguments: { cell_id } });
  const cancel = { type: "toolcell.cancel", target: 1 };
  assert.equal((await client.send(wait, cancel).replyTo(1)).result.error.code, "cancelled");
  assert.equal((await client.send(wait, { ...cancel, terminate: true }).replyTo(1)).observation.status, "terminated");

  await client.send(answer(2, script(sleep), { yield_time_ms: 0 })).replyTo(2);
  assert.equal((await client.send({ ...cancel, target: 2 }).next("toolcell.ended")).status, "terminated");
});

test("one approval can cover a script's calls, and says whether the policy asked", async (t) => {
  const client = await open(t, { tools, policy: { rules: [{ decision: "ask", tool: "ask" }] } });
  client.send(answer(1, script("await Promise.all([tools.pay({}), tools.pay({})]); await tools.ask()")));
  const requests = [await client.next("toolcell.request"), await client.next("toolcell.request")];
  assert.partialDeepStrictEqual(requests[0], { kind: "approval", request: 1, name: "pay", by_policy: false });
  const response = { type: "toolcell.response", id: requests[0].id };
  assert.equal((await client.send({ ...response, answers: {} }).next("toolcell.error")).code, "bad_item");

  client.send({ ...response, approve: true, scope: "script" });
  const lines = [...(await client.until("toolcell.call")), ...(await client.until("toolcell.call"))];
  assert.equal(ofType(lines, "toolcell.cancelled")[0].id, requests[1].id);
  client.send(...ofType(lines, "toolcell.call").map((call) => resultFor(call)));
  const last = await client.next("toolcell.request");
  assert.deepEqual([last.tool, last.by_policy], ["ask", true]);
  const reply = await client.send({ type: "toolcell.response", id: last.id, error: "no way" }).replyTo(1);
  assert.match(reply.observation.error, /no way/);
});

test("questions and a server's questions say whose they are", async (t) => {
  const { url } = await startMailServer();
  const client = await open(t, { mcp_servers: { mail: { url } } });
  const questions = [{ id: "q", header: "h", question: "Go?", options: [{ label: "yes", description: "Go." }] }];
  const code = `text(await tools.request_user_input(${JSON.stringify({ questions })}));
    text((await tools.mcp__mail__send_notice({loan: "unsure"})).content[0].text)`;
  const asked = await client.send(answer(1, script(code))).next("toolcell.request");
  assert.deepEqual([asked.kind, asked.request], ["questions", 1]);
  client.send({ type: "toolcell.response", id: asked.id, answers: { q: "yes" } });
  const elicited = await client.next("toolcell.request");
  assert.deepEqual([elicited.kind, elicited.request], ["elicitation", 1]);
  client.send({ type: "toolcell.response", id: elicited.id, approve: true, content: { to: "ann" } });
  assert.match(printed(await client.replyTo(1)), /"yes".*\n.*"ann"/);
});

test("a result that is refused rejects its call", async (t) => {
  const client = await open(t, { tools });
  for (const value of ["[1,]", `${"[".repeat(600)}${"]".repeat(600)}`]) {
    client.send(answer(1, script("await tools.ask().catch((error) => text(error.code))")));
    const { call_id } = await client.next("toolcell.call");
    client.send(`{"type":"toolcell.result","call_id":"${call_id}","value":${value}}\n`);
    assert.partialDeepStrictEqual(await client.next("toolcell.error"), { code: "bad_line", call_id });
    assert.equal(printed(await client.replyTo(1)), "invalid_result");
  }
});

test("a program's calls take toolcell.result too", async (t) => {
  const client = await open(t, { tools: [tool("ask", { allowed_callers: ["programmatic"] })] });
  client.send({ type: "program", call_id: "p", code: "text((await tools.ask()).n)" });
  const call = await client.next("function_call");
  assert.equal((await client.send(resultFor(call, { value: { n: 5 } })).next("program_output")).result, "5");
});

test("every request has its reply before the session closes or the input ends", async (t) => {
  const requests = [answer(1, script("await tools.ask()")), answer(2, { name: "pay", arguments: {} })];
  const client = await open(t, { tools });
  const lines = await client.send(...requests, { type: "toolcell.close", request: 3 }).finish();
  const replies = lines.filter((line) => "reply_to" in line).map((line) => line.reply_to);
  assert.deepEqual([replies.slice(0, 2).sort(), replies.slice(2), lines.at(-1).type], [[1, 2], [3], "toolcell.closed"]);

  const ended = await (await open(t, { tools })).send(...requests).finish();
  assert.equal(ofType(ended, "toolcell.answered").length, 2);
  for (const reply of ofType(ended, "toolcell.answered")) assert.match(JSON.stringify(reply.output), /input has ended/);
});

test("cancelling a namespace's own wait ends no script", async (t) => {
  const client = await open(t, { tools: [{ type: "namespace", name: "jobs", tools: [tool("wait")] }] });
  const { cell_id } = (await client.run(sleep, { yield_time_ms: 0 })).observation;
  const call = { type: "function_call", namespace: "jobs", name: "wait", arguments: JSON.stringify({ cell_id }) };
  await client.send(answer(1, call)).next("toolcell.call");
  const reply = await client.send({ type: "toolcell.cancel", target: 1, terminate: true }).replyTo(1);
  assert.equal(reply.result.error.code, "cancelled");
  assert.equal((await client.ask({ type: "toolcell.cells" })).cells[0].running, true);
});
