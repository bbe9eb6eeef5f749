// The adapter for the Vercel AI SDK.

import { asSchema, jsonSchema } from "ai";
import type {
  FlexibleSchema,
  ModelMessage,
  Tool as SdkTool,
  ToolApprovalConfiguration,
  ToolApprovalStatus,
  ToolExecutionOptions,
  ToolSet,
} from "ai";

import { Adapter, plainText, refusal, type AdapterOptions, type ModelResult, type ModelTool } from "./adapter.js";
import { idOf } from "./conversations.js";
import type { StandardSchema } from "./schema.js";
import { image, type Tool } from "./tool.js";
import type { CallContext, JsonObject } from "./types.js";

export interface CodeModeOptions<Tools extends ToolSet = ToolSet, RuntimeContext = unknown> extends AdapterOptions {
  /** The tools that scripts may call. Each needs an `execute`. */
  tools: Tools;
  /** As for `generateText`, whose own `toolApproval` sees only `exec` and `wait`. `user-approval` asks `onApproval`. */
  toolApproval?: ToolApprovalConfiguration<Tools, RuntimeContext>;
  /** For the functions of `toolApproval`. */
  runtimeContext?: RuntimeContext;
  /** The context of each tool. A tool that has none here gets the one that `generateText` has for `exec`. */
  toolsContext?: { [Name in keyof Tools]?: unknown };
  /** Runs with the same id share a session. By default a run goes on in the session whose results its messages have. */
  conversationOf?: (execution: Execution) => string;
}

/** `conversation` names the session. It goes into the messages where no model reads it, and so comes back in later runs. */
type ScriptResult = ModelResult & { conversation?: string };
type ScriptTool = SdkTool<JsonObject, ScriptResult, JsonObject | undefined>;

/** For the `tools` of `generateText`, `streamText` or an agent. Disposing of it closes its sessions. */
export type CodeModeTools = { exec: ScriptTool; wait: ScriptTool; [Symbol.asyncDispose](): Promise<void> };

type NestedTool = SdkTool<unknown, unknown, unknown>;
type Execution = ToolExecutionOptions<unknown>;
type ModelOutput = Awaited<ReturnType<NonNullable<NestedTool["toModelOutput"]>>>;
type ContentPart = Extract<ModelOutput, { type: "content" }>["value"][number];
type Decision = Exclude<ToolApprovalStatus, string | undefined>;

const own = (object: object | undefined, key: string): unknown =>
  object && Object.hasOwn(object, key) ? (object as JsonObject)[key] : undefined;

async function validated(schema: FlexibleSchema<unknown> | undefined, value: unknown): Promise<unknown> {
  const result = schema && (await asSchema(schema).validate?.(value));
  if (result && !result.success) throw result.error;
  return result ? result.value : value;
}

async function standardSchemaOf(schema: FlexibleSchema<unknown>): Promise<StandardSchema> {
  const converted = asSchema(schema);
  const json = (await converted.jsonSchema) as JsonObject;
  const validate = async (value: unknown) => {
    const result = (await converted.validate?.(value)) ?? { success: true, value };
    return result.success ? { value: result.value } : { issues: [result.error] };
  };
  return { "~standard": { validate, jsonSchema: { input: () => json, output: () => json } } };
}

/** A tool that streams has its last value as its result. */
async function finalValue(result: unknown): Promise<unknown> {
  if (!(Symbol.asyncIterator in Object(result))) return result;
  let last;
  for await (last of result as AsyncIterable<unknown>);
  return last;
}

function valueOfPart(part: ContentPart): unknown {
  if (part.type === "text") return part.text;
  if (!("data" in part) || !part.mediaType.startsWith("image/")) return part;
  if (typeof part.data === "string") return image(part.data, part.mediaType);
  return part.data.type === "data" ? image(part.data.data, part.mediaType) : part;
}

