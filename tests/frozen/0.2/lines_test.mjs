// The requests and fields that release 0.2 adds to `toolcell items`. Lines may gain fields, and prose may change. This
// file is never edited.

import assert from "node:assert/strict";
import { test } from "node:test";

import { connect, folder, serveShop } from "./support.mjs";

const allowed_callers = ["direct", "programmatic"];
const tools = [
  { type: "function", name: "ask", allowed_callers },
  { type: "function", name: "pay", allowed_callers, require_approval: true, command: ["echo", "paid"] },
];
const answer = (call, rest) => ({ type: "toolcell.answer", call, yield_time_ms: "forever", ...rest });
const exec = (code, rest) => answer({ name: "exec", arguments: { code } }, rest);
const textItem = (text) => ({ type: "text", text });
const texts = (...all) => ({ observation: { status: "completed", items: all.map(textItem) } });
const error = (code) => ({ type: "toolcell.error", code });
const done = { type: "toolcell.done" };
const forever = "await new Promise((go) => setTimeout(go, 1e8))";

async function opened(context, fields) {
  const client = connect(context);
  await client.ask({ type: "toolcell.open", tools, ...fields }, { type: "toolcell.opened" });
  return client;
}

test("hello, sessions and their errors", async (context) => {
  const client = connect(context);
  const { version, protocol } = await client.ask({ type: "toolcell.hello" }, { type: "toolcell.hello" });
  assert.match(version, /^\d+\.\d+/);
  assert.ok(protocol >= 2);
  const open = { type: "toolcell.open", session: "a" };
  await client.ask(exec("1", { session: "a" }), error("unknown_session"));
  assert.equal(typeof (await client.ask(open, { session: "a", tools: [{ name: "exec" }] })).session_id, "string");
  await client.ask(open, error("session_exists"));
  await client.ask({ type: "toolcell.open", session: "b", format: "other" }, error("bad_line"));
  client.send(exec(forever, { session: "a", request: "r" }), exec("1", { session: "a", request: "r" }));
  await client.expect("toolcell.error", { code: "repeated_request", request: "r" });
  await client.ask({ type: "toolcell.interrupt", session: "a" }, done);
  await client.expect("toolcell.answered", { reply_to: "r", observation: { status: "terminated" } });
  await client.ask({ type: "toolcell.close", session: "a" }, { type: "toolcell.closed", session: "a" });
});

test("every field of toolcell.open", async (context) => {
  const client = connect(context);
  const limits = `memory_mib cpu_seconds wall_seconds unobserved_seconds source_mib live_cells value_mib value_depth
    calls unanswered_mib timers notification_mib store_mib running_calls output_mib output_items kept_mib`.split(/\s+/);
  const reply = await client.ask({
    type: "toolcell.open",
    ...{ format: "chat", mixed: true, functions_only: true, max_prompt_bytes: 1e5, model_tools: false, tools },
    ...{ mcp_servers: {}, mcp_tokens: false, builtin_tools: ["exec_command"], tool_search: true, workspace: folder },
    ...{ metadata: { user: "ann" }, approvals: "allow", check_arguments: false, result_check: "off" },
    ...{ lenient: true, time_zone: "Asia/Tokyo", locale: "de-DE", typescript: "always", print_last_expression: true },
    ...{ max_output_tokens: "none", patch_backups: true, store: { kept: 1 }, run_programs: true },
    policy: { default: "allow", rules: [{ decision: "deny", tool: "ask" }] },
    limits: Object.fromEntries(limits.map((name) => [name, 200])),
    pacing: {
      ...{ min_wait_seconds: 1, max_backoff_seconds: 1, max_yield_seconds: 200 },
      ...{ max_output_tokens: 1000, hold_yield_for_deadline: true },
    },
    sandbox: {
      ...{ mode: "danger-full-access", backend: "auto", network: true, writable_roots: [folder] },
      ...{ readable_roots: [folder], read_only_names: [".git"], private_tmp: false, protect_trusted_files: true },
      bubblewrap: "/usr/bin/bwrap",
    },
    environment: { allow: ["PATH"], pass: ["MY_TOKEN"], set: { MINE: "set" } },
    shell: { program: "/bin/sh", login: false },
    events: { results: true, output: true },
  });
  assert.deepEqual([reply.type, reply.tools], ["toolcell.opened", undefined]);
  const code = `console.log((await tools.exec_command({cmd: "printf $MINE", yield_time_ms: 1e5})).output);
    text(await tools.pay({}));
    [load("kept"), new Date(0).getHours(), (1.5).toLocaleString(), await tools.ask({}).catch((error) => error.code)]`;
  await client.ask(exec(code), { ...texts("set", "paid\n", '[1,9,"1,5","denied"]'), output: [{ role: "tool" }] });
  await client.expect("toolcell.event", { event: { type: "cell_started", metadata: { user: "ann" } } });
  await client.ask({ type: "toolcell.model_tools" }, { tools: [{ function: { name: "exec" } }] });
});

