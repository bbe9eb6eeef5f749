// A script for the compiler to judge against awkward-tools.json. It is never run.

const user = await tools.find_user({ "e-mail": "ada@example.com", tags: ["a/"] });
text(user.boss?.boss?.name.toUpperCase());
await tools.query({ where: { all: [{ column: "age", between: [1, 2] }, { all: [{ column: "boss", is: null }] }] } });
await tools.set_limits({ owner: "ada", row: ["disk", 1, 2], cpu: 4 });
await Promise.all([tools.circular({}), tools.new(), tools.__lives({}), tools.repo__glob("*/*.ts")]);

const weather = await tools.weather({ city: "Oslo" });
store("celsius", weather.structuredContent?.celsius.toFixed(1));
for (const block of weather.content) if (block.type === "image") image(block, "low");
content(weather.content);

for await (const outcome of as_settled(new Map([["ada", tools.find_user({ id: 1 })]]))) {
  if (outcome.status === "fulfilled") notify(outcome.index.toUpperCase() + outcome.value.name);
}
await new Promise((resolve) => setTimeout(resolve, 10));
text(ALL_TOOLS.filter((tool) => tool.description.includes(load("topic"))));

// @ts-expect-error: neither an id nor an address
await tools.find_user({ tags: [] });
// @ts-expect-error: the id behind a reference is a number
await tools.find_user({ id: "1" });
// @ts-expect-error: a wrong type deep in a recursive schema
await tools.query({ where: { all: [{ all: [{ column: "age", between: [1, "2"] }] }] } });
// @ts-expect-error: the argument is required
await tools.weather();
// @ts-expect-error: a freeform tool takes a string
await tools.repo__glob({ input: "*" });
// @ts-expect-error: the data of an MCP result is in structuredContent
text(weather.celsius);
// @ts-expect-error: scripts cannot call it
await tools.direct_only({});
// @ts-expect-error: only lenient mode has a console
console.log(user);
