// An application that uses all that the Node package of release 0.2 exports. It must compile with `tsc --strict`, and
// pass. It imports no framework, since those change. This file is never edited.

import assert from "node:assert/strict";
import { test } from "node:test";

import { Host, image, ProcessError, run, tool, ToolcellError } from "toolcell";
import type * as toolcell from "toolcell";
import * as aiSdk from "toolcell/ai-sdk";
import * as openaiAgents from "toolcell/openai-agents";
import * as temporal from "toolcell/temporal";
import * as workflow from "toolcell/temporal/workflow";

/** Compiles only if the type has these members. */
type Has<Type, Member extends keyof Type> = Type[Member];

export type Exported = [
  toolcell.JsonObject,
  toolcell.MaybePromise<toolcell.ToolFormat>,
  toolcell.Schema<number>,
  Has<toolcell.StandardSchema<number>, "~standard">,
  Has<toolcell.Answer, "output" | "observation" | "result">,
  Has<toolcell.Approval, "approve" | "reason" | "scope" | "remember">,
  Has<toolcell.ApprovalRequest, "tool" | "arguments" | "reason" | "commands" | "paths">,
  Has<toolcell.ApprovalRequest, "leavesSandbox" | "justification" | "offeredPrefix">,
  Has<toolcell.CallContext, "callId" | "cellId" | "signal" | "context">,
  Has<toolcell.CallerOptions | toolcell.ProgramOptions, "signal" | "context" | "metadata">,
  Has<toolcell.CellInfo, "cellId" | "running" | "observed" | "pendingCalls" | "usage">,
  Has<toolcell.Checkpoint, "sequence">,
  Has<toolcell.Elicitation, "serverLabel" | "message" | "form" | "url">,
  Has<toolcell.Handlers, "onApproval" | "onQuestions" | "onElicitation" | "getMcpToken">,
  Has<toolcell.HostOptions, "command" | "env" | "onWarning">,
  Has<toolcell.Image, "image_url" | "detail">,
  Has<toolcell.Observation, "status" | "cause" | "cellId" | "items" | "text" | "error">,
  Has<toolcell.Observation, "notifications" | "notes" | "elapsedMs" | "usage">,
  Has<toolcell.ProgramResult, "status" | "result" | "media">,
  Has<toolcell.Question, "id" | "header" | "question" | "options">,
  Has<toolcell.RunOptions, "tools" | "signal" | "context" | "onOutput">,
  Has<toolcell.SandboxStatus, "backend" | "bubblewrap" | "passedOver" | "hidesStateFolder" | "warnings">,
  Has<toolcell.SessionEvent, "type" | "time" | "sessionId" | "cellId" | "callId">,
  Has<toolcell.TokenRequest, "serverLabel" | "rejectedToken" | "scope">,
  Has<toolcell.Usage, "wallMs" | "cpuMs" | "calls">,
  Has<ProcessError, "code" | "exitCode" | "signal" | "stderr">,
  Has<aiSdk.CodeModeOptions, "toolApproval" | "runtimeContext" | "toolsContext">,
  Has<aiSdk.CodeModeTools, "exec" | "wait">,
  Has<openaiAgents.CodeModeOptions, "tools" | "host" | "maxConversations" | "conversationOf" | "onApproval">,
  Has<openaiAgents.CodeModeTools, "length">,
  Has<openaiAgents.Execution, "runContext" | "agent" | "details">,
  Has<temporal.ActivityTool, "execute" | "taskQueue" | "idempotent" | "retry" | "timeoutMs">,
  Has<temporal.ActivityTool, "heartbeatTimeoutMs" | "maxResultBytes" | "needsApproval" | "maxRunningCalls">,
  Has<temporal.ApprovalAnswer | workflow.ApprovalAnswer, "id" | "approve" | "reason">,
  Has<temporal.PendingApproval | workflow.PendingApproval, "id" | "tool" | "arguments" | "reason">,
  Has<temporal.ProgramInput | workflow.ProgramInput, "code" | "context">,
  Has<temporal.ProgramResult | workflow.ProgramResult, "status" | "result" | "media">,
  Has<temporal.TemporalLimits, "payloadBytes" | "historyBytes" | "historyEvents" | "updates">,
];

const add: toolcell.ToolFunction<{ a: number; b: number }> = ({ a, b }) => a + b;

test("run, with the package's defaults", async () => {
  const tools: toolcell.Tools = { add, chart: () => image(new Uint8Array([1, 2, 3]), "image/png", "low") };
  const code = "image(await tools.chart()); console.log('a'); const sum = await tools.add({a: 1, b: 2}); sum";
  const { items } = await run(code, { tools });
  const expected: toolcell.OutputItem[] = [
    { type: "image", imageUrl: "data:image/png;base64,AQID", detail: "low" },
    { type: "text", text: "a" },
    { type: "text", text: "3" },
  ];
  assert.deepEqual(items, expected);
});

