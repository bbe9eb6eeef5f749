// The adapter for OpenAI Agents.

import {
  Agent,
  Runner,
  Usage,
  getCurrentTrace,
  invokeFunctionTool,
  runToolInputGuardrails,
  runToolOutputGuardrails,
  tool,
  withFunctionSpan,
} from "@openai/agents";
import type {
  FunctionTool,
  Model,
  RunContext,
  Tool as SdkTool,
  ToolInputGuardrailDefinition,
  protocol,
} from "@openai/agents";
import { getFunctionToolDisplayName } from "@openai/agents/utils";

import { Adapter, plainText, refusal, type AdapterOptions, type ModelResult, type ModelTool } from "./adapter.js";
import { idOf } from "./conversations.js";
import { image, type Tool } from "./tool.js";
import type { CallContext, JsonObject } from "./types.js";

export interface CodeModeOptions<Context = unknown> extends AdapterOptions {
  /** The function tools that scripts may call. */
  tools: SdkTool<Context>[];
  /** Runs with the same id share a session. By default each `RunContext`, and so each run, has its own. */
  conversationOf?: (runContext: RunContext<Context>) => string;
}

/** For the `tools` of an agent. Disposing of it closes its sessions. */
export type CodeModeTools<Context = unknown> = FunctionTool<Context>[] & AsyncDisposable;

type Details = Parameters<FunctionTool["invoke"]>[2];

/** The model's call of `exec`, as its script's calls and `onApproval` see it in `call.context`. */
export interface Execution<Context = unknown> {
  runContext: RunContext<Context>;
  agent: Agent<Context>;
  details: Details;
}

/** For each run, what ends its scripts and then the run itself when a guardrail trips. */
const tripwires = new WeakMap<RunContext, AbortController>();

function tripwireOf(runContext: RunContext): AbortController {
  const tripwire = tripwires.get(runContext) ?? new AbortController();
  tripwires.set(runContext, tripwire);
  return tripwire;
}

/**
 * What the SDK makes of `needsApproval: false`; `true` has the same source. The runner takes any other function for a
 * predicate, and interrupts the run if it cannot parse the predicate's input.
 */
const noApproval = tool({
  name: "plain",
  description: "",
  parameters: { type: "object", properties: {}, required: [], additionalProperties: false },
  execute() {},
}).needsApproval as () => Promise<boolean>;

/** How the SDK's default `errorFunction` starts. A script must not take that for a result. */
const defaultErrorText = "An error occurred while running the tool.";

function toolCallOf({ name }: FunctionTool, input: unknown, callId: string): protocol.FunctionCallItem {
  return { type: "function_call", callId, name, arguments: JSON.stringify(input) };
}

/**
 * A predicate must see the input as the tool will, after its schema's defaults and transforms. The SDK keeps that parser
 * to itself, so this has a runner take the call as far as the question of approval, and stop there.
 */
async function askPredicate(
  sdkTool: FunctionTool,
  toolCall: protocol.FunctionCallItem,
  runContext: RunContext,
): Promise<boolean> {
  // The runner skips a predicate whose input it cannot copy, and asks for approval.
  let needed = true;
  const { name, description, parameters, strict, invoke } = sdkTool;
  const needsApproval: FunctionTool["needsApproval"] = async (_, input, callId) => {
    needed = await sdkTool.needsApproval(runContext, input, callId);
    return true;
  };
  const probe = { type: "function", name, description, parameters, strict, invoke, needsApproval } as FunctionTool;
  const model = { getResponse: () => Promise.resolve({ usage: new Usage(), output: [toolCall] }) } as unknown as Model;
  await new Runner({ tracingDisabled: true }).run(new Agent({ name: "approval", model, tools: [probe] }), "");
  return needed;
}

/** Turns the SDK's forms of text and image into those that scripts know. */
function valueOf(output: unknown): unknown {
  if (Array.isArray(output)) return output.map(valueOf);
  const part = output as
    Partial<protocol.ToolOutputImage & { mediaType: string; data: string | Uint8Array }> | null | undefined;
  if (part?.type !== "image") return output;
  if (typeof part.image === "string") return { image_url: part.image, detail: part.detail ?? "high" };
  const { data, mediaType } = { ...part, ...part.image };
  return data && mediaType ? image(data, mediaType) : output;
}

/** Shows a call in the SDK's trace. A tool is not told whether that may hold values, so it gets none, nor an error's text. */
function inFunctionSpan(name: string, work: () => Promise<unknown>): Promise<unknown> {
  if (!getCurrentTrace()) return work();
  return withFunctionSpan(
    (span) =>
      work().catch((error: unknown) => {
        span.setError({ message: "Error running tool" });
        throw error;
      }),
    { data: { name } },
  );
}