/** `toModelOutput` may be there to hide something from the model, so a script gets what it gives and no more. */
function valueOfModelOutput(output: ModelOutput): unknown {
  switch (output.type) {
    case "text":
    case "json":
      return output.value;
    case "content": {
      const values = output.value.map(valueOfPart);
      return values.length === 1 ? values[0] : values;
    }
    case "execution-denied":
      throw refusal(output.reason ?? "the call was denied");
    default:
      throw new Error(typeof output.value === "string" ? output.value : JSON.stringify(output.value));
  }
}

/** Does for a script's call what the SDK does for a model's. */
async function nestedTool(name: string, tool: NestedTool, options: CodeModeOptions): Promise<Tool<unknown, Execution>> {
  if (!tool.execute)
    throw new TypeError(`a script cannot call ${name}, which has no execute: give it to the model beside code mode`);
  const { tools, toolApproval, runtimeContext, toolsContext } = options;
  const configured = typeof toolApproval === "function" ? toolApproval : own(toolApproval, name);

  async function executionOf(call: CallContext<Execution>): Promise<Execution> {
    const context = await validated(tool.contextSchema, own(toolsContext, name) ?? call.context.context);
    return { ...call.context, toolCallId: call.callId, abortSignal: call.signal, context };
  }

  /** Throws if `toolApproval` denies the call. */
  async function configuredDecision(input: unknown, { toolCallId, messages, context }: Execution): Promise<Decision> {
    let status = configured;
    if (typeof toolApproval === "function") {
      const toolCall = { type: "tool-call" as const, toolCallId, toolName: name, input };
      status = await toolApproval({
        toolCall,
        tools,
        toolsContext: { ...toolsContext, [name]: context },
        messages,
        runtimeContext,
      });
    } else if (typeof configured === "function") {
      status = await (configured as (...args: unknown[]) => unknown)(input, {
        toolCallId,
        messages,
        toolContext: context,
        runtimeContext,
      });
    }
    const decision = (typeof status === "object" ? status : { type: status ?? "not-applicable" }) as Decision;
    if (decision.type === "denied") throw refusal(decision.reason ?? `the call of ${name} was denied`);
    return decision;
  }

  /** The calls that `toolApproval` has seen, by the inputs that the session passes on to `execute`. */
  const decided = new WeakSet<object>();

  async function needsApproval(input: unknown, call: CallContext<Execution>): Promise<boolean> {
    const execution = await executionOf(call);
    if (configured == null) return typeof tool.needsApproval === "function" && tool.needsApproval(input, execution);
    const { type } = await configuredDecision(input, execution);
    decided.add(Object(input) as object);
    return type === "user-approval";
  }

  async function execute(input: unknown, call: CallContext<Execution>): Promise<unknown> {
    const execution = await executionOf(call);
    // An approval for the rest of the script or session skips the question, but must not lift a denial.
    if (configured != null && !decided.delete(input as object)) await configuredDecision(input, execution);
    await tool.onInputStart?.(execution);
    await tool.onInputAvailable?.({ ...execution, input });
    call.signal.throwIfAborted();
    const output = await finalValue(tool.execute?.(input, execution));
    return tool.toModelOutput
      ? valueOfModelOutput(await tool.toModelOutput({ toolCallId: call.callId, input, output }))
      : output;
  }

  return {
    description:
      typeof tool.description === "function"
        ? tool.description({ context: own(toolsContext, name) })
        : tool.description,
    input: await standardSchemaOf(tool.inputSchema),
    output: tool.outputSchema && !tool.toModelOutput ? await standardSchemaOf(tool.outputSchema) : undefined,
    needsApproval: configured != null || typeof tool.needsApproval === "function" ? needsApproval : tool.needsApproval,
    deferLoading: tool.deferLoading,
    execute,
  };
}

function toModelOutput({ output }: { output: ScriptResult }): ModelOutput {
  const { conversation } = output;
  const marked = conversation === undefined ? {} : { providerOptions: { toolcell: { conversation } } };
  const text = plainText(output);
  if (text !== undefined) return { type: output.isError ? "error-text" : "text", value: text, ...marked };
  const value = output.content.map((part): ContentPart =>
    part.type === "text"
      ? { ...part, ...marked }
      : { type: "file", mediaType: part.mimeType, data: { type: "data", data: part.data } },
  );
  return { type: "content", value };
}

