import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint"; // It needs TypeScript 6, so package.json has that beside 7, whose tsc we run.

/** What a script finds in its cell. */
const scriptGlobals = Object.fromEntries(
  `tools ALL_TOOLS text content image audio generatedImage store load notify yield_control exit setTimeout
   clearTimeout as_settled stream_settled`
    .split(/\s+/)
    .map((name) => [name, "readonly"]),
);

export default [
  { ignores: ["build/", ".deps/", "**/dist/", "**/*.d.ts", "tests/scripts/workloads/"] },
  js.configs.recommended,
  { rules: { eqeqeq: ["error", "smart"], "prefer-const": "error", "no-var": "error" } },
  { files: ["bindings/**/*.js"], languageOptions: { globals: { host: "readonly" } } },
  { files: ["bindings/lenient/*.js"], languageOptions: { globals: { web: "readonly" } } },
  { files: ["samples/**/*.js", "tests/**/*.js"], languageOptions: { globals: scriptGlobals } },
  { files: ["**/*.mjs"], languageOptions: { globals: globals.node } },
  ...typescript.configs.recommendedTypeChecked.map((config) => ({ ...config, files: ["**/*.ts"] })),
  { files: ["**/src/**/*.ts"], languageOptions: { parserOptions: { projectService: true } } },
  { files: ["**/*.ts"], ignores: ["**/src/**"], ...typescript.configs.disableTypeChecked },
];
