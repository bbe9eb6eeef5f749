import assert from "node:assert/strict";

import { Client, loan, ofType, outputFor } from "./client.mjs";

/**
 * Plays the loan program against the MCP server at `server_url`, and kills toolcell while it waits for approval.
 * `notices` is where that server puts the arguments of each call of `send-notice`. Returns all the lines.
 */
export async function playLoanExchange(server_url, notices) {
  const mail = {
    type: "mcp",
    server_label: "mail",
    server_url,
    allowed_tools: ["send-notice"],
    require_approval: "always",
    allowed_callers: ["programmatic"],
  };
  const start = () => new Client({ tools: [...loan.tools, mail], flags: ["--run-programs"] });
  const caller = { type: "program", caller_id: "call_p" };
  const notice = { server_label: "mail", name: "send-notice", arguments: '{"loan":"L7","cents":300}', caller };

  const first = start().send(loan.program);
  const lines = await first.until("toolcell.paused");
  assert.deepEqual(
    [lines[0].type, lines[0].server_label, lines[0].tools[0].name],
    ["mcp_list_tools", "mail", "send-notice"],
  );
  const [getLoan, dailyRate] = ofType(lines, "function_call");
  first.send(outputFor(getLoan, '{"days_late":12}'), outputFor(dailyRate, "25"));
  lines.push(...(await first.until("toolcell.paused")));
  const { id } = lines.at(-2);
  assert.deepEqual(lines.at(-2), { type: "mcp_approval_request", id, ...notice });
  await first.kill();
  assert.deepEqual(notices, []);

  const approval = { type: "mcp_approval_response", approval_request_id: id, approve: true, caller };
  const rest = await start()
    .send(...ofType(lines, "toolcell_checkpoint"), loan.program, approval)
    .finish();
  const [, call, output, ...more] = rest.filter((line) => line.type !== "toolcell_checkpoint");
  assert.deepEqual(call, {
    type: "mcp_call",
    id: call.id,
    ...notice,
    approval_request_id: id,
    output: "queued",
    status: "completed",
  });
  assert.deepEqual([output.status, output.result, more], ["completed", '{"cents":300,"notified":true}', []]);
  assert.deepEqual(notices, [{ loan: "L7", cents: 300 }]);
  return [...lines, ...rest];
}
