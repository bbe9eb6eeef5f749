// Each library behind one interface: given the tools, a function that runs a script's body and gives what it returns, as text.
// Each is used in the quickest way that its README shows, with whatever it lets a caller keep between scripts.

export const runners = {
  async toolcell(tools) {
    const { Host } = await import("../../../sdk/node/dist/index.js");
    const session = await new Host().session({ tools });
    return async (body) => (await session.exec(body)).text;
  },

  async run(tools) {
    const { createRunner } = await import("run");
    const runner = createRunner();
    return async (source) => String((await runner.run({ source, hostFunctions: { tools } })).value);
  },

  async "pi-codemode"(tools) {
    const { CodemodeSandbox } = await import("@earendil-works/pi-codemode");
    const sandbox = new CodemodeSandbox({ tools: Object.entries(tools).map(([name, execute]) => ({ name, execute })) });
    return async (body) => String((await sandbox.execute(body)).value);
  },
};
