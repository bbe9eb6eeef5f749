import { messageOf } from "./errors.js";
import { scriptName } from "./protocol.js";
import { jsonSchemaOf, type Schema } from "./schema.js";
import type { CallContext, JsonObject, MaybePromise } from "./types.js";

/* eslint-disable @typescript-eslint/no-explicit-any -- Without a schema, a function says for itself what it takes. */

/** Gives a JSON value, which the script gets as it is. Throwing rejects the script's promise. */
export type ToolFunction<Input = any, Context = any> = (input: Input, call: CallContext<Context>) => unknown;

export interface Tool<Input = any, Context = any> {
  description?: string;
  /** The schema of the arguments, which are one object. Without it, any object is accepted. */
  input?: Schema<Input>;
  /** The schema of the result. It tells the model what to expect; a result that does not fit is delivered with a note. */
  output?: Schema;
  /** Whether `onApproval` must agree to a call first. */
  needsApproval?: boolean | ((input: Input, call: CallContext<Context>) => MaybePromise<boolean>);
  /** How many calls may run at once (64). Further calls wait. */
  maxRunningCalls?: number;
  /** Keeps the declaration out of the prompt until a search finds it. */
  deferLoading?: boolean;
  execute: ToolFunction<Input, Context>;
}

/** Tools by name. */
export type Tools = Record<string, Tool | ToolFunction>;

/** Returns its argument, so that TypeScript infers the input of `execute` from the schema. */
export const tool = <Input = any, Context = any>(definition: Tool<Input, Context>): Tool<Input, Context> => definition;

/* eslint-enable @typescript-eslint/no-explicit-any */

export const defaultMaxRunningCalls = 64;

export interface Image {
  image_url: string;
  detail: "auto" | "low" | "high" | "original";
}

/** A tool's result that a script can show to the model with `image(result)`. `data` is bytes, or their base64. */
export function image(
  data: Uint8Array | ArrayBuffer | string,
  mediaType: string,
  detail: Image["detail"] = "high",
): Image {
  const base64 = typeof data === "string" ? data : Buffer.from(data as Uint8Array).toString("base64");
  return { image_url: `data:${mediaType};base64,${base64}`, detail };
}

/** Throws a TypeError for a tool that cannot be used. `complete` may add to each before it is checked. */
export function toolsByName(tools: Tools, complete = (given: Tool) => given): Map<string, Tool> {
  // The entries of a Map, and the methods of a class, are not its own properties.
  const isPlain = [Object.prototype, null].includes(Object.getPrototypeOf(tools) as object | null);
  if (Array.isArray(tools) || (!isPlain && Object.keys(tools).length === 0))
    throw new TypeError("tools must be an object that names each tool, as in { add, refund }");
  const named = new Map<string, Tool>();
  for (const [name, given] of Object.entries(tools)) {
    const one = typeof given === "function" ? { execute: given } : complete(given);
    if (typeof one?.execute !== "function")
      throw new TypeError(`the tool ${name} is not a function, and has no execute`);
    // Another library's tool would run here without its schema, and perhaps without its guards.
    const foreign = ["inputSchema", "parameters"].find((field) => field in one);
    if (foreign)
      throw new TypeError(`the tool ${name} has ${foreign}: name its schema input, or use its framework's codeMode`);
    const misspelled = Object.keys(one).find((field) => /approv/i.test(field) && field !== "needsApproval");
    if (misspelled)
      throw new TypeError(`the tool ${name} has ${misspelled}, which would not guard it: use needsApproval`);
    named.set(name, one);
  }
  return named;
}

/** A program's approval names its tool only as scripts spell it. */
export const toolSpelled = <Found>(tools: Map<string, Found>, spelling: string): Found | undefined =>
  tools.get(spelling) ?? [...tools].find(([name]) => scriptName(name) === spelling)?.[1];

export function declarationOf([name, tool]: [string, Tool]): JsonObject {
  try {
    return {
      type: "function",
      name,
      description: tool.description,
      parameters: tool.input && jsonSchemaOf(tool.input, "input"),
      output_schema: tool.output && jsonSchemaOf(tool.output, "output"),
      require_approval: Boolean(tool.needsApproval),
      max_running_calls: tool.maxRunningCalls ?? defaultMaxRunningCalls,
      defer_loading: tool.deferLoading,
      allowed_callers: ["direct", "programmatic"],
    };
  } catch (cause) {
    throw new TypeError(`a schema of the tool ${name} cannot be used: ${messageOf(cause)}`, { cause });
  }
}
