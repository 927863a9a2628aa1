// redis-fault.js without k6, for machines on which k6 cannot offer the example's 7000 reads a second.
// It writes HTTP straight to sockets, and takes the same variables, times and thresholds.
import { connect } from 'node:net';

const { SLUICE_URL, PARTNER_URL, SLUICE_TOKEN, CATALOG_CAPACITY, CATALOG_LOAD, DURATION } = process.env;
const READS = Number(process.env.READS);
const HEADROOM = CATALOG_CAPACITY - CATALOG_LOAD;
const FILL = { seconds: 15, rate: Math.ceil(0.6 * HEADROOM) };
const PRODUCTS = FILL.seconds * FILL.rate;
const HEALTHY = 8;
const FAULT = FILL.seconds + HEALTHY;
const SETTLED = FAULT + 4;
const END = FAULT + Number(DURATION || 20);
const MOST_CONNECTIONS = 3000;
const TOKEN = SLUICE_TOKEN ? `Sluice-Token: ${SLUICE_TOKEN}\r\n` : '';

const run = Date.now().toString(36);
const replicas = SLUICE_URL.split(',').map((url) => ({ url: new URL(url), idle: [], connections: 0 }));
const counts = { offered: 0, dropped: 0, served: 0, refused: 0, unexpected: 0 };
const sleep = (millis) => new Promise((resolve) => setTimeout(resolve, millis));
const partner = async (what, method) => (await fetch(`${PARTNER_URL}/_/${what}`, { method })).json();
const atOrigin = (from, to) => partner(`calls?lane=catalog&from=${from * 1000}&to=${to * 1000}`);

function isWhole(text, head) {
  const length = /content-length: (\d+)/i.exec(head);
  return length ? text.length >= head.length + 4 + Number(length[1]) : text.endsWith('\r\n0\r\n\r\n');
}

function open(replica) {
  const socket = connect({ host: replica.url.hostname, port: replica.url.port || 80, noDelay: true });
  let text = '';
  replica.connections++;
  socket.setEncoding('latin1').on('error', (error) => console.warn(`Unexpected answer: ${error.message}`));
  socket.on('close', () => {
    replica.connections--;
    replica.idle = replica.idle.filter((other) => other !== socket);
  });
  return socket.on('data', (piece) => {
    text += piece;
    const head = text.slice(0, Math.max(0, text.indexOf('\r\n\r\n')));
    if (!head || !isWhole(text, head)) return;
    if (head.startsWith('HTTP/1.1 200 ')) counts.served++;
    else if (/sluice-error: no-headroom/i.test(head)) counts.refused++;
    else if (counts.unexpected++ === 0) console.warn(`Unexpected answer: ${head.split('\r')[0]}`);
    text = '';
    replica.idle.push(socket);
  });
}

function read(product) {
  const replica = replicas[(counts.offered + counts.dropped) % replicas.length];
  const socket = replica.idle.pop() ?? (replica.connections < MOST_CONNECTIONS && open(replica));
  counts[socket ? 'offered' : 'dropped']++;
  if (socket) socket.write(`GET /catalog/products/${run}-${product}?size=2048 HTTP/1.1\r\nHost: ${replica.url.host}\r\n${TOKEN}\r\n`);
}

/** Offers reads at a rate between two seconds of the run, whether or not earlier ones have been answered. */
async function offer(rate, from, to, product) {
  const total = rate * (to - from);
  for (let sent = 0; sent < total; await sleep(2)) {
    const due = Math.min(total, ((performance.now() - began) / 1000 - from) * rate);
    for (; sent < due; sent++) read(product(sent));
  }
}

await partner('reset', 'POST');
const began = performance.now();
setTimeout(() => partner('cue', 'POST').then(() => console.log('Now: make Redis fail')), FAULT * 1000);
await offer(FILL.rate, 0, FILL.seconds, (turn) => turn);
await offer(READS, FILL.seconds, END, (turn) => (Math.random() < 0.95 ? Math.floor(Math.random() * PRODUCTS) : `new-${turn}`));
const unanswered = () => counts.offered - counts.served - counts.refused - counts.unexpected;
for (let waited = 0; unanswered() > 0 && waited < 30_000; waited += 100) await sleep(100);

const percent = (part, whole) => Math.floor((1000 * part) / whole) / 10;
const atMost = (name, value, bound) => ({ name, value, bound: `<=${bound}`, ok: value <= bound });
const atLeast = (name, value, bound) => ({ name, value, bound: `>=${bound}`, ok: value >= bound });
const healthy = await atOrigin(FAULT - HEALTHY / 2, FAULT);
const failed = await atOrigin(SETTLED, END);
const figures = [
  atMost('origin busiest second', (await atOrigin(0, 1e6)).busiest, Math.floor(1.1 * HEADROOM)),
  atLeast('percent of headroom used in fault', percent(failed.calls, HEADROOM * (END - SETTLED)), 70),
  atMost('percent of reads at origin before fault', percent(healthy.calls, (READS * HEALTHY) / 2), 10),
  atLeast('percent of reads offered', percent(counts.offered, counts.offered + counts.dropped), 99),
  atMost('unexpected answers', counts.unexpected + unanswered(), 0),
  { name: 'reads served', value: counts.served },
  { name: 'reads refused', value: counts.refused },
];
for (const { name, value, bound = '', ok } of figures) {
  console.log(`  ${(bound && (ok ? 'ok' : 'FAIL')).padEnd(5)}${name.padEnd(42)}${String(value).padStart(8)}  ${bound}`);
}
process.exit(figures.some(({ ok }) => ok === false) ? 1 : 0);