test("a call in each provider's form gets its output", async (context) => {
  const client = await opened(context, { approvals: "allow" });
  const input = { code: "text(1)" };
  const call = { name: "exec", arguments: JSON.stringify(input) };
  const forms = {
    responses: [{ type: "function_call", call_id: "a", ...call }, { type: "function_call_output", call_id: "a" }],
    chat: [{ id: "b", type: "function", function: call }, [{ role: "tool", tool_call_id: "b" }]],
    anthropic: [{ type: "tool_use", id: "c", name: "exec", input }, { type: "tool_result", tool_use_id: "c" }],
    mcp: [{ name: "exec", arguments: input }, { isError: false, content: [{ type: "text", text: "1" }] }],
  };
  for (const [format, [given, output]] of Object.entries(forms))
    await client.ask(answer(given, { format }), { type: "toolcell.answered", output, ...texts("1") });
  await client.ask(answer({ name: "pay", arguments: {} }), { result: { value: "paid\n", mcp: false } });
  await client.ask(answer({ name: "other", arguments: {} }), { result: { error: { code: "unknown_tool" } } });

  const { output, observation } = await client.ask(exec("notify('n'); throw 'boom'", { format: "none" }), {
    observation: { status: "failed", cause: "script", error: "boom", notifications: ["n"], notes: [], items: [] },
  });
  assert.equal(output, undefined);
  const { cell_id, elapsed_ms, usage } = observation;
  const types = [cell_id, elapsed_ms, usage.wall_ms, usage.cpu_ms, usage.calls].map((value) => typeof value);
  assert.deepEqual(types, ["string", "number", "number", "number", "number"]);
});

test("the lines of a running request", async (context) => {
  const client = await opened(context, { events: true });
  const given = { caller_id: "mine", metadata: { a: 1 }, traceparent: `00-${"1".repeat(32)}-${"2".repeat(16)}-01` };
  const code = `text(await tools.ask({n: 1}));
    await tools.ask({}).catch((error) => text(error.code));
    text([await tools.pay({}), await tools.pay({})]);
    const options = [{label: "yes", description: "d"}];
    text(await tools.request_user_input({questions: [{id: "q", header: "h", question: "?", options}]}))`;
  client.send(exec(code, { request: "r", stream: true, context: given, max_output_tokens: 1000 }));
  const { cell_id } = await client.expect("toolcell.started", { request: "r" });
  await client.expect("toolcell.event", { event: { type: "cell_started", ...given } });
  const first = await client.expect("toolcell.call", { request: "r", cell_id, name: "ask", arguments: { n: 1 } });
  client.send({ type: "toolcell.result", call_id: first.call_id, value: { a: 1 } });
  await client.expect("toolcell.output", { request: "r", cell_id, item: { type: "text", text: '{"a":1}' } });
  const { call_id } = await client.expect("toolcell.call");
  client.send({ type: "toolcell.result", call_id, error: { message: "no", code: "mine" } });
  const approval = await client.expect("toolcell.request", { kind: "approval", name: "pay", by_policy: false });
  client.send({ type: "toolcell.response", id: approval.id, approve: true, scope: "script" });
  const { id } = await client.expect("toolcell.request", { kind: "questions", questions: [{ id: "q" }] });
  client.send({ type: "toolcell.response", id, answers: { q: "yes" } });
  const printed = ['{"a":1}', "mine", '["paid\\n","paid\\n"]', '{"answers":{"q":{"answers":["yes"]}}}'];
  await client.expect("toolcell.answered", { reply_to: "r", ...texts(...printed) });
});

test("yielding and cancelling", async (context) => {
  const client = await opened(context);
  client.send(exec(`await tools.ask({}).catch((error) => text(error.code)); await tools.ask({})`, { request: "r" }));
  const { call_id, cell_id } = await client.expect("toolcell.call");
  await client.ask({ type: "toolcell.cancel", call_id }, done);
  await client.expect("toolcell.cancelled", { id: call_id });
  await client.expect("toolcell.call");
  await client.ask({ type: "toolcell.yield", cell_id }, done);
  await client.expect("toolcell.answered", { observation: { status: "yielded", items: [{ text: "cancelled" }] } });
  const cells = [{ cell_id, running: true, observed: false, pending_calls: 1, usage: { calls: 2 } }];
  await client.ask({ type: "toolcell.cells" }, { type: "toolcell.cells", cells });
  await client.ask({ type: "toolcell.cancel", target: "r" }, done);
  await client.expect("toolcell.ended", { request: "r", cell_id, status: "terminated", cause: "terminated" });

  const { observation } = await client.ask(exec(`yield_control(); ${forever}`));
  const wait = answer({ name: "wait", arguments: { cell_id: observation.cell_id } }, { request: "w" });
  client.send(wait, { type: "toolcell.cancel", target: "w", terminate: true });
  await client.expect("toolcell.answered", { reply_to: "w", observation: { status: "terminated" } });
});

