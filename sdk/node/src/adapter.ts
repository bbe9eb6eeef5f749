// What the adapters for frameworks have in common.

import { ToolcellError } from "./errors.js";
import { defaultHost, type Host } from "./host.js";
import type { RequestOptions, SessionOptions } from "./options.js";
import type { Session } from "./session.js";
import { toolsByName, type Tools } from "./tool.js";
import type { JsonObject } from "./types.js";

export interface AdapterOptions extends Omit<SessionOptions, "tools" | "format" | "mixed"> {
  /** The default is one process that the whole application shares. */
  host?: Host;
}

export interface ModelTool {
  name: string;
  description: string;
  inputSchema: JsonObject;
}

/** What the model is to see. It is an MCP result, the plainest form that has images. */
export interface ModelResult {
  content: ({ type: "text"; text: string } | { type: "image" | "audio"; data: string; mimeType: string })[];
  isError?: boolean;
}

/** The text of a result that has nothing else. Every provider takes a string. */
export function plainText({ content }: ModelResult): string | undefined {
  const texts = content.flatMap((part) => (part.type === "text" ? part.text.replace(/\n$/, "") : []));
  return texts.length === content.length ? texts.join("\n") : undefined;
}

/** Rejects a script's call as toolcell does when a person refuses it. */
export const refusal = (message: string): Error => new ToolcellError("rejected", message);

/** A rule that allows a tool overrides its need of approval, which here is the framework's guard. */
function checkPolicyKeepsApprovals(tools: Tools, rules: JsonObject[]): void {
  for (const rule of rules) {
    if (rule.decision !== "allow" || rule.command != null || rule.path != null) continue;
    const glob = typeof rule.tool === "string" && rule.tool !== "" ? rule.tool : "*";
    const pattern = new RegExp(`^${glob.replace(/[^\w*]/g, "\\$&").replaceAll("*", ".*")}$`);
    for (const [name, { needsApproval }] of toolsByName(tools)) {
      if (needsApproval && pattern.test(name.replace(/[^\w$]/g, "_")))
        throw new TypeError(`${name} needs approval, which the policy's rule ${JSON.stringify(rule)} would skip`);
    }
  }
}

/** A session that is opened anew if its process dies, since a framework's agent keeps its tools for good. */
export class AdapterSession {
  readonly #open: () => Promise<Session>;
  #session: Promise<Session>;
  #closed = false;

  constructor({ host = defaultHost(), ...options }: AdapterOptions & Pick<SessionOptions, "tools">) {
    checkPolicyKeepsApprovals(options.tools ?? {}, options.policy?.rules ?? []);
    this.#open = () => host.session({ ...options, format: "mcp" });
    this.#session = this.#open();
  }

  async modelTools(): Promise<ModelTool[]> {
    return (await this.#session).modelTools<ModelTool>();
  }

  async answer(id: string | undefined, name: string, input: unknown, options: RequestOptions): Promise<ModelResult> {
    const reopen = (session?: Session) => (session && (this.#closed || !session.closed) ? session : this.#open());
    const session = await (this.#session = this.#session.then(reopen, () => reopen()));
    return (
      await session.answer<ModelResult>({ type: "function_call", call_id: id ?? name, name, arguments: input }, options)
    ).output;
  }

  readonly close = async (): Promise<void> => {
    this.#closed = true;
    await this.#session.then(
      (session) => session.close(),
      () => {},
    );
  };
}
