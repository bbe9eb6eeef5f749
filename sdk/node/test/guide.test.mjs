// Compiles the manual's TypeScript examples with `tsc --strict`, and runs them.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { after, test } from "node:test";

import { examples } from "../../../tests/docs/examples.mjs";

const found = examples("ts").filter(({ page }) => ["README.md", "docs/typescript.md"].includes(page));
assert.ok(found.length > 0);

// Inside the package, where "toolcell" and the frameworks can be imported.
const folder = fs.mkdtempSync(`${import.meta.dirname}/.guide-`);
after(() => fs.rmSync(folder, { recursive: true }));

/** What the examples take from their reader's application. */
const names = "prompt, ask, checkpoints, reply, model, listOrders, refund";

function outputOf(...words) {
  const { status, stdout, stderr } = spawnSync(process.execPath, words, { cwd: folder, encoding: "utf8" });
  assert.equal(status, 0, stdout + stderr);
  return stdout;
}

test("the examples compile", () => {
  fs.cpSync(`${import.meta.dirname}/surroundings`, folder, { recursive: true });
  const files = found.map(({ code }, n) => {
    const wanted = names
      .split(", ")
      .filter((name) => new RegExp(`\\b${name}\\b`).test(code) && !code.includes(`const ${name} `));
    const framework = code.includes("openai-agents") ? "openai-agents" : "ai-sdk";
    fs.writeFileSync(
      `${folder}/${n}.ts`,
      `${wanted.length > 0 ? `import { ${wanted} } from "./${framework}.js";` : ""}${code}`,
    );
    return `${n}.ts`;
  });
  const flags = "--ignoreConfig --strict --skipLibCheck --module nodenext --target es2022 --lib es2022,dom";
  outputOf("../../node_modules/.bin/tsc", ...flags.split(" "), ...files);
});

found.forEach(({ page, line, output }, n) =>
  test(`${page}:${line}`, () => assert.equal(outputOf(`${n}.js`), output ?? "")),
);
