// The engine asks for a collection when ICU's memory has grown (engine/icu_memory.hpp). In a loop that is not yet
// optimised V8 looks for such a request only every few thousand turns, which for date formatters is 100 MiB too late.
// It does look on entering any JavaScript function, so one is put before each builtin that allocates much in ICU.

const { apply: applyBuiltin, construct: constructBuiltin } = Reflect;

/** @type {ProxyHandler<Function>} */
const throughJavaScript = Object.assign(Object.create(null), {
  /** @type {ProxyHandler<Function>["apply"]} */
  apply: (builtin, receiver, values) => applyBuiltin(builtin, receiver, values),
  /** @type {ProxyHandler<Function>["construct"]} */
  construct: (builtin, values, newTarget) =>
    constructBuiltin(builtin, values, newTarget === builtin.prototype.constructor ? builtin : newTarget),
});

/**
 * @param {any} owner
 * @param {string} name
 */
function guardMethod(owner, name) {
  const builtin = owner[name];
  const { [name]: guarded } = {
    /** @param {unknown[]} values */
    [name](...values) {
      return applyBuiltin(builtin, this, values);
    },
  };
  owner[name] = Object.defineProperty(guarded, "length", { value: builtin.length });
}

export function guardIntl() {
  for (const name of ["toLocaleString", "toLocaleDateString", "toLocaleTimeString"]) guardMethod(Date.prototype, name);
  guardMethod(Number.prototype, "toLocaleString");
  guardMethod(BigInt.prototype, "toLocaleString");
  guardMethod(String.prototype, "localeCompare");
  guardMethod(Intl.Segmenter.prototype, "segment");
  for (const name of Object.getOwnPropertyNames(Intl)) {
    const builtin = Reflect.get(Intl, name);
    if (!builtin.prototype) continue;
    builtin.prototype.constructor = new Proxy(builtin, throughJavaScript);
    Reflect.set(Intl, name, builtin.prototype.constructor);
  }
}
