// A practice partner that answers every call, and counts: node partner.mjs PORT [HOST]
//
//   /LANE/...?delay=MS&size=BYTES             200, counted for LANE; an Idempotency-Key makes it a payment
//   /LANE/...?lose=answer, ?lose=call         closes the connection on a key's first try, having taken it or not
//   GET  /LANE/orders/KEY                     whether that payment was taken
//   POST /_/reset                             forgets all, and starts the clock that the counts are read by
//   GET  /_/calls?lane=&window=&from=&to=     the calls between two times, and the most in any window (all in ms)
//   GET  /_/payments, /_/connections
//   POST /_/cue, GET /_/cue                   lets a scenario tell the runner that its fault is due
import { createServer } from 'node:http';

const MOST_CALLS = 5_000_000;
const MOST_BYTES = 1 << 20;
const MOST_DELAY = 60_000;

const blank = () => ({ began: performance.now(), calls: 0, lanes: new Map(), paid: new Set(), lost: new Set(), doubled: 0, cued: false });
let seen = blank();
const connections = new Set();

function busiest(times, window) {
  let most = 0;
  for (let first = 0, last = 0; last < times.length; last++) {
    while (times[last] - times[first] >= window) first++;
    most = Math.max(most, last - first + 1);
  }
  return most;
}

const controls = {
  'POST /_/reset': () => (seen = blank()).calls,
  'POST /_/cue': () => (seen.cued = true),
  'GET /_/cue': () => seen.cued,
  'GET /_/connections': () => connections.size,
  'GET /_/payments': () => ({ paid: seen.paid.size, doubled: seen.doubled }),
  'GET /_/calls': (query) => {
    const [from, to] = [Number(query.get('from') ?? 0), Number(query.get('to') ?? Infinity)];
    const times = (seen.lanes.get(query.get('lane')) ?? []).filter((time) => time >= from && time < to);
    return { calls: times.length, busiest: busiest(times, Number(query.get('window') ?? 1000)) };
  },
};

function count(lane, { socket, headers }) {
  if (!seen.lanes.has(lane)) seen.lanes.set(lane, []);
  seen.lanes.get(lane).push(performance.now() - seen.began);
  const key = headers['idempotency-key'];
  if (seen.paid.has(key)) seen.doubled++;
  else if (key) seen.paid.add(key);
  if (!connections.has(socket)) connections.add(socket.on('close', () => connections.delete(socket)));
}

const server = createServer((request, response) => {
  const [path, search] = request.url.split('?');
  const query = new URLSearchParams(search);
  const control = controls[`${request.method} ${path}`];
  request.resume();
  if (control) return response.end(JSON.stringify(control(query)));
  if (++seen.calls > MOST_CALLS) return response.writeHead(507).end('The count is full; POST /_/reset.');
  const key = request.headers['idempotency-key'];
  const lose = !seen.lost.has(key) && query.get('lose');
  if (lose) seen.lost.add(key);
  if (lose !== 'call') count(path.split('/')[1], request);
  if (lose) return request.socket.destroy();
  const [, , collection, order] = path.split('/');
  if (collection === 'orders') {
    const paid = seen.paid.has(order);
    return response.writeHead(paid ? 200 : 404).end(JSON.stringify(paid ? { status: 'DONE' } : { code: 'NOT_FOUND' }));
  }
  const body = `{"call":${seen.calls}}`.padEnd(Math.min(Number(query.get('size')), MOST_BYTES));
  const answer = () => response.setHeader('Content-Type', 'application/json').end(body);
  if (query.has('delay')) setTimeout(answer, Math.min(Number(query.get('delay')), MOST_DELAY));
  else answer();
});

// Only Sluice closes connections, so that one it leaks stays to be counted.
server.keepAliveTimeout = 0;
server.listen({ port: Number(process.argv[2]), host: process.argv[3] ?? '127.0.0.1', backlog: 4096 });
