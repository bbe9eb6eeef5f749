// What the tests of the line protocol share.

import { join } from "node:path";

import { Client } from "../items/client.mjs";

export { ofType, scratchFolder } from "../items/client.mjs";

export const toolcell = join(process.env.TOOLCELL_BIN, "toolcell");
export const tool = (name, rest) => ({ type: "function", name, ...rest });
export const script = (code) => ({ name: "exec", arguments: { code } });
export const answer = (request, call, rest) => ({ type: "toolcell.answer", request, call, ...rest });
export const resultFor = ({ session, call_id }, rest) => ({ type: "toolcell.result", session, call_id, ...rest });
export const printed = ({ observation }) => observation.items.map((item) => item.text).join("\n");

export class LineClient extends Client {
  #requests = 0;

  /** Sends a request, and returns its reply. Other lines before that are skipped. */
  async ask(line) {
    const request = `ask ${++this.#requests}`;
    return this.send({ ...line, request }).replyTo(request);
  }

  async replyTo(request) {
    for (let next = await this.lines.next(); !next.done; next = await this.lines.next()) {
      const line = JSON.parse(next.value);
      if (line.reply_to === request) return line;
    }
    throw new Error(`no reply to ${request}`);
  }

  run(code, rest) {
    return this.ask(answer(undefined, script(code), rest));
  }
}

/** A client whose default session has these options. The test's end stops its process. */
export async function open(context, options = {}, flags = []) {
  const client = new LineClient({ flags });
  context.after(() => client.process.kill());
  client.opened = await client.ask({ type: "toolcell.open", ...options });
  return client;
}
