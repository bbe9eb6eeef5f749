// npm and pip each need the version in a file of their own. The argument is that of CMakeLists.txt.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

const version = process.argv[2];
const read = (path) => readFileSync(new URL(`../../${path}`, import.meta.url), "utf8");

test("every file that states the version agrees with the build", () => {
  const lock = JSON.parse(read("sdk/node/package-lock.json"));
  const stated = {
    "pyproject.toml": read("pyproject.toml").match(/^version = "(.*)"$/m)[1],
    "sdk/node/package.json": JSON.parse(read("sdk/node/package.json")).version,
    "sdk/node/package-lock.json": lock.version,
    "sdk/node/package-lock.json, under packages": lock.packages[""].version,
    "samples/agent/package.json": read("samples/agent/package.json").match(/toolcell-(.*)\.tgz/)[1],
  };
  for (const [place, found] of Object.entries(stated)) assert.equal(found, version, place);
});
