// The lines that `toolcell items` writes (docs/line-protocol.md), and their translation into this package's types.

import type { CellInfo, Checkpoint, JsonObject, Observation, OutputItem, Question, Usage } from "./types.js";

/** The fields that say whom a line is for. */
export interface Line {
  type: string;
  session?: string;
  request?: number;
  reply_to?: number;
  warnings?: string[];
  [field: string]: unknown;
}

export interface ErrorLine extends Line {
  code: string;
  message: string;
  call_id?: string;
}

/** What toolcell asks of us. A program's lines have `caller` where a script's have `request`. */
interface AskingLine extends Line {
  call_id: string;
  cell_id?: string;
  caller?: { caller_id: string };
}

export interface CallLine extends AskingLine {
  name: string;
  /** JSON text in a program's `function_call`, and a value otherwise. */
  arguments: unknown;
}

export interface RequestLine extends CallLine {
  id: string;
  kind: "approval" | "questions" | "elicitation" | "token";
  /** As scripts spell it. A program's request has no `name`. */
  tool: string;
  by_policy?: boolean;
  questions: Question[];
}

export interface CheckpointLine extends Line, Checkpoint {
  call_id: string;
}

function renameKeys(object: object, rename: (key: string) => string): JsonObject {
  const renamed: JsonObject = {};
  for (const [key, value] of Object.entries(object)) renamed[rename(key)] = value;
  return renamed;
}

/** Renames the object's own keys only, since deeper ones may be the user's data. */
export const snakeCased = (object: object): JsonObject =>
  renameKeys(object, (key) => key.replace(/[A-Z]+/g, (capitals) => `_${capitals.toLowerCase()}`));

/** The reverse of `snakeCased`. */
export const camelCased = <T>(object: unknown): T =>
  renameKeys(object as object, (key) => key.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase())) as T;

/** A tool's name as scripts and policies spell it. */
export const scriptName = (name: string): string => name.replace(/^\d|[^\w$]/gu, "_");

export function readObservation(fields: unknown): Observation {
  const observation = camelCased<Observation>(fields);
  observation.usage = camelCased<Usage>(observation.usage);
  observation.items = observation.items.map((item) => (item.type === "text" ? item : camelCased<OutputItem>(item)));
  observation.text = observation.items.flatMap((item) => (item.type === "text" ? item.text : [])).join("\n");
  return observation;
}

/** A program asks about an MCP server's tool in the form of the Responses API. This gives the form of a script's. */
export function readMcpApproval(line: Line): RequestLine {
  const namespace = `mcp__${line.server_label as string}`;
  const request: Line = {
    ...line,
    kind: "approval",
    call_id: line.id, // The item does not name its call.
    namespace,
    tool: scriptName(`${namespace}__${line.name as string}`),
    arguments: JSON.parse(line.arguments as string) as unknown,
    reason: "",
    commands: [],
    paths: [],
    leaves_sandbox: false,
    justification: "",
  };
  return request as RequestLine;
}

export function readCellInfo(fields: JsonObject): CellInfo {
  return { ...camelCased<CellInfo>(fields), usage: camelCased<Usage>(fields.usage) };
}
