import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

import { Client, Connection } from "@temporalio/client";

import { freePort } from "../free-port.mjs";

const program = fileURLToPath(new URL("../../../.deps/temporal/bin/temporal", import.meta.url));

/** Temporal's development server on loopback, with its state in a folder that lasts until it is disposed of. */
export class Server {
  folder = fs.mkdtempSync(`${os.tmpdir()}/toolcell-temporal-`);

  /** `settings` are dynamic configuration values. */
  static async start(settings = {}) {
    const server = Object.assign(new Server(), { port: await freePort(), settings });
    server.address = `127.0.0.1:${server.port}`;
    await server.launch();
    // A page of a history can be larger than gRPC's default.
    const channelArgs = { "grpc.max_receive_message_length": -1 };
    server.client = new Client({ connection: await Connection.connect({ address: server.address, channelArgs }) });
    return server;
  }

  async launch() {
    const settings = Object.entries({ "frontend.enableServerVersionCheck": false, ...this.settings });
    const words = [
      ..."server start-dev --headless --ip 127.0.0.1 --log-level never --disable-config-env --disable-config-file".split(
        " ",
      ),
      ...["--port", this.port, "--db-filename", `${this.folder}/temporal.db`],
      // Its process is killed here, but never its machine.
      ...["--sqlite-pragma", "journal_mode=WAL", "--sqlite-pragma", "synchronous=OFF"],
      ...settings.flatMap(([name, value]) => ["--dynamic-config-value", `${name}=${value}`]),
    ];
    const env = { ...process.env, TEMPORAL_VERSION_CHECK_DISABLED: "1" };
    this.child = spawn(program, words, { env, stdio: ["ignore", "pipe", "inherit"] });
    this.exited = once(this.child, "exit");
    const failed = this.exited.then(([code]) => Promise.reject(new Error(`the server ended with ${code}`)));
    await Promise.race([once(this.child.stdout, "data"), failed]);
  }

  async kill() {
    this.child.kill("SIGKILL");
    await this.exited;
  }

  async [Symbol.asyncDispose]() {
    await this.client.connection.close();
    await this.kill();
    fs.rmSync(this.folder, { recursive: true });
  }
}

/** Gives the first result of `attempt` that is truthy. Throws after five minutes, which only a fault can take. */
export async function until(attempt, pauseMs = 100) {
  for (const deadline = Date.now() + 300_000; Date.now() < deadline; await sleep(pauseMs)) {
    const result = await attempt();
    if (result) return result;
  }
  throw new Error(`gave up waiting for ${attempt}`);
}
