// The adapter for the Vercel AI SDK.

import { asSchema, jsonSchema } from "ai";
import type {
  FlexibleSchema,
  Tool as SdkTool,
  ToolApprovalConfiguration,
  ToolApprovalStatus,
  ToolExecutionOptions,
  ToolSet,
} from "ai";

import { AdapterSession, plainText, refusal, type AdapterOptions, type ModelResult } from "./adapter.js";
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
}

type ScriptTool = SdkTool<JsonObject, ModelResult, JsonObject | undefined>;

/** For the `tools` of `generateText`, `streamText` or an agent. Disposing of it closes the session. */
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

function toModelOutput({ output }: { output: ModelResult }): ModelOutput {
  const text = plainText(output);
  if (text !== undefined) return { type: output.isError ? "error-text" : "text", value: text };
  const value = output.content.map((part): ContentPart =>
    part.type === "text" ? part : { type: "file", mediaType: part.mimeType, data: { type: "data", data: part.data } },
  );
  return { type: "content", value };
}

/** Opens a session in which scripts call `options.tools`, and gives its `exec` and `wait`. Make one for each conversation. */
export async function codeMode<Tools extends ToolSet, RuntimeContext = unknown>(
  options: CodeModeOptions<Tools, RuntimeContext>,
): Promise<CodeModeTools> {
  const { toolApproval } = options;
  const stranger = Object.keys(typeof toolApproval === "object" ? toolApproval : {}).find(
    (name) => !own(options.tools, name),
  );
  if (stranger) throw new TypeError(`toolApproval names ${stranger}, which is not among the tools`);

  const tools: Record<string, Tool> = {};
  for (const [name, tool] of Object.entries(options.tools)) {
    tools[name] = await nestedTool(name, tool as NestedTool, options as unknown as CodeModeOptions);
  }
  const sdkOptions = { toolApproval: undefined, runtimeContext: undefined, toolsContext: undefined };
  const session = new AdapterSession({ ...options, ...sdkOptions, tools });

  const modelTools = (await session.modelTools()).map(({ name, description, inputSchema }): [string, ScriptTool] => [
    name,
    {
      description,
      inputSchema: jsonSchema<JsonObject>(inputSchema),
      execute: (input, execution) =>
        session.answer(execution.toolCallId, name, JSON.stringify(input), {
          signal: execution.abortSignal,
          context: execution,
        }),
      toModelOutput,
    },
  ]);
  return Object.assign(Object.fromEntries(modelTools) as Record<"exec" | "wait", ScriptTool>, {
    [Symbol.asyncDispose]: session.close,
  });
}
