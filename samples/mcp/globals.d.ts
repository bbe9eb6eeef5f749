// What the sample uses. `toolcell tools --mcp-config samples/mcp/mcp.json --format ts` writes the full declarations.

type Structured<Value> = Promise<{ structuredContent: Value }>;

declare const tools: {
  mcp__files__search_files(args: { path: string; pattern: string }): Structured<{ content: string }>;
  mcp__files__read_text_file(args: { path: string }): Structured<{ content: string }>;
  mcp__memory__read_graph(): Structured<{ relations: { from: string; to: string; relationType: string }[] }>;
};
declare function text(value: unknown): void;
