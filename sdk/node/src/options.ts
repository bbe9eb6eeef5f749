import { snakeCased } from "./protocol.js";
import type { Tools } from "./tool.js";
import type { Approval, ApprovalRequest, CallContext, Elicitation, JsonObject, MaybePromise } from "./types.js";
import type { OutputItem, Question, SessionEvent, TokenRequest, ToolFormat } from "./types.js";

type Limit =
  | "memoryMib"
  | "cpuSeconds"
  | "wallSeconds"
  | "unobservedSeconds"
  | "sourceMib"
  | "liveCells"
  | "valueMib"
  | "valueDepth"
  | "calls"
  | "unansweredMib"
  | "timers"
  | "notificationMib"
  | "storeMib"
  | "keptMib"
  | "runningCalls"
  | "outputMib"
  | "outputItems";

type SandboxMode = "read-only" | "workspace-write" | "danger-full-access";

/** The functions that a session calls when it needs a person or a token. */
export interface Handlers {
  /** Without it, a call that needs approval is refused. */
  onApproval?: (request: ApprovalRequest, call: CallContext) => MaybePromise<boolean | Approval>;
  /** Offers `request_user_input`. Gives the chosen labels, or the person's words, by the id of each question. */
  onQuestions?: (questions: Question[], call: CallContext) => MaybePromise<Record<string, string | string[]>>;
  /** Answers an MCP server with the values of its form, or with whether the user agrees. Without it, they decline. */
  onElicitation?: (request: Elicitation, call: CallContext) => MaybePromise<boolean | JsonObject>;
  /** Gives the bearer token for one of the session's MCP servers over HTTP, or nothing if there is none. */
  getMcpToken?: (request: TokenRequest, call: CallContext) => MaybePromise<string | undefined>;
}

/** Options that are not handled here go to `toolcell.open` in snake case; docs/line-protocol.md describes each. */
export interface SessionOptions extends Handlers {
  tools?: Tools;
  /** Tools that toolcell runs itself, written as in a `--tools` file: commands, OpenAPI specs and MCP servers. */
  declarations?: JsonObject[];
  /** The object under `mcpServers` in an MCP configuration. */
  mcpServers?: Record<string, JsonObject>;
  /** A folder brings the tools for commands, patches and images. Without one there are none of them. */
  workspace?: string;
  /** As in a policy file. */
  policy?: { default?: "allow" | "ask" | "deny"; rules?: JsonObject[] };
  limits?: Partial<Record<Limit, number>>;
  /** The default of `modelTools` and `answer` (`responses`). */
  format?: ToolFormat;
  /** Is on every event. */
  metadata?: JsonObject;
  /** An exported store to start with. */
  store?: JsonObject;
  onEvent?: (event: SessionEvent) => void;
  /** Puts source, arguments and results in OpenTelemetry spans, and results and output in events. */
  traceContent?: boolean;

  builtinTools?: boolean | string[];
  mixed?: boolean;
  functionsOnly?: boolean;
  toolSearch?: boolean;
  maxPromptBytes?: number | "none";
  lenient?: boolean;
  printLastExpression?: boolean;
  typescript?: "off" | "fallback" | "always";
  timeZone?: string;
  locale?: string;
  maxOutputTokens?: number | "none";
  checkArguments?: boolean;
  resultCheck?: "reject" | "note" | "off";
  pacing?: {
    minWaitSeconds?: number;
    maxBackoffSeconds?: number;
    maxYieldSeconds?: number;
    maxOutputTokens?: number;
    holdYieldForDeadline?: boolean;
  };
  sandbox?:
    | SandboxMode
    | {
        mode?: SandboxMode;
        backend?: "auto" | "bubblewrap" | "landlock";
        network?: boolean;
        writableRoots?: string[];
        readableRoots?: string[];
        readOnlyNames?: string[];
        privateTmp?: boolean;
        protectTrustedFiles?: boolean;
      };
  environment?: { allow?: string[]; pass?: string[]; set?: Record<string, string> };
  shell?: { program?: string; login?: boolean };
  patchBackups?: boolean;
}

/** Whom a script or program works for. */
export interface CallerOptions {
  /** Aborting ends the script and aborts its tool functions. The request then rejects with the signal's reason. */
  signal?: AbortSignal;
  /** Anything. The tool functions and handlers get it as `call.context`. */
  context?: unknown;
  /** Is on every event that the request causes. */
  metadata?: JsonObject;
}

export interface RequestOptions extends CallerOptions {
  /** Is given each output item as the script makes it. */
  onOutput?: (item: OutputItem) => void;
  /** How long to wait before answering that the script has `yielded`. */
  yieldTimeMs?: number | "forever";
  maxOutputTokens?: number;
}

const workspaceTools = ["exec_command", "write_stdin", "shell", "apply_patch", "view_image"];
const localOptions = new Set([
  "tools",
  "declarations",
  "onApproval",
  "onQuestions",
  "onElicitation",
  "getMcpToken",
  "onEvent",
  "traceContent",
]);
/** Their keys are the user's own, or those of a file format. */
const verbatimOptions = new Set(["mcpServers", "policy", "metadata", "store"]);

/** The fields of `toolcell.open`, but for the tools and events: the user's options over an application's defaults. */
export function openFields(options: SessionOptions): JsonObject {
  const fields: JsonObject = {
    lenient: true,
    printLastExpression: true,
    resultCheck: "note",
    maxPromptBytes: 32768,
    builtinTools: [
      ...(options.workspace ? workspaceTools : []),
      ...(options.onQuestions ? ["request_user_input"] : []),
    ],
    modelTools: false,
    approvals: "ask",
    mcpTokens: options.getMcpToken && true,
  };
  for (const [name, value] of Object.entries(options) as [string, unknown][]) {
    if (value === undefined || localOptions.has(name)) continue;
    if (typeof value === "function") throw new TypeError(`a session has no option ${name} that takes a function`);
    const isGroup = typeof value === "object" && value !== null && !Array.isArray(value) && !verbatimOptions.has(name);
    fields[name] = isGroup ? snakeCased(value) : value;
  }
  return snakeCased(fields);
}
