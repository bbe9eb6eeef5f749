// usage: node embed_amaro.mjs FOLDER
//
// Takes amaro out of the Node.js that runs this, and writes amaro.wasm, amaro.js and amaro.cpp, which has the assembler
// include the other two. amaro.js is one expression: the function that stripper.cpp calls.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { makeStripper } from "./strip.mjs";

const folder = process.argv[2];
// Node has no other way to read the source of a built-in module.
/** @type {string} */
const amaro = Reflect.get(process, "binding")("natives")["internal/deps/amaro/dist/index"] ?? "";
const [base64] = /(?<=")AGFzbQ[\w+/=]+(?=", "base64")/.exec(amaro) ?? [];
if (!base64) throw new Error(`${process.execPath} has no amaro, or holds it in a new form`);

const loader = `(module, require) => {\n${amaro.replace(base64, "")}\n}`;
writeFileSync(join(folder, "amaro.js"), `(natives) => (${makeStripper})(natives, ${loader})\n`);
writeFileSync(join(folder, "amaro.wasm"), Buffer.from(base64, "base64"));

const assembly = ["js", "wasm"].map((kind) => {
  const symbol = `toolcell_amaro_${kind}`;
  return `.globl ${symbol}_begin, ${symbol}_end
${symbol}_begin: .incbin ${JSON.stringify(join(folder, `amaro.${kind}`))}
${symbol}_end:
`;
});
writeFileSync(join(folder, "amaro.cpp"), `asm(R"(.pushsection .rodata\n${assembly.join("")}.popsection)");\n`);
