export { ProcessError, ToolcellError } from "./errors.js";
export { Host, run, type HostOptions, type RunOptions } from "./host.js";
export type { CallerOptions, Handlers, RequestOptions, SessionOptions } from "./options.js";
export type { Schema, StandardSchema } from "./schema.js";
export type { ProgramOptions, Session } from "./session.js";
export { image, tool, type Image, type Tool, type ToolFunction, type Tools } from "./tool.js";
export type * from "./types.js";
