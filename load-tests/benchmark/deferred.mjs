// One step of the benchmark of deferred calls, which prints a line of what it measured:
//   node deferred.mjs accept URL FROM TO   stores the calls with these numbers
//   node deferred.mjs drain URL ADMIN_URL COUNT   resumes the upstream, and makes live calls until COUNT have been sent
import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

const CONNECTIONS = 64;
const BODY = JSON.stringify({ amount: 12_000, currency: 'KRW', account: '110-234-567890', memo: 'x'.repeat(100) });
const [step, target, ...more] = process.argv.slice(2);
const url = new URL(target);

function fail(why) {
  console.error(`${url}: ${why}`);
  process.exit(1);
}

async function accept(from, to) {
  const began = performance.now();
  let next = from;
  const caller = (done) => {
    const socket = connect({ host: url.hostname, port: url.port, noDelay: true }).setEncoding('latin1');
    let text = '';
    const send = () => {
      if (next === to) return socket.end(done);
      const head = `POST ${url.pathname} HTTP/1.1\r\nHost: ${url.host}\r\nPrefer: respond-async\r\nIdempotency-Key: payout-${next++}`;
      socket.write(`${head}\r\nContent-Type: application/json\r\nContent-Length: ${BODY.length}\r\n\r\n${BODY}`);
    };
    socket.on('connect', send).on('error', (error) => fail(error.message));
    socket.on('data', (piece) => {
      text += piece;
      if (!text.endsWith('}\n')) return;
      if (!text.startsWith('HTTP/1.1 202 ')) fail(text);
      text = '';
      send();
    });
  };
  await Promise.all(Array.from({ length: CONNECTIONS }, () => new Promise(caller)));
  console.log(`${to} stored, the last ${to - from} at ${Math.round((1000 * (to - from)) / (performance.now() - began))} a second`);
}

async function drain(admin, count) {
  const upstream = url.pathname.split('/')[1];
  const waiting = async () => (await (await fetch(`${admin}/admin/status`)).json()).upstreams[upstream].deferred.waiting;
  const live = [];
  await fetch(`${admin}/admin/upstreams/${upstream}/resume`, { method: 'POST' });
  const began = performance.now();
  while ((await waiting()) > 0) {
    const sentAt = performance.now();
    const answer = await fetch(url, { method: 'POST', headers: { 'Idempotency-Key': `live-${live.length}` }, body: BODY });
    if (answer.status !== 200) fail(await answer.text());
    await answer.arrayBuffer();
    live.push(performance.now() - sentAt);
    await sleep(250);
  }
  const rate = Math.round((1000 * (count + live.length)) / (performance.now() - began));
  live.sort((a, b) => a - b);
  const times = `${Math.round(live[live.length >> 1])} ms in the median and ${Math.round(live.at(-1))} ms at most`;
  console.log(`${count} sent at ${rate} a second; ${live.length} live calls among them took ${times}`);
}

setTimeout(() => fail('the step took over five minutes'), 300_000).unref();
await (step === 'accept' ? accept(...more.map(Number)) : drain(more[0], Number(more[1])));
