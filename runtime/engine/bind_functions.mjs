// Does to an x86-64 shared library what linking it with -Bsymbolic-functions would have done.
// usage: bind_functions.mjs LIBRARY
//
// libnode has the dynamic loader look up some 9,000 of its own functions by name at every start, which takes a tenth
// of a cold start. This turns each such relocation into a relative one, which needs no lookup. Data is left alone,
// since a program may hold the only copy of it.
import fs from "node:fs";

const SHT_RELA = 4;
const STT_FUNC = 2;
const R_X86_64_64 = 1;
const R_X86_64_GLOB_DAT = 6;
const R_X86_64_RELATIVE = 8n;
const EM_X86_64 = 62;
/** The size of both a relocation and a symbol. */
const entryBytes = 24;

const library = fs.realpathSync(process.argv[2]);
const elf = fs.readFileSync(library);
if (elf.readUInt16LE(18) !== EM_X86_64) throw new Error(`${library} is not for x86-64`);

const sections = Array.from({ length: elf.readUInt16LE(60) }, (_, index) => {
  const at = Number(elf.readBigUInt64LE(40)) + index * elf.readUInt16LE(58);
  return {
    type: elf.readUInt32LE(at + 4),
    start: Number(elf.readBigUInt64LE(at + 24)),
    bytes: Number(elf.readBigUInt64LE(at + 32)),
    link: elf.readUInt32LE(at + 40),
  };
});

for (const { start, bytes, link } of sections.filter(({ type }) => type === SHT_RELA)) {
  for (let relocation = start; relocation < start + bytes; relocation += entryBytes) {
    const type = elf.readUInt32LE(relocation + 8);
    const symbol = sections[link].start + elf.readUInt32LE(relocation + 12) * entryBytes;
    const isOwnFunction = (elf[symbol + 4] & 0xf) === STT_FUNC && elf.readUInt16LE(symbol + 6) !== 0;
    if (!isOwnFunction || (type !== R_X86_64_64 && type !== R_X86_64_GLOB_DAT)) continue;
    elf.writeBigUInt64LE(R_X86_64_RELATIVE, relocation + 8);
    elf.writeBigInt64LE(elf.readBigInt64LE(symbol + 8) + elf.readBigInt64LE(relocation + 16), relocation + 16);
  }
}

// The file may be a hard link into conda's cache, which other environments share.
fs.writeFileSync(`${library}.new`, elf, { mode: fs.statSync(library).mode });
fs.renameSync(`${library}.new`, library);
