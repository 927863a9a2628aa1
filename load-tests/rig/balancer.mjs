// Stands in for a Kubernetes Service: node balancer.mjs PORT PROXY_PORT:ADMIN_PORT...
// A new connection goes to a replica that was ready when last asked. Nothing is retried, and open connections stay.
import { connect, createServer } from 'node:net';
import { pipeline } from 'node:stream';

const PROBE_EVERY = 500;

const replicas = process.argv.slice(3).map((ports) => ports.split(':').map(Number));
let ready = [];
let turn = 0;

async function probe() {
  const ask = ([, admin]) =>
    fetch(`http://127.0.0.1:${admin}/q/health/ready`, { signal: AbortSignal.timeout(2000) })
      .then((answer) => answer.text().then(() => answer.ok))
      .catch(() => false);
  const answers = await Promise.all(replicas.map(ask));
  ready = replicas.filter((_, i) => answers[i]);
  setTimeout(probe, PROBE_EVERY);
}

await probe();
createServer({ noDelay: true }, (caller) => {
  if (ready.length === 0) return caller.destroy();
  const [port] = ready[turn++ % ready.length];
  pipeline(caller, connect({ port, host: '127.0.0.1', noDelay: true }), caller, () => {});
}).listen(Number(process.argv[2]), '127.0.0.1');
