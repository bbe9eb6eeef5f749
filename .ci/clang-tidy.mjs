// Runs clang-tidy on the targets that hold the source files named on standard input. Call it through ./dev lint.
// usage: clang-tidy.mjs BUILD_FOLDER     a configured unity build, which need not be compiled
//
// Most of clang-tidy's time goes into parsing Asio and nlohmann, so a target's sources are checked as one file. They
// are copied into that file, not included: the static analyser and several checks look at the main file alone.
//
// A target is skipped if it has passed before, in any clone, with the same text, headers, flags and configuration.
// The record is kept in the user's cache folder; LINT_ALL=1 ignores it.
import { execFile, execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";

/**
 * @typedef {object} Unit The sources of one compiler command, joined into one file.
 * @property {string} name
 * @property {string} file
 * @property {string} directory
 * @property {string} command
 * @property {{source: string, firstLine: number}[]} parts
 */

const root = process.cwd();
const build = path.resolve(process.argv[2]);
const joined = path.join(build, "joined");
const passed = path.join(process.env.XDG_CACHE_HOME || path.join(os.homedir(), ".cache"), "toolcell/clang-tidy");
const configurations = [".clang-tidy", "tests/.clang-tidy", ".deps/checkers/toolcell-packages", ".ci/clang-tidy.mjs"];

/** @param {string} file */
const read = (file) => fs.readFileSync(file, "utf8");

/** @param {string} file a source file, or the unity file in which CMake includes a target's sources */
function sourcesOf(file) {
  if (!file.includes("/Unity/")) return [file];
  return Array.from(read(file).matchAll(/^#include "(.*)"$/gm), (match) => match[1]);
}

/**
 * @param {{file: string, directory: string, output: string, command: string}} entry of compile_commands.json
 * @returns {Unit}
 */
function joinSources({ file, directory, output, command }) {
  const sources = sourcesOf(file);
  const target = output.replace(/.*\/([^/]+)\.dir\/.*/, "$1");
  const name = sources[0] === file ? `${target}-${path.parse(file).name}` : target;
  const parts = [];
  let text = "";
  let firstLine = 1;
  for (const source of sources) {
    parts.push({ source: path.relative(root, source), firstLine });
    // Any change to a macro makes readability-duplicate-include forget the includes that came before it.
    const part = `${read(source)}\n#define TOOLCELL_END_OF_FILE\n#undef TOOLCELL_END_OF_FILE\n`;
    text += part;
    firstLine += part.split("\n").length - 1;
  }
  // In a folder like the target's own, so that the same .clang-tidy applies.
  const unit = path.join(joined, path.relative(build, output).replace(/CMakeFiles\/.*/, ""), `${name}.cpp`);
  fs.mkdirSync(path.dirname(unit), { recursive: true });
  fs.writeFileSync(unit, text);
  const folders = [...new Set(sources.map(path.dirname))].map((folder) => `-iquote "${folder}"`).join(" ");
  return { name, file: unit, directory, parts, command: command.replace(/ -c .*/, () => ` ${folders} -c "${unit}"`) };
}

/** @returns {Map<string, string[]>} for each joined file, itself and the project's headers that it includes */
function scanDependencies() {
  // The scanner would look for Clang's own headers beside GCC.
  const resources = execFileSync("clang-22", ["-print-resource-dir"], { encoding: "utf8" }).trim();
  const rules = execFileSync("clang-scan-deps", ["--compilation-database", `${joined}/compile_commands.json`], {
    encoding: "utf8",
    env: { ...process.env, CPLUS_INCLUDE_PATH: `${resources}/include` },
    maxBuffer: Infinity,
  });
  const dependencies = new Map();
  for (const rule of rules.replaceAll("\\\n", "").trim().split("\n")) {
    const [, ...files] = rule.split(/(?<!\\) +/).map((file) => file.replaceAll("\\ ", " "));
    dependencies.set(files[0], files.filter((file) => file.startsWith(`${root}/`) && !file.startsWith(`${root}/.deps/`)));
  }
  return dependencies;
}

/** @param {Unit} unit @param {string[]} files */
function recordOf(unit, files) {
  const texts = [unit.command, ...[...configurations, ...files].map(read)];
  return path.join(passed, createHash("sha256").update(texts.join("\0").replaceAll(root, "")).digest("hex"));
}

/** Turns the places in a joined file back into places in its sources. @param {Unit} unit @param {string} report */
function withSourcePlaces(unit, report) {
  return report
    .replace(new RegExp(`${RegExp.escape(unit.file)}:(\\d+)`, "g"), (_, line) => {
      const { source, firstLine } = unit.parts.findLast((part) => part.firstLine <= Number(line)) ?? unit.parts[0];
      return `${source}:${Number(line) - firstLine + 1}`;
    })
    .replace(/^ *\d+ \|/gm, "      |")
    .replace(/^.*warnings? generated\.\n/gm, "");
}

/** @param {Unit} unit @returns {Promise<boolean>} whether it is clean */
function tidy(unit) {
  const [sysroot] = fs.globSync(`${root}/.deps/*-conda-linux-gnu/sysroot`);
  const flags = ["--quiet", "--extra-arg=-Wno-unknown-warning-option", `--extra-arg=--sysroot=${sysroot}`];
  console.log(`clang-tidy ${unit.name}`);
  return new Promise((resolve) => {
    execFile("clang-tidy", ["-p", joined, ...flags, unit.file], { maxBuffer: Infinity }, (error, stdout, stderr) => {
      process.stdout.write(withSourcePlaces(unit, stdout + stderr));
      resolve(!error);
    });
  });
}

/** @param {string[]} wanted source files @returns {Unit[]} */
function unitsThatHold(wanted) {
  /** @type {Parameters<typeof joinSources>[0][]} */
  const entries = JSON.parse(read(`${build}/compile_commands.json`));
  const units = entries.filter(({ file }) => sourcesOf(file).some((source) => wanted.includes(source))).map(joinSources);
  const held = new Set(units.flatMap((unit) => unit.parts.map(({ source }) => path.resolve(source))));
  for (const source of wanted.filter((file) => !held.has(file))) {
    console.error(`${path.relative(root, source)} belongs to no target`);
    process.exitCode = 1;
  }
  return units;
}

fs.mkdirSync(passed, { recursive: true });
fs.cpSync("tests/.clang-tidy", `${joined}/tests/.clang-tidy`);
const units = unitsThatHold(read("/dev/stdin").split("\n").filter(Boolean).map((file) => path.resolve(file)));
const commands = units.map(({ file, directory, command }) => ({ file, directory, command }));
fs.writeFileSync(`${joined}/compile_commands.json`, JSON.stringify(commands));
const dependencies = scanDependencies();

const queue = units.values();
async function work() {
  for (const unit of queue) {
    const record = recordOf(unit, dependencies.get(unit.file) ?? [unit.file]);
    if (fs.existsSync(record) && !process.env.LINT_ALL) continue;
    if (await tidy(unit)) fs.writeFileSync(record, "");
    else process.exitCode = 1;
  }
}
await Promise.all(Array.from({ length: Number(process.env.JOBS) || os.availableParallelism() }, work));
