#pragma once

// TypeScript for what every script has.

#include <string_view>

namespace toolcell::catalog {

inline constexpr std::string_view mcp_types =
    R"(type CallToolResult<T = { [key: string]: unknown; }> = { content: ContentBlock[]; structuredContent?: T; isError?: boolean; };
type ContentBlock = TextContent | ImageContent | AudioContent | ResourceLink | EmbeddedResource;
type TextContent = { type: "text"; text: string; };
type ImageContent = { type: "image"; data: string; mimeType: string; };
type AudioContent = { type: "audio"; data: string; mimeType: string; };
type ResourceLink = { type: "resource_link"; uri: string; name: string; description?: string; mimeType?: string; };
type EmbeddedResource = { type: "resource"; resource: { uri: string; mimeType?: string; text?: string; blob?: string; }; };
)";

inline constexpr std::string_view script_globals = R"(type ImageDetail = "auto" | "low" | "high" | "original";
type Settled<K, T> = { index: K; status: "fulfilled"; value: T; } | { index: K; status: "rejected"; reason: any; };

/** Adds text to the output. Objects are printed as JSON. */
declare function text(value: unknown): void;
/** Adds an image to the output, from a `data:` URL or an MCP block. */
declare function image(value: string | { image_url: string; detail?: ImageDetail | null; } | ImageContent, detail?: ImageDetail | null): void;
/** Adds audio to the output, from a `data:` URL or an MCP block. */
declare function audio(value: string | { audio_url: string; } | AudioContent): void;
/** Adds a generated image to the output, and then its hint. */
declare function generatedImage(result: { image_url: string; output_hint?: string; }): void;
/** Adds MCP content blocks to the output. */
declare function content(blocks: ContentBlock | Iterable<ContentBlock>): void;
/** Sends text at once, apart from the output. */
declare function notify(value: unknown): void;
/** Keeps a JSON value for later scripts of the session. */
declare function store(key: string, value: unknown): void;
/** A copy of a stored value, or undefined. */
declare function load(key: string): any;
/** Ends the script at once, as a success. */
declare function exit(): never;
/** Hands over the output so far, and goes on running. */
declare function yield_control(): void;
declare function setTimeout<A extends unknown[]>(callback: (...args: A) => void, ms?: number, ...args: A): number;
declare function setTimeout(callback: (value?: any) => void, ms?: number): number;
declare function clearTimeout(id?: number): void;
/** The outcomes of promises, in the order in which they settle. */
declare function as_settled<K, T>(inputs: Map<K, T>): AsyncIterableIterator<Settled<K, Awaited<T>>>;
declare function as_settled<T>(inputs: Iterable<T>): AsyncIterableIterator<Settled<number, Awaited<T>>>;
/** Awaits `handle` on each outcome in turn. */
declare function stream_settled<K, T>(inputs: Map<K, T>, handle: (outcome: Settled<K, Awaited<T>>) => unknown): Promise<void>;
declare function stream_settled<T>(inputs: Iterable<T>, handle: (outcome: Settled<number, Awaited<T>>) => unknown): Promise<void>;
/** Every tool in `tools`. */
declare const ALL_TOOLS: Array<{ name: string; description: string; signature?: string; }>;
)";

inline constexpr std::string_view lenient_globals =
    R"(declare const console: Record<"log" | "info" | "warn" | "error" | "debug", (...values: unknown[]) => void>;
declare function atob(base64: string): string;
declare function btoa(bytes: string): string;
declare function structuredClone<T>(value: T): T;
declare function queueMicrotask(callback: () => void): void;
declare const crypto: { randomUUID(): string };
declare const performance: { now(): number };
declare class TextEncoder { encode(text?: string): Uint8Array; }
declare class TextDecoder { constructor(label?: "utf-8" | "utf8"); decode(bytes?: ArrayBuffer | ArrayBufferView): string; }
declare class URL {
  constructor(url: string | URL, base?: string | URL);
  href: string; protocol: string; username: string; password: string; host: string; hostname: string; port: string;
  pathname: string; search: string; hash: string;
  readonly origin: string;
  readonly searchParams: URLSearchParams;
}
declare class URLSearchParams {
  constructor(pairs?: string | Record<string, string> | Iterable<[string, string]>);
  get(name: string): string | null;
  getAll(name: string): string[];
  has(name: string): boolean;
  set(name: string, value: string): void;
  append(name: string, value: string): void;
  delete(name: string): void;
  keys(): IterableIterator<string>;
  values(): IterableIterator<string>;
  entries(): IterableIterator<[string, string]>;
  [Symbol.iterator](): IterableIterator<[string, string]>;
}
)";

}  // namespace toolcell::catalog