test("every option of a session, a tool and a request", async (t) => {
  const warnings: string[] = [];
  const command = [process.env.TOOLCELL_PROGRAM!];
  const host = new Host({ command, env: process.env, onWarning: (message) => warnings.push(message) });
  t.after(() => host.close());
  const refund: toolcell.Tool = tool({
    description: "Refunds.",
    input: { type: "object" },
    output: { type: "string" },
    needsApproval: () => true,
    maxRunningCalls: 1,
    deferLoading: false,
    execute: (_, { context }) => `for ${context}`,
  });
  const events: toolcell.SessionEvent[] = [];
  const options: toolcell.SessionOptions = {
    tools: { refund },
    declarations: [],
    mcpServers: {},
    workspace: process.cwd(),
    policy: { default: "allow", rules: [] },
    limits: { cpuSeconds: 100, memoryMib: 128, keptMib: 1 },
    format: "chat",
    metadata: { user: "ann" },
    store: { kept: 1 },
    traceContent: false,
    builtinTools: ["request_user_input"],
    mixed: false,
    functionsOnly: true,
    toolSearch: false,
    maxPromptBytes: "none",
    lenient: false,
    printLastExpression: false,
    typescript: "off",
    timeZone: "Asia/Tokyo",
    locale: "de-DE",
    maxOutputTokens: "none",
    checkArguments: true,
    resultCheck: "reject",
    pacing: { minWaitSeconds: 1, maxBackoffSeconds: 1, maxYieldSeconds: 200, holdYieldForDeadline: true },
    sandbox: { mode: "read-only", backend: "auto", network: false, writableRoots: [], privateTmp: false },
    environment: { allow: ["PATH"], pass: [], set: { A: "b" } },
    shell: { program: "/bin/sh", login: false },
    patchBackups: false,
    onEvent: (event) => events.push(event),
    onApproval: (request) => ({ approve: request.tool === "refund", scope: "script" }),
    onQuestions: ([question]) => ({ [question.id]: "yes" }),
    onElicitation: () => false,
    getMcpToken: () => undefined,
  };
  const session: toolcell.Session = await host.session(options);
  const streamed: toolcell.OutputItem[] = [];
  const request: toolcell.RequestOptions = {
    signal: new AbortController().signal,
    context: "ann",
    metadata: { turn: 1 },
    onOutput: (item) => streamed.push(item),
    yieldTimeMs: "forever",
    maxOutputTokens: 1000,
  };
  const code = `text([await tools.refund({}), load("kept"), new Date(0).getHours()]);
    const options = [{label: "yes", description: "d"}];
    text(await tools.request_user_input({questions: [{id: "q", header: "h", question: "?", options}]}))`;
  const { text, items } = await session.exec(code, request);
  assert.equal(text, '["for ann",1,9]\n{"answers":{"q":{"answers":["yes"]}}}');
  assert.deepEqual(streamed, items);
  assert.deepEqual([events[0].type, events[0].metadata], ["cell_started", { user: "ann", turn: 1 }]);
  assert.deepEqual(warnings, []);
});

test("every method of a host and a session", async () => {
  await using host = new Host();
  await using session = await host.session();
  assert.equal((await host.run("1")).text, "1");
  await session.addTools({ add });
  assert.equal((await session.modelTools("anthropic", { mixed: true })).at(-1)?.name, "add");
  const { output, result } = await session.answer({ type: "tool_use", id: "t", name: "add", input: { a: 1, b: 2 } });
  assert.deepEqual([output.tool_use_id, result?.value], ["t", 3]);
  assert.deepEqual(await session.removeTools("add"), ["add"]);
  await session.importStore({ a: 1 });
  assert.deepEqual(await session.exportStore(), { a: 1 });
  assert.equal(await session.sandboxStatus(), undefined);

  const sleeper = "yield_control(); await new Promise((go) => setTimeout(go, 1e8))";
  const { cellId } = await session.exec(sleeper);
  assert.equal((await session.cells())[0].cellId, cellId);
  assert.equal((await session.terminate(cellId)).status, "terminated");
  const second = await session.exec(sleeper);
  await session.interrupt();
  assert.equal((await session.wait(second.cellId)).status, "terminated");
  await session.close();
  assert.ok(session.closed);
});

test("programs and errors", async () => {
  await using host = new Host();
  const saved: toolcell.Checkpoint[] = [];
  const store: toolcell.CheckpointStore = { load: () => saved, save: (_, checkpoint) => saved.push(checkpoint) };
  for (const attempt of ["first", "second"]) {
    const session = await host.session({ tools: { which: () => attempt } });
    assert.equal((await session.runProgram("text(await tools.which())", { id: "p", store })).result, "first");
  }
  const isChanged = (error: unknown) => error instanceof ToolcellError && error.code === "changed_code";
  await assert.rejects((await host.session()).runProgram("other", { id: "p", store }), isChanged);
  await assert.rejects(new Host({ command: ["false"] }).session(), ProcessError);
});

test("the adapters give exec and wait", async () => {
  await using host = new Host();
  const options = { host, maxConversations: 1, conversationOf: () => "one", onApproval: () => true };
  await using forAiSdk = await aiSdk.codeMode({ tools: {}, toolApproval: {}, ...options });
  assert.deepEqual(Object.keys(forAiSdk), ["exec", "wait"]);
  await using forAgents = await openaiAgents.codeMode({ tools: [], ...options });
  assert.deepEqual(forAgents.map(({ name }) => name), ["exec", "wait"]);
});

test("the names of toolcell/temporal", async () => {
  await using host = new Host();
  for (const { toolcellProgram, approvalsQuery, approvalUpdate } of [temporal, workflow]) {
    const names = [toolcellProgram.name, approvalsQuery.name, approvalUpdate.name];
    assert.deepEqual(names, ["toolcellProgram", "toolcell.approvals", "toolcell.approval"]);
  }
  const tools: temporal.ActivityTools = { add: temporal.activityTool({ idempotent: true, execute: add }) };
  const options: temporal.ProgramWorkerOptions = { tools, host, keepCellMs: 1, temporalLimits: { updates: 9 } };
  const [name] = Object.keys(temporal.toolActivities(tools));
  assert.equal(typeof (await temporal.programActivities(options))[name], "function");
});
