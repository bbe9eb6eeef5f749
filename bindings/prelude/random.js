// Every cell is a fork of one isolate, so V8's own Math.random would repeat the same numbers in each. This is the
// generator xoshiro128**, seeded by the host.

const { imul } = Math;
export const randomState = new Int32Array(4);

/**
 * @param {number} bits
 * @param {number} count
 */
const rotate = (bits, count) => (bits << count) | (bits >>> (32 - count));

function randomBits() {
  const state = randomState;
  const result = imul(rotate(imul(state[1], 5), 7), 9);
  const shifted = state[1] << 9;
  state[2] ^= state[0];
  state[3] ^= state[1];
  state[1] ^= state[2];
  state[0] ^= state[3];
  state[2] ^= shifted;
  state[3] = rotate(state[3], 11);
  return result;
}

/** 53 random bits, as a number from 0 up to 1. */
export const random = () => ((randomBits() >>> 5) * 2 ** 26 + (randomBits() >>> 6)) / 2 ** 53;
