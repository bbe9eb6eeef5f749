// Joins two MCP servers: incident reports from one, and who owns each service from the other. From the project's root:
//   ./dev run --mcp-config samples/mcp/mcp.json samples/mcp/downtime.js

const [found, graph] = await Promise.all([
  tools.mcp__files__search_files({ path: ".", pattern: "*.json" }),
  tools.mcp__memory__read_graph(),
]);

/** @type {{ service: string, minutes: number }[]} */
const incidents = await Promise.all(
  found.structuredContent.content.split("\n").map(async (path) => {
    const file = await tools.mcp__files__read_text_file({ path });
    return JSON.parse(file.structuredContent.content);
  }),
);

const ownerships = graph.structuredContent.relations.filter(({ relationType }) => relationType === "owns");
const owners = new Map(ownerships.map(({ from, to }) => [to, from]));

for (const [team, theirs] of Map.groupBy(incidents, ({ service }) => owners.get(service))) {
  text(`${team}: down for ${theirs.reduce((sum, { minutes }) => sum + minutes, 0)} minutes`);
}
