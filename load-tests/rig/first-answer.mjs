// Prints the milliseconds from starting a command to its first 200: node first-answer.mjs URL COMMAND...
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { get } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';

const PATIENCE = 60_000;
const [url, program, ...words] = process.argv.slice(2);

const status = () =>
  new Promise((resolve) =>
    get(url, { agent: false }, (answer) => resolve(answer.resume().statusCode)).on('error', () => resolve(0)),
  );

await status(); // so that loading Node's HTTP client is not timed
const began = performance.now();
const sluice = spawn(program, words, { stdio: ['ignore', 2, 2] });
const exited = once(sluice, 'exit');
while ((await status()) !== 200) {
  if (sluice.exitCode !== null || performance.now() - began > PATIENCE) {
    sluice.kill('SIGKILL');
    process.exit(1);
  }
  await sleep(2);
}
console.log(`${Math.round(performance.now() - began)}`);
sluice.kill();
await exited;