/** Does for a script's call what the runner does for a model's. */
async function nestedTool(sdkTool: FunctionTool, name: string): Promise<Tool<unknown, Execution>> {
  async function checkAllowed({ callId, context: { runContext, agent } }: CallContext<Execution>): Promise<void> {
    if (!(await sdkTool.isEnabled(runContext, agent))) throw refusal(`${name} is not enabled in this run`);
    if (runContext.isToolApproved({ toolName: name, callId }) === false)
      throw refusal(`${name} has been rejected for this run`);
    const stopsAt = typeof agent.toolUseBehavior === "object" ? agent.toolUseBehavior.stopAtToolNames : [];
    if (stopsAt.includes(name) || stopsAt.includes(sdkTool.name))
      throw refusal(`${name} ends the run, so a script cannot call it`);
  }

  async function needsApproval(input: unknown, call: CallContext<Execution>): Promise<boolean> {
    await checkAllowed(call);
    return askPredicate(sdkTool, toolCallOf(sdkTool, input, call.callId), call.context.runContext);
  }

  async function execute(input: unknown, call: CallContext<Execution>): Promise<unknown> {
    const { runContext, agent } = call.context;
    const toolCall = toolCallOf(sdkTool, input, call.callId);
    const subject = { context: runContext, agent, toolCall };
    const trip = (error: unknown): never => {
      tripwireOf(runContext).abort(error);
      throw error;
    };

    await checkAllowed(call);
    const verdict = await runToolInputGuardrails({ ...subject, guardrails: sdkTool.inputGuardrails }).catch(trip);
    if (verdict.type === "reject") throw refusal(verdict.message);
    tripwireOf(runContext).signal.throwIfAborted();
    call.signal.throwIfAborted();

    agent.emit("agent_tool_start", runContext, sdkTool, { toolCall });
    // Inherited, because the runner's settings for an agent that is used as a tool are hidden properties.
    const details = Object.assign(Object.create(call.context.details ?? null) as object, {
      toolCall,
      signal: call.signal,
    });
    const toolOutput: unknown = await invokeFunctionTool({
      tool: sdkTool,
      runContext,
      input: toolCall.arguments,
      details,
    });
    const output = await runToolOutputGuardrails({
      ...subject,
      guardrails: sdkTool.outputGuardrails,
      toolOutput,
    }).catch(trip);
    agent.emit("agent_tool_end", runContext, sdkTool, typeof output === "string" ? output : JSON.stringify(output), {
      toolCall,
    });

    if (!Object.is(output, toolOutput)) throw refusal(String(output));
    if (typeof output === "string" && output.startsWith(defaultErrorText)) throw new Error(output);
    return valueOf(output);
  }

  const isConstant = String(sdkTool.needsApproval) === String(noApproval);
  return {
    description: sdkTool.description,
    input: sdkTool.parameters,
    output: sdkTool.outputSchema,
    needsApproval: isConstant ? await (sdkTool.needsApproval as () => Promise<boolean>)() : needsApproval,
    deferLoading: sdkTool.deferLoading,
    execute: (input, call) => inFunctionSpan(name, () => execute(input, call)),
  };
}

function toModelOutput(result: ModelResult): string | object[] {
  return (
    plainText(result) ??
    result.content.map((part) => {
      if (part.type === "text") return part;
      const url = `data:${part.mimeType};base64,${part.data}`;
      return part.type === "image" ? { type: "image", image: url } : { type: "file", file: url };
    })
  );
}

function modelTool(
  { name, description, inputSchema }: ModelTool,
  adapter: Adapter,
  conversationOf: (runContext: RunContext) => string,
): FunctionTool {
  // The guardrails of nested tools need the agent, and a guardrail is the one place where a tool is told of it.
  const agents = new WeakMap<object, Agent>();
  const noteAgent: ToolInputGuardrailDefinition = {
    type: "tool_input",
    name: "toolcell",
    run({ agent, toolCall }) {
      agents.set(toolCall, agent as Agent);
      return Promise.resolve({ behavior: { type: "allow" } });
    },
  };

  async function invoke(runContext: RunContext, input: string, details: Details): Promise<unknown> {
    const agent = details?.toolCall && agents.get(details.toolCall);
    if (!agent || !details.toolCall) throw new TypeError(`${name} must be called by an agent's runner`);
    const tripped = tripwireOf(runContext).signal;
    const signal = details.signal ? AbortSignal.any([details.signal, tripped]) : tripped;
    const context: Execution = { runContext, agent, details };
    const call = { callId: details.toolCall.callId, name, arguments: input };
    try {
      return toModelOutput(await adapter.answer(conversationOf(runContext), call, { signal, context }));
    } finally {
      // The error ends this run, and a later run may be given the same context.
      if (tripped.aborted) tripwires.delete(runContext);
    }
  }

  return {
    type: "function",
    name,
    description,
    parameters: inputSchema as JsonObject & FunctionTool["parameters"],
    strict: false,
    needsApproval: noApproval,
    isEnabled: () => Promise.resolve(true),
    inputGuardrails: [noteAgent],
    invoke,
  };
}

/** Gives `exec` and `wait`, whose scripts call `options.tools`. Each conversation has a session of its own. */
export async function codeMode<Context = unknown>(given: CodeModeOptions<Context>): Promise<CodeModeTools<Context>> {
  const { conversationOf = idOf, ...options } = given as CodeModeOptions;
  const tools = new Map<string, Tool>();
  for (const sdkTool of options.tools) {
    if (sdkTool.type !== "function" || sdkTool.allowedCallers?.includes("programmatic") === false) {
      const why =
        sdkTool.type === "function" ? "whose allowedCallers lack programmatic" : "which is not a function tool";
      throw new TypeError(`a script cannot call ${sdkTool.name}, ${why}: give it to the agent beside code mode`);
    }
    const name = getFunctionToolDisplayName(sdkTool) ?? sdkTool.name;
    const declaredName = name.replace(".", "__");
    if (tools.has(declaredName)) throw new TypeError(`two tools are named ${name}`);
    tools.set(declaredName, await nestedTool(sdkTool, name));
  }
  const adapter = new Adapter({ ...options, tools: Object.fromEntries(tools) });
  const modelTools = (await adapter.modelTools()).map((declaration) => modelTool(declaration, adapter, conversationOf));
  return Object.assign(modelTools as FunctionTool<Context>[], { [Symbol.asyncDispose]: adapter.close });
}