test("tools, the store and the sandbox", async (context) => {
  const client = await opened(context);
  await client.ask({ type: "toolcell.tools.add", tools: [{ name: "late" }] }, { type: "toolcell.tools.added" });
  const listing = { type: "toolcell.model_tools", format: "anthropic", mixed: true, functions_only: true };
  await client.ask(listing, { type: "toolcell.model_tools", tools: [{ name: "late", input_schema: {} }] });
  const names = ["late"];
  await client.ask({ type: "toolcell.tools.remove", names }, { type: "toolcell.tools.removed", names });
  await client.ask({ type: "toolcell.store.import", store: { a: 1 } }, { type: "toolcell.store.imported" });
  await client.ask({ type: "toolcell.store.export" }, { type: "toolcell.store.exported", store: { a: 1 } });
  await client.ask({ type: "toolcell.sandbox" }, { type: "toolcell.sandbox", status: null });
});

test("the client supplies an MCP server's token", async (context) => {
  const mcp_servers = { shop: { url: `${(await serveShop(context)).origin}/mcp`, startup_timeout_sec: 200 } };
  const client = connect(context);
  client.send({ type: "toolcell.open", mcp_servers, mcp_tokens: true });
  const first = await client.expect("toolcell.request", { kind: "token", server_label: "shop" });
  client.send({ type: "toolcell.response", id: first.id, token: "old-access-token" });
  const { id } = await client.expect("toolcell.request", { kind: "token", rejected_token: "old-access-token" });
  client.send({ type: "toolcell.response", id, token: "new-access-token" });
  await client.ask(exec("text((await tools.mcp__shop__ping({})).content[0].text)"), texts("pong"));
});

test("a continuous program whose checkpoints are acknowledged", async (context) => {
  const client = await opened(context, { events: true });
  const program = { type: "program", call_id: "p", mode: "continuous", code: "text(await tools.ask({}))" };
  client.send({ ...program, acknowledge: true, context: { caller_id: "mine" } });
  await client.expect("toolcell.event", { event: { caller_id: "mine" } });
  await client.expect("toolcell_checkpoint", { sequence: 0 });
  client.send({ type: "toolcell.stored", call_id: "p", sequence: 0, error: "full" });
  await client.expect("toolcell.error", { code: "checkpoint_not_stored", call_id: "p" });

  client.send({ ...program, call_id: "q" });
  const { call_id } = await client.expect("function_call", { name: "ask" });
  client.send({ type: "function_call_output", call_id, value: { a: 1 } });
  await client.expect("program_output", { call_id: "q", status: "completed", result: '{"a":1}' });

  client.send({ type: "program", call_id: "r", acknowledge: true, code: "await tools.ask({})" });
  while ((await client.expect("toolcell_checkpoint")).call_id !== "r");
  client.send({ type: "toolcell.stored", call_id: "r", sequence: 0 });
  await client.expect("toolcell.paused", { call_id: "r" });
  client.send({ type: "toolcell.release", call_id: "r" }, { type: "toolcell.step", call_id: "r", timer: 1 });
  await client.expect("toolcell.error", { code: "unknown_program", call_id: "r" });
});

test("a stepped program", async (context) => {
  const client = await opened(context);
  const code = `await new Promise((go) => setTimeout(go, 1e8)); text([await tools.ask({}), Date.now()]); ${forever}`;
  const step = (fields) => client.send({ type: "toolcell.step", call_id: "p", ...fields });
  client.send({ type: "program", call_id: "p", mode: "stepped", code });
  const { timer, checksum } = await client.expect("toolcell.paused", { call_id: "p", timer: { n: 1 } });
  step({ after: "other", timer: timer.n });
  await client.expect("toolcell.error", { code: "stale_program", call_id: "p" });
  step({ after: checksum, timer: timer.n });
  const { call_id } = await client.expect("function_call", { name: "ask" });
  await client.expect("toolcell.paused", { waiting_for: [call_id] });
  step({ reply: { type: "function_call_output", call_id, output: "yes" }, time: timer.due + 7 });
  await client.expect("toolcell.paused");
  client.send({ type: "toolcell.cancel", call_id: "p" });
  const { result } = await client.expect("program_output", { call_id: "p", status: "incomplete" });
  assert.equal(result.split("\n")[0], `["yes",${timer.due + 7}]`);
});
