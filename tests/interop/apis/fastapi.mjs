// usage: fastapi.mjs PYTHON

import assert from "node:assert/strict";
import { join } from "node:path";

import { startServer, toolcell, typeErrors, write } from "./support.mjs";

const base_url = await startServer(process.argv[2], [join(import.meta.dirname, "fastapi_app.py")]);
const spec = write("openapi.json", await (await fetch(`${base_url}/openapi.json`)).text());
const entry = { type: "openapi", name: "app", spec, base_url, require_approval: "never" };
const flags = ["--no-builtin-tools", "--tools", write("tools.json", [entry])];

const script = `
const key = "a b&ü?#";
const saved = await tools.app__save_task_tasks__key__put({ key, body: { title: "Pack", due: null, subtasks: [{ title: "Socks" }] } });
const listed = await tools.app__list_tasks_tasks__get({ key: [key, key], "x-trace": "t1" });
const missing = await tools.app__list_tasks_tasks__get({ key: ["other"] }).catch((error) => [error.status, error.data]);
const greeting = await tools.app__greet_greeting_post({ body: { name: "A&B=C" } });
const logo = await tools.app__get_logo_logo_get();
text([saved.status, saved.data.subtasks?.[0].title, listed.data, missing, greeting.data, logo.data.slice(0, 27)]);
`;
assert.deepEqual(JSON.parse(toolcell(["run", ...flags, "-"], script)), [
  201, "Socks", ["t1: Pack", "t1: Pack"], [404, { detail: "no other" }], "Hello, A&B=C", "data:image/png;base64,iVBOR",
]);
const files = [write("tools.d.ts", toolcell(["tools", ...flags, "--format", "ts"])), write("script.mts", `export {};${script}`)];
assert.equal(typeErrors(files, "--lib", "esnext", "--types", ""), "");
console.log("FastAPI accepts a path, a query, a header, JSON and a form, and tsc accepts the script");
