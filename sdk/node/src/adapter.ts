// What the adapters for frameworks have in common.

import { Conversations } from "./conversations.js";
import { ToolcellError } from "./errors.js";
import { defaultHost, type Host } from "./host.js";
import type { RequestOptions, SessionOptions } from "./options.js";
import { scriptName } from "./protocol.js";
import { toolsByName, type Tools } from "./tool.js";
import type { JsonObject } from "./types.js";

export interface AdapterOptions extends Omit<SessionOptions, "tools" | "format" | "mixed"> {
  /** The default is one process that the whole application shares. */
  host?: Host;
  /** How many conversations keep their sessions (256). Past it, the idle one that was used longest ago loses its own. */
  maxConversations?: number;
}

export interface ModelTool {
  name: string;
  description: string;
  inputSchema: JsonObject;
}

export interface ModelCall {
  callId: string;
  name: string;
  /** JSON text. */
  arguments: string;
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
      if (needsApproval && pattern.test(scriptName(name)))
        throw new TypeError(`${name} needs approval, which the policy's rule ${JSON.stringify(rule)} would skip`);
    }
  }
}

/** Answers a framework's calls of `exec` and `wait`, each in the session of its conversation. */
export class Adapter {
  readonly #conversations: Conversations;

  constructor(given: AdapterOptions & Pick<SessionOptions, "tools">) {
    const { host = defaultHost(), maxConversations = 256, ...options } = given;
    checkPolicyKeepsApprovals(options.tools ?? {}, options.policy?.rules ?? []);
    this.#conversations = new Conversations(() => host.session({ ...options, format: "mcp" }), maxConversations);
  }

  async modelTools(): Promise<ModelTool[]> {
    return (await this.#conversations.unclaimedSession()).modelTools<ModelTool>();
  }

  async answer(conversationId: string, call: ModelCall, options: RequestOptions): Promise<ModelResult> {
    // Otherwise all the users for whom `conversationOf` finds nothing would share a session.
    if (typeof conversationId !== "string" || conversationId === "")
      throw new TypeError("conversationOf must give a string that is not empty");
    const item = { type: "function_call", call_id: call.callId, name: call.name, arguments: call.arguments };
    const answer = await this.#conversations.use(conversationId, (session) =>
      session.answer<ModelResult>(item, options),
    );
    return answer.output;
  }

  readonly close = (): Promise<void> => this.#conversations.close();
}