/** The SDK has no id for a conversation or a run, so the id is that of the last result in the messages. */
function conversationIn(messages: ModelMessage[]): string {
  const parts = messages.flatMap((message) => (message.role === "tool" ? message.content : []));
  for (const part of parts.reverse()) {
    if (part.type !== "tool-result") continue;
    const { output, toolName } = part;
    const [marked] = output.type === "content" ? output.value : [output];
    // `convertToModelMessages` leaves a result as it is unless it is given the tools.
    const raw = output.type === "json" && ["exec", "wait"].includes(toolName) ? output.value : undefined;
    const id = own(marked?.providerOptions?.toolcell ?? (raw as object | undefined), "conversation");
    if (typeof id === "string") return id;
  }
  // The calls of one step are given the same array.
  return idOf(messages);
}

const unseenApproval =
  "the run has a toolApproval, which does not see the calls that scripts make. Give it to codeMode too, " +
  "or give codeMode `toolApproval: {}` if it guards none of their tools.";

function modelTool(declaration: ModelTool, adapter: Adapter, options: CodeModeOptions): ScriptTool {
  const { name, description, inputSchema } = declaration;
  // The SDK shows a tool nothing of its run's `toolApproval`, which may be there to guard the tools of scripts. But it
  // asks `needsApproval` about every call that this setting does not decide, so a call that was not asked about tells.
  const asked = new WeakSet<object>();
  const needsApproval = (input: JsonObject) => {
    asked.add(input);
    return false;
  };
  const validate = (value: unknown) =>
    typeof value === "object" && value !== null
      ? { success: true as const, value: value as JsonObject }
      : { success: false as const, error: new TypeError("the input must be an object") };

  async function execute(input: JsonObject, execution: Execution): Promise<ScriptResult> {
    const isFromRun = execution.messages.length > 0;
    if (isFromRun && options.toolApproval == null && !asked.has(input)) {
      // The SDK gives the error to the model alone.
      process.emitWarning(unseenApproval, "ToolcellWarning");
      throw new TypeError(unseenApproval);
    }
    const { conversationOf } = options;
    const conversation = conversationOf ? conversationOf(execution) : conversationIn(execution.messages);
    const call = { callId: execution.toolCallId, name, arguments: JSON.stringify(input) };
    const result = await adapter.answer(conversation, call, { signal: execution.abortSignal, context: execution });
    return conversationOf ? result : { ...result, conversation };
  }

  return {
    description,
    inputSchema: jsonSchema(inputSchema, { validate }),
    needsApproval,
    execute,
    toModelOutput,
  };
}

/** Gives `exec` and `wait`, whose scripts call `options.tools`. Each conversation has a session of its own. */
export async function codeMode<Tools extends ToolSet, RuntimeContext = unknown>(
  options: CodeModeOptions<Tools, RuntimeContext>,
): Promise<CodeModeTools> {
  const untyped = options as unknown as CodeModeOptions;
  const { toolApproval } = options;
  const stranger = Object.keys(typeof toolApproval === "object" ? toolApproval : {}).find(
    (name) => !own(options.tools, name),
  );
  if (stranger) throw new TypeError(`toolApproval names ${stranger}, which is not among the tools`);

  const tools: Record<string, Tool> = {};
  for (const [name, tool] of Object.entries(options.tools))
    tools[name] = await nestedTool(name, tool as NestedTool, untyped);
  const ownOptions = {
    toolApproval: undefined,
    runtimeContext: undefined,
    toolsContext: undefined,
    conversationOf: undefined,
  };
  const adapter = new Adapter({ ...options, ...ownOptions, tools });

  const modelTools = (await adapter.modelTools()).map((one) => [one.name, modelTool(one, adapter, untyped)]);
  return Object.assign(Object.fromEntries(modelTools) as Record<"exec" | "wait", ScriptTool>, {
    [Symbol.asyncDispose]: adapter.close,
  });
}
