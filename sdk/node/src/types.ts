// The plain data that crosses the package's interface.

export type MaybePromise<T> = T | PromiseLike<T>;
export type JsonObject = { [key: string]: unknown };

/** The ways in which providers write down tools and their results. */
export type ToolFormat = "responses" | "chat" | "anthropic" | "mcp";

export type OutputItem =
  | { type: "text"; text: string }
  | { type: "image"; imageUrl: string; detail: string }
  | { type: "audio"; audioUrl: string };

export interface Usage {
  wallMs: number;
  cpuMs: number;
  calls: number;
}

/** What a script has done since it was last observed. */
export interface Observation {
  /** A script that has `yielded` is still running: `wait` for its `cellId`. */
  status: "completed" | "failed" | "yielded" | "terminated" | "refused";
  /** Why it did not complete, such as `syntax`, `script`, `tool`, `cpu` or `memory`; otherwise `none`. */
  cause: string;
  cellId: string;
  items: OutputItem[];
  /** The text items, joined by newlines. */
  text: string;
  /** Empty unless it failed or was refused. */
  error: string;
  /** What the script passed to `notify`. */
  notifications: string[];
  /** toolcell's advice to the model. */
  notes: string[];
  elapsedMs: number;
  usage: Usage;
}

/** The answer to one call that a model made. */
export interface Answer<Output = JsonObject> {
  /**
   * The whole item or block to give the provider. For `chat` it is an array: the tool's message, then, if there are
   * images, a user's message that must follow all the turn's tool messages.
   */
  output: Output;
  /** For `exec` and `wait`. */
  observation?: Observation;
  /** For a direct call of a tool, or a call that could not be read. */
  result?: { value?: unknown; mcp?: boolean; error?: { message: string; code: string }; note?: string };
}

export interface CellInfo {
  cellId: string;
  running: boolean;
  observed: boolean;
  pendingCalls: number;
  usage: Usage;
}

/** What confines a session's commands. */
export interface SandboxStatus {
  backend: "bubblewrap" | "landlock";
  bubblewrap: string;
  passedOver: string[];
  hidesStateFolder: boolean;
  warnings: string[];
}

/** What a tool function, or a handler of a question, knows of the call that it works for. */
export interface CallContext<Context = unknown> {
  readonly callId: string;
  /** Absent for a model's direct call, and in a program. */
  readonly cellId?: string;
  /** Aborted when nobody waits for the result any more. */
  readonly signal: AbortSignal;
  /** The `context` that was passed to `exec`, `answer` or `runProgram`. It never leaves this process. */
  readonly context: Context;
}

export interface ApprovalRequest {
  /** The tool, as scripts spell it. */
  tool: string;
  arguments: unknown;
  reason: string;
  /** The shell commands that it would run, and the files that it would change. */
  commands: string[];
  paths: string[];
  leavesSandbox: boolean;
  /** The model's own reason. */
  justification: string;
  /** The leading words of the commands that `remember` would allow. */
  offeredPrefix?: string[];
}

export interface Approval {
  approve: boolean;
  /** Shown to the script if it is refused. */
  reason?: string;
  /** How far the answer reaches: this call (the default), or this tool for the rest of the script or session. */
  scope?: "call" | "script" | "session";
  remember?: boolean;
}

export interface Question {
  id: string;
  header: string;
  question: string;
  options: { label: string; description: string }[];
}

/** An MCP server's question: a form to fill in, or an address to visit. */
export interface Elicitation {
  serverLabel: string;
  message: string;
  form?: JsonObject;
  url?: string;
}

/** An MCP server needs a bearer token: at its start, or because it has refused `rejectedToken`. */
export interface TokenRequest {
  serverLabel: string;
  rejectedToken?: string;
  /** The scopes that the server asks for, separated by spaces. */
  scope?: string;
}

/** An event as docs/events.md describes it, with its field names in camel case. */
export interface SessionEvent {
  type: string;
  time: string;
  sessionId: string;
  cellId?: string;
  callId?: string;
  [field: string]: unknown;
}

/** Holds the results of tools. Store it whole, and never show it to a model. */
export interface Checkpoint {
  sequence: number;
  [field: string]: unknown;
}

export interface CheckpointStore {
  /** All that has been saved for a program, in any order. */
  load(programId: string): MaybePromise<Iterable<Checkpoint>>;
  /** The program goes on only when this has returned, so the checkpoint must then be durable. */
  save(programId: string, checkpoint: Checkpoint): MaybePromise<unknown>;
}

export interface ProgramResult {
  status: "completed" | "incomplete";
  /** The program's texts, joined by newlines, and then its error if it failed. */
  result: string;
  /** Its images and audio, as input parts of the Responses API. */
  media: JsonObject[];
}
