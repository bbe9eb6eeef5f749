// Finds the examples in the manual.

import fs from "node:fs";
import path from "node:path";

export const root = path.resolve(import.meta.dirname, "../..");
export const pages = ["README.md", ...fs.readdirSync(`${root}/docs`).map((name) => `docs/${name}`)];

const fence = /^```(\w*) ?(.*)\n([^]*?)^```\n(?:\n```text\n([^]*?)^```$)?/gm;

export const textOf = (page) => fs.readFileSync(`${root}/${page}`, "utf8");
export const proseOf = (page) => textOf(page).replace(fence, "");

/** Those in `languages`. `role` is the fence's second word, and `output` a `text` block that follows at once. */
export function examples(...languages) {
  const all = pages.flatMap((page) =>
    [...textOf(page).matchAll(fence)].map(({ 1: language, 2: role, 3: code, 4: output, index, input }) => {
      return { page, line: input.slice(0, index).split("\n").length + 1, language, role, code, output };
    }),
  );
  return all.filter(({ language }) => languages.includes(language));
}

export const isWholeProgram = ({ code }) => code.includes("int main()");
