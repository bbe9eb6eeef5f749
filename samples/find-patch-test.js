// Takes a ticket from a function tool, finds the code with a command, patches it, and runs the test again.
// It works in a scratch copy of the ticket's project, which it removes.

/**
 * @param {string} cmd
 * @param {string} [workdir]
 */
async function sh(cmd, workdir) {
  const { output } = await tools.exec_command({ cmd, workdir, login: false });
  return output.trim();
}

/** @param {string} word */
const quoted = (word) => `'${word.replaceAll("'", "'\\''")}'`;

const ticket = await tools.next_ticket();
text(`ticket: ${ticket.title}`);

const scratch = `scratch-${Math.random().toString(36).slice(2)}`;
await sh(`cp -R ${quoted(ticket.project)} ${scratch}`);
try {
  text(`before: ${await sh("sh test.sh", scratch)}`);

  const file = await sh(`grep -l '^${ticket.symbol}()' *.sh`, scratch);
  await tools.apply_patch(`*** Begin Patch
*** Update File: ${scratch}/${file}
@@ discounted() {
-  echo $(($1 + $1 * $2 / 100))
+  echo $(($1 - $1 * $2 / 100))
*** End Patch`);
  text(`patched ${file}`);

  text(`after: ${await sh("sh test.sh", scratch)}`);
} finally {
  await sh(`rm -r ${scratch}`);
}
