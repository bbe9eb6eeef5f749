// usage: node conformance.mjs FIXTURE_SERVER
// Runs every server scenario of each era, required or not, and shows the suite's report only if one goes wrong.

import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { launch } from './launch.mjs';

const here = (name) => fileURLToPath(new URL(name, import.meta.url));

const server = await launch(process.argv[2], []);
for (const version of ['2025-11-25', '2026-07-28']) {
  const args = ['server', '--url', server.url, '--suite', 'all', '--spec-version', version, '--expected-failures', here('baseline.yml')];
  const { status, stdout, stderr } = spawnSync(here('../node_modules/.bin/conformance'), args, { encoding: 'utf8' });
  console.log(status === 0 ? `${version}: as in the baseline. ${stdout.match(/^Total:.*/m)}` : stdout + stderr);
  if (status !== 0) process.exitCode = 1;
}
await server.stop();
