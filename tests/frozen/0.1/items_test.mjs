// The types, ids, codes and script output of `toolcell items` in release 0.1. Lines may gain fields, and prose may
// change. This file is never edited.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { fromLines, lineReader, run, save, start, toLines } from "./programs.mjs";

const allowed_callers = ["direct", "programmatic"];
const tools = save("tools.json", [
  { type: "function", name: "echo", allowed_callers, command: ["cat"] },
  { type: "function", name: "ask", allowed_callers },
  { type: "function", name: "typed", output_schema: { type: "object", required: ["n"] } },
  { type: "custom", name: "say" },
  { type: "function", name: "pay", allowed_callers, require_approval: true, command: ["echo", "paid"] },
  { type: "function", name: "rare", description: "Feeds zebras.", defer_loading: true },
]);
const flags = ["items", "--tools", tools, "--sandbox", "danger-full-access"];

/** A client whose `expect` reads one line, which must have at least the fields given. */
function connect(context) {
  const { child, exited } = start(context, "toolcell", flags);
  const nextLine = lineReader(child.stdout);
  return {
    send: (...lines) => child.stdin.write(toLines(lines)),
    async expect(fields) {
      const line = JSON.parse(await nextLine());
      assert.partialDeepStrictEqual(line, fields);
      return line;
    },
    async finish() {
      child.stdin.end();
      assert.equal(await nextLine(), undefined);
      assert.deepEqual(await exited, [0, null]);
    },
  };
}

function exchange(lines) {
  const { status, stdout, stderr } = run("toolcell", flags, { input: toLines(lines) });
  assert.equal(status, 0, stderr);
  return fromLines(stdout);
}

const exec = (call_id, input, rest) => ({ type: "custom_tool_call", call_id, name: "exec", input, ...rest });
const call = (call_id, name, value) => ({ type: "function_call", call_id, name, arguments: JSON.stringify(value) });
const texts = (...all) => all.map((text) => ({ type: "input_text", text }));
const execOutput = (call_id, ...all) => ({ type: "custom_tool_call_output", call_id, output: texts(...all) });
const error = (code, rest) => ({ type: "toolcell.error", code, ...rest });
const callerOf = (caller_id) => ({ type: "program", caller_id });

test("each kind of call gets its kind of output", () => {
  const image_url = "data:image/png;base64,AAAA";
  const operation = { type: "create_file", path: "made.txt", diff: "+made\n" };
  const expected = new Map([
    [exec("a", "text(6 * 7); text({a: 1})"), execOutput("a", "42", '{"a":1}')],
    [exec("b", `image("${image_url}")`), { output: [{ type: "input_image", image_url }] }],
    [call("c", "exec", { code: "text(1)" }), { type: "function_call_output", output: texts("1") }],
    [call("d", "echo", { a: 1 }), { type: "function_call_output", output: '{"a":1}\n' }],
    [
      { type: "apply_patch_call", call_id: "e", operation },
      { type: "apply_patch_call_output", status: "completed" },
    ],
    [
      { type: "shell_call", call_id: "f", action: { commands: ["cat made.txt; exit 3"], max_output_length: 99 } },
      { type: "shell_call_output", max_output_length: 99, output: [{ outcome: { type: "exit", exit_code: 3 } }] },
    ],
    [
      { type: "tool_search_call", call_id: "g", execution: "client", arguments: { query: "zebras" } },
      { type: "tool_search_output", status: "completed", tools: [{ name: "rare" }] },
    ],
    [call("h", "undeclared", {}), { type: "function_call_output" }],
  ]);
  const leftAlone = [
    { type: "message", role: "assistant", content: [] },
    call("own", "ask", {}),
    { type: "program", call_id: "hosted", fingerprint: "f", code: "text(1)" },
  ];
  const lines = exchange([...leftAlone, ...expected.keys()]);
  assert.equal(lines.length, expected.size);
  for (const [{ call_id }, output] of expected) assert.partialDeepStrictEqual(lines, [{ call_id, ...output }]);
});

test("a script calls the client's tools", async (context) => {
  const client = connect(context);
  const caller = callerOf("a");
  client.send(
    exec(
      "a",
      `text(typeof await tools.ask({q: 1}));
       text((await tools.typed({})).n);
       await tools.typed({}).catch((error) => text(error.code));
       await tools.say("hi").catch((error) => text([error.code, error.message]));
       await tools.ask({}).catch((error) => text([error.code, error.message]));`,
    ),
  );
  const steps = [
    [{ type: "function_call", name: "ask", arguments: '{"q":1}' }, { output: '{"n":1}' }],
    [{ type: "function_call", name: "typed" }, { output: '{"n":1}' }],
    [{ type: "function_call", name: "typed" }, { output: "{}" }],
    [{ type: "custom_tool_call", name: "say", input: "hi" }, { error: { message: "no", code: "mine" } }],
    [{ type: "function_call", name: "ask" }, { error: "never" }],
  ];
  for (const [asked, reply] of steps) {
    const { type, call_id } = await client.expect({ ...asked, caller });
    client.send({ type: `${type}_output`, call_id, ...reply });
  }
  await client.expect(execOutput("a", "string", "1", "invalid_result", '["mine","no"]', '["tool_failed","never"]'));
  await client.finish();
});

