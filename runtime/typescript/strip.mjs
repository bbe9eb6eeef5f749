// Runs beside amaro, in a context that no script can reach. embed_amaro.mjs copies the text of makeStripper, so that
// function may use nothing else from this file.

/**
 * @typedef {object} Natives What stripper.cpp provides.
 * @property {ArrayBuffer} wasm
 * @property {(text: string) => ArrayBuffer} encodeUtf8
 * @property {(bytes?: Uint8Array) => string} decodeUtf8
 *
 * @typedef {{ message: string, unsupported: boolean, line: number, column: number }} Refusal
 */

/**
 * @param {Natives} natives
 * @param {(module: { exports: any }, require: (name: string) => unknown) => void} loadAmaro A CommonJS module.
 * @returns {(source: string) => string | Refusal} Throws if amaro runs out of stack or memory.
 */
export function makeStripper({ wasm, encodeUtf8, decodeUtf8 }, loadAmaro) {
  const fromNode = {
    TextEncoder: class {
      encode = (/** @type {string} */ text) => new Uint8Array(encodeUtf8(text));
    },
    TextDecoder: class {
      decode = decodeUtf8;
    },
    // amaro decodes its WebAssembly with this, which has been done at build time.
    Buffer: { from: () => wasm },
  };
  const amaro = { exports: /** @type {any} */ ({}) };
  loadAmaro(amaro, () => fromNode);

  /**
   * @param {string} source
   * @param {string} before A line to put before the source.
   * @param {string} after
   * @returns {string | Refusal}
   */
  function stripBetween(source, before, after) {
    try {
      const { code } = amaro.exports.transformSync(`${before}\n${source}\n${after}`);
      return code.slice(before.length + 1, code.length - after.length - 1);
    } catch (/** @type {any} */ error) {
      if (typeof error?.startLine !== "number") throw error;
      const unsupported = error.code === "UnsupportedSyntax";
      return { message: error.message, unsupported, line: error.startLine - 1, column: error.startColumn + 1 };
    }
  }

  /**
   * Also takes the two forms that only lenient mode runs. Whether they are allowed is for the engine to say.
   * @param {string} source
   */
  function strip(source) {
    const result = stripBetween(source, "", "");
    if (typeof result === "string") return result;
    if (result.message.startsWith("Return statement")) return stripBetween(source, "async () => {", "}");
    const anonymous = result.message === "Expected ident" ? stripBetween(source, "export default", "") : result;
    return typeof anonymous === "string" ? anonymous : result;
  }

  return (source) => {
    const text = source.replace(/^\ufeff/, " ").replace(/^#!/, "//");
    const result = strip(text);
    if (typeof result === "string") return result;
    // amaro counts columns as a terminal does, and V8 in UTF-16 units. They agree on plain ASCII.
    const plain = text.replace(/[^ -~\r\n]/g, (unit) => (unit.trim() ? "_" : " "));
    const again = plain === text ? result : strip(plain);
    return typeof again !== "string" && again.line === result.line ? { ...result, column: again.column } : result;
  };
}
