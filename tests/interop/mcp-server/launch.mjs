import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';

/** Starts a server that prints its URL once it listens. */
export async function launch(program, args, options = {}) {
  const child = spawn(program, args, { ...options, stdio: ['ignore', 'pipe', 'inherit'] });
  const exited = once(child, 'exit');
  const failed = exited.then(([code]) => Promise.reject(new Error(`${program} ended with ${code}`)));
  const [url] = await Promise.race([once(createInterface({ input: child.stdout }), 'line'), failed]);
  return {
    url,
    stop(signal = 'SIGINT') {
      child.kill(signal);
      return exited;
    },
  };
}
