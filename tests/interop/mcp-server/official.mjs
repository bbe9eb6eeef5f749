// The official TypeScript clients, behind one interface.

import * as current from '@modelcontextprotocol/client';
import { StdioClientTransport as CurrentStdio } from '@modelcontextprotocol/client/stdio';
import { Client as FirstClient } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport as FirstStdio } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport as FirstHttp } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { ElicitRequestSchema } from '@modelcontextprotocol/sdk/types.js';

const second = (mode) => ({
  Client: current.Client,
  Stdio: CurrentStdio,
  Http: current.StreamableHTTPClientTransport,
  options: { versionNegotiation: { mode } },
  elicitation: 'elicitation/create',
  call: (client, params, options) => client.callTool(params, options),
});

export const clients = [
  {
    name: 'sdk 1',
    Client: FirstClient,
    Stdio: FirstStdio,
    Http: FirstHttp,
    elicitation: ElicitRequestSchema,
    call: (client, params, options) => client.callTool(params, undefined, options),
  },
  { name: 'client 2, legacy', ...second('legacy') },
  { name: 'client 2, modern', ...second('auto'), version: '2026-07-28' },
];

/** `target` is `{ url, headers? }`, or `{ command, args, cwd? }`. With `answer`, the client can be asked questions. */
export async function connect(kind, target, answer) {
  const capabilities = answer ? { elicitation: { form: {} } } : {};
  const client = new kind.Client({ name: 'toolcell-interop', version: '1' }, { capabilities, ...kind.options });
  if (answer) client.setRequestHandler(kind.elicitation, ({ params }) => answer(params));
  const requestInit = { headers: target.headers };
  await client.connect(target.url ? new kind.Http(new URL(target.url), { requestInit }) : new kind.Stdio(target));
  let session;
  return {
    client,
    /** Calls `exec` or `wait`, in the session that the first call was given. */
    async call(name, args, options) {
      const result = await kind.call(client, { name, arguments: { ...args, session } }, options);
      session ??= result._meta['toolcell/session'];
      return result;
    },
  };
}