test("approvals and questions go to the client", async (context) => {
  const client = connect(context);
  client.send(exec("a", "for (const n of [1, 2]) text(await tools.pay({n}).catch((error) => error.code))"));
  for (const approve of [true, false]) {
    const request = { type: "toolcell.request", kind: "approval", tool: "pay", caller: callerOf("a") };
    const { id } = await client.expect(request);
    client.send({ type: "toolcell.response", id, approve });
  }
  await client.expect(execOutput("a", "paid\n", "rejected"));

  const questions = [{ id: "q", header: "h", question: "?", options: [{ label: "yes", description: "d" }] }];
  client.send(call("b", "request_user_input", { questions }));
  const { id } = await client.expect({ type: "toolcell.request", kind: "questions", questions });
  client.send({ type: "toolcell.response", id, answers: { q: "yes" } });
  await client.expect({ type: "function_call_output", call_id: "b", output: '{"answers":{"q":{"answers":["yes"]}}}' });
  await client.finish();
});

test("a cell that has yielded is waited for by its number, and an interrupt cancels its calls", async (context) => {
  const client = connect(context);
  const sleep = "await new Promise((go) => setTimeout(go, 20))";
  client.send(exec("a", `text("before"); yield_control(); ${sleep}; text("after")`));
  await client.expect(execOutput("a", "before"));
  client.send(call("b", "wait", { cell_id: "1", yield_time_ms: 200000 }));
  await client.expect({ type: "function_call_output", call_id: "b", output: texts("after") });

  client.send(exec("c", "await tools.ask({})"));
  const { call_id } = await client.expect({ type: "function_call" });
  client.send({ type: "toolcell.interrupt" });
  await client.expect({ type: "toolcell.cancelled", id: call_id });
  await client.expect({ type: "custom_tool_call_output", call_id: "c" });
  client.send({ type: "function_call_output", call_id, output: "late" });
  await client.expect(error("call_ended", { call_id }));
  await client.finish();
});

test("sessions open, keep apart and close", async (context) => {
  const client = connect(context);
  const session = "s";
  const own = { type: "function", name: "own" };
  client.send({ type: "toolcell.open", session, workspace: ".", mixed: true, tools: [own] });
  await client.expect({ type: "toolcell.opened", session, tools: [{ name: "exec" }, { name: "wait" }, own] });
  client.send(exec("a", "store('k', 1); text(typeof tools.own)", { session }));
  await client.expect({ ...execOutput("a", "function"), session });
  client.send(exec("a", "text([load('k') ?? null, 'own' in tools])"));
  await client.expect(execOutput("a", "[null,false]"));
  client.send({ type: "toolcell.open", session });
  await client.expect(error("session_exists", { session }));
  client.send({ type: "toolcell.close", session });
  await client.expect({ type: "toolcell.closed", session });
  await client.finish();
});

test("a bad line gets its code, and the stream goes on", () => {
  const lines = exchange([
    7,
    { type: "function_call", name: "exec" },
    exec("a", "text(1)", { session: "never opened" }),
    { type: "function_call_output", call_id: "nothing", output: "" },
    { type: "toolcell.container.delete", container_id: "cntr_0" },
    exec("b", "text(2)"),
    exec("b", "text(2)"),
  ]);
  const expected = [
    error("bad_line", { line: 1 }),
    error("bad_item"),
    error("unknown_session"),
    error("unknown_call", { call_id: "nothing" }),
    error("container_not_found"),
    error("repeated_call", { call_id: "b" }),
    execOutput("b", "2"),
  ];
  assert.equal(lines.length, expected.length);
  for (const line of expected) assert.partialDeepStrictEqual(lines, [line]);
});

test("a program pauses for the client, after a checkpoint", async (context) => {
  const client = connect(context);
  client.send({ type: "program", call_id: "p", code: "text(await tools.ask({}))" });
  const first = await client.expect({ type: "toolcell_checkpoint", call_id: "p", sequence: 0, previous: "" });
  const { call_id } = await client.expect({ type: "function_call", name: "ask", caller: callerOf("p") });
  await client.expect({ type: "toolcell.paused", call_id: "p", waiting_for: [call_id] });
  client.send({ type: "function_call_output", call_id, output: "yes" });
  await client.expect({ type: "toolcell_checkpoint", sequence: 1, previous: first.checksum });
  await client.expect({ type: "program_output", call_id: "p", status: "completed", result: "yes" });
  await client.finish();
});

// What release 0.1 wrote as it ran a program up to its last pause, and the result that it gave after the reply.
const stored = JSON.parse(readFileSync(new URL("checkpoints.json", import.meta.url), "utf8"));

test("checkpoints of release 0.1 resume with the same ids and the same result", () => {
  const { checkpoints, program, reply, result } = stored;
  assert.partialDeepStrictEqual(exchange([...checkpoints, program]), [
    { type: "function_call", call_id: reply.call_id },
    { type: "toolcell.paused", waiting_for: [reply.call_id] },
  ]);
  assert.partialDeepStrictEqual(exchange([...checkpoints, program, reply]), [
    { type: "toolcell_checkpoint", sequence: checkpoints.length, previous: checkpoints.at(-1).checksum },
    { type: "program_output", status: "completed", result },
  ]);
});

test("checkpoints that do not fit are refused with their codes", () => {
  const { checkpoints, program } = stored;
  const [first, ...rest] = checkpoints;
  const refusals = {
    changed_code: [...checkpoints, { ...program, code: "text(1)" }],
    bad_checkpoint: [...rest, program],
    newer_checkpoint: [{ ...first, version: 1000 }, ...rest, program],
  };
  for (const [code, lines] of Object.entries(refusals)) assert.partialDeepStrictEqual(exchange(lines), [error(code)]);
});
