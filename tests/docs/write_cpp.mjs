// Writes the manual's C++ examples as one program. Its argument picks the whole program among them that it runs.
//
// usage: node write_cpp.mjs OUTPUT

import fs from "node:fs";

import { examples, isWholeProgram, root } from "./examples.mjs";

const include = /^#include .*/gm;
const all = examples("cpp");

function definition(example, number) {
  const code = `#line ${example.line} "${root}/${example.page}"\n${example.code.replace(include, "")}`;
  if (isWholeProgram(example)) return `namespace example_${number} {\n${code.replace("int main()", "void run()")}}`;
  const result = code.includes("co_await") ? "boost::asio::awaitable<void>" : "void";
  return `struct Example${number} : Surroundings { ${result} run(); };\n${result} Example${number}::run() {\n${code}}`;
}

const call = (example, number) =>
  isWholeProgram(example) ? [`  if (place == "${example.page}:${example.line}") example_${number}::run();`] : [];

const program = [
  '#include "surroundings.hpp"',
  ...new Set(all.flatMap(({ code }) => code.match(include) ?? [])),
  ...all.map(definition),
  "int main(int, char** arguments) {\n  const std::string place = arguments[1];",
  ...all.flatMap(call),
  "}\n",
];
fs.writeFileSync(process.argv[2], program.join("\n"));
