// Errors, and the text that a failed cell shows for them.

export const { defineProperty, getOwnPropertyNames } = Object;

/**
 * Models are trained on a runtime that throws plain strings. This is a real Error that can also stand in for its
 * message: it prints, serialises and answers `includes` or `slice` as that string would.
 */
export class MessageError extends Error {
  /** @type {"tool" | "limit" | "script"} */
  #cause;

  /**
   * @param {string} message
   * @param {"tool" | "limit" | "script"} cause What the cell fails with if this is not caught.
   */
  constructor(message, cause = "script") {
    super(message);
    this.#cause = cause;
  }

  toString() {
    return `${this.message}`;
  }

  toJSON() {
    return `${this.message}`;
  }

  get length() {
    return `${this.message}`.length;
  }

  /**
   * @param {unknown} value
   * @returns {"tool" | "limit" | "script" | undefined} Undefined unless `value` is a MessageError.
   */
  static causeOf(value) {
    return isObject(value) && #cause in value ? value.#cause : undefined;
  }
}

defineProperty(MessageError, "name", { value: "Error" });
for (const name of getOwnPropertyNames(String.prototype)) {
  // String's methods convert their receiver with toString(), so they work unchanged.
  const value = Reflect.get(String.prototype, name);
  if (!(name in MessageError.prototype)) {
    defineProperty(MessageError.prototype, name, { value, writable: true, configurable: true });
  }
}

/**
 * @param {unknown} value
 * @returns {value is Record<PropertyKey, any>}
 */
export function isObject(value) {
  return typeof value === "object" && value !== null;
}

/**
 * Adds a property to `target` without running any setter that the script has put on a prototype.
 * @template {object} T
 * @param {T} target
 * @param {PropertyKey} key
 * @param {unknown} value
 */
export function define(target, key, value) {
  const plain = { __proto__: null, value, writable: true, enumerable: true, configurable: true };
  return defineProperty(target, key, plain);
}

/**
 * Runs `convert`, and throws a MessageError with `message` if that throws anything.
 * @template T
 * @param {() => T} convert
 * @param {string} message
 */
export function orThrow(convert, message) {
  try {
    return convert();
  } catch {
    throw new MessageError(message);
  }
}

/** V8's own accessors, which are the same on every error. */
const stackProperty = /** @type {Required<PropertyDescriptor>} */ (Object.getOwnPropertyDescriptor(Error(), "stack"));

/**
 * Gives its message to an error that was made without one. V8 wrote the first line of the stack back then. That is
 * mended only when it is read, since reading it makes the error forget its place in the script.
 * @param {Error} error
 * @param {string} message
 */
export function giveMessage(error, message) {
  error.message = message;
  const get = () => {
    const stack = stackProperty.get.call(error);
    return typeof stack === "string" && stack.startsWith("Error\n") ? `Error: ${message}${stack.slice(5)}` : stack;
  };
  const accessor = { __proto__: null, get, set: stackProperty.set };
  defineProperty(error, "stack", accessor);
}

/** @param {string} message */
export function limitError(message) {
  return define(new MessageError(message, "limit"), "code", "limit");
}
