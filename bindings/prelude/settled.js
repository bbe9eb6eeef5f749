// Results in the order in which they arrive.

/**
 * @typedef {{ index: unknown, status: "fulfilled", value: unknown }
 *   | { index: unknown, status: "rejected", reason: unknown }} Settlement
 */

/**
 * Starts watching at once, so that the order holds however late the caller starts to iterate.
 * @param {Iterable<unknown>} promises A Map's keys become the indices.
 * @returns {AsyncGenerator<Settlement, void>}
 */
export function as_settled(promises) {
  if (typeof promises?.[Symbol.iterator] !== "function") throw new TypeError("promises is not iterable");
  const inputs = promises instanceof Map ? [...promises] : [...promises].map((input, index) => [index, input]);
  /** @type {(Settlement | undefined)[]} */
  const settled = [];
  let wake = () => {};
  /** @param {Settlement} settlement */
  const record = (settlement) => {
    settled.push(settlement);
    wake();
  };
  for (const [index, input] of inputs) {
    Promise.resolve(input).then(
      (value) => record({ index, status: "fulfilled", value }),
      (reason) => record({ index, status: "rejected", reason }),
    );
  }
  const count = inputs.length;
  return (async function* () {
    for (let next = 0; next < count; next++) {
      if (next === settled.length) await new Promise((resolve) => (wake = () => resolve(undefined)));
      const settlement = /** @type {Settlement} */ (settled[next]);
      settled[next] = undefined;
      yield settlement;
    }
  })();
}

/**
 * @param {Iterable<unknown>} promises
 * @param {(settlement: Settlement) => unknown} callback Awaited before it is given the next.
 */
export async function stream_settled(promises, callback) {
  if (typeof callback !== "function") throw new TypeError("stream_settled requires a callback");
  for await (const settlement of as_settled(promises)) await callback(settlement);
}
