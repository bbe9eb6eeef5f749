// Runs or checks the manual's examples, and follows its links.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { test } from "node:test";

import { examples, isWholeProgram, pages, proseOf, root, textOf } from "./examples.mjs";

const { TOOLCELL_PROGRAM: toolcell, EXAMPLES_PROGRAM: compiled } = process.env;

/** What the scripts expect to find in their workspace. */
const files = {
  "src/app.py": 'def greet(name):\n    message = "Hi"\n    print(message)\n',
  "old.txt": "old\n",
  "out/chart.png": fs.readFileSync(`${root}/tests/image/samples/grey16.png`),
};

/** Gives what a program prints. It must succeed, in a new workspace that has `code` in the file `example`. */
function outputOf({ code }, program, ...args) {
  const cwd = fs.mkdtempSync(`${os.tmpdir()}/toolcell-docs-`);
  for (const [name, content] of Object.entries({ ...files, example: code })) {
    fs.mkdirSync(path.dirname(`${cwd}/${name}`), { recursive: true });
    fs.writeFileSync(`${cwd}/${name}`, content);
  }
  const env = { ...process.env, PATH: `${path.dirname(toolcell)}:${process.env.PATH}` };
  const { status, stdout, stderr } = spawnSync(program, args, { cwd, env, encoding: "utf8" });
  fs.rmSync(cwd, { recursive: true });
  assert.equal(status, 0, stderr);
  return stdout;
}

function testEach(some, check) {
  assert.ok(some.length > 0);
  for (const example of some) test(`${example.page}:${example.line}`, () => check(example));
}

testEach(examples("cpp").filter(isWholeProgram), (example) => {
  assert.equal(outputOf(example, compiled, `${example.page}:${example.line}`), example.output);
});

testEach(examples("js"), (example) => {
  if (example.role === "node") return outputOf(example, process.execPath, "--check", "example");
  const printed = outputOf(example, toolcell, "run", "--tools", `${root}/samples/tools.json`, "example");
  if (example.output) assert.equal(printed, example.output);
});

testEach(examples("json", "jsonc"), (example) => {
  if (example.role === "") return JSON.parse(example.code);
  outputOf(example, toolcell, "run", `--${example.role}`, "example", "-e", "exit()");
});

testEach(examples("console"), (example) => {
  const [command, ...shown] = example.code.slice("$ ".length).split("\n");
  const timeless = (text) => text.replace(/[\d.]+ seconds/g, "");
  assert.equal(timeless(outputOf(example, "sh", "-c", command)), timeless(shown.join("\n")));
});

test("the README's lines for an MCP client start a server that runs a script", () => {
  const { code } = examples("json").find(({ page }) => page === "README.md");
  const { command, args } = JSON.parse(code).mcpServers.toolcell;
  const here = { "/path/to/project": ".", "/path/to/servers.json": "example" };
  const config = { command: path.basename(command), args: args.map((word) => here[word] ?? word) };
  const script = 'text((await tools.mcp__toolcell__exec({ code: "text(6 * 7)" })).content.at(-1).text)';
  const run = `echo '${JSON.stringify({ toolcell: config })}' >client.json && toolcell run --mcp-config client.json -e "$0"`;
  assert.equal(outputOf({ code: '{"mcpServers": {}}' }, "sh", "-c", run, script), "42\n");
});

function anchorsOf(page) {
  const headings = proseOf(page).match(/(?<=^#+ ).*/gm);
  return headings.map((heading) => heading.toLowerCase().replace(/[^\w -]/g, "").replaceAll(" ", "-"));
}

for (const page of pages) {
  test(`the links and ./dev commands of ${page} lead somewhere`, () => {
    for (const [link, file, anchor] of proseOf(page).matchAll(/\]\((?!https:)([^)#]*)#?([^)]*)\)/g)) {
      const target = file ? path.join(path.dirname(page), file) : page;
      assert.ok(fs.existsSync(`${root}/${target}`), link);
      if (anchor) assert.ok(anchorsOf(target).includes(anchor), link);
    }
    for (const [, command] of textOf(page).matchAll(/\.\/dev ([a-z-]+)/g))
      assert.match(textOf("dev"), new RegExp(`^  (.* )?${command}[ )]`, "m"));
  });
}
