// Calls at an even rate, and prints p50 and p99 in microseconds: node pace.mjs URL CALLS_A_SECOND SECONDS
// A call never waits for an earlier one's connection, so a pause in the server shows in every call that it delays.
import { connect } from 'node:net';

const url = new URL(process.argv[2]);
const [rate, seconds] = process.argv.slice(3).map(Number);
const request = `GET ${url.pathname} HTTP/1.1\r\nHost: ${url.host}\r\n\r\n`;
const unmeasured = rate;
const total = unmeasured + rate * seconds;
const idle = [];
const micros = [];

function fail(why) {
  console.error(`${url}: ${why}`);
  process.exit(1);
}

function open() {
  const line = { socket: connect({ host: url.hostname, port: url.port, noDelay: true }), text: '', sentAt: 0 };
  line.socket.setEncoding('latin1').on('error', (error) => fail(error.message));
  line.socket.on('data', (piece) => {
    line.text += piece;
    const head = line.text.indexOf('\r\n\r\n');
    if (head < 0 || line.text.length < head + 4 + Number(/content-length: (\d+)/i.exec(line.text)?.[1])) return;
    micros.push((performance.now() - line.sentAt) * 1000);
    if (!line.text.startsWith('HTTP/1.1 200 ')) fail(line.text.split('\r')[0]);
    line.text = '';
    idle.push(line);
    if (micros.length === total) report();
  });
  return line;
}

function report() {
  const sorted = micros.slice(unmeasured).sort((a, b) => a - b);
  console.log([0.5, 0.99].map((part) => Math.round(sorted[Math.floor(sorted.length * part)])).join(' '));
  process.exit(0);
}

idle.push(...Array.from({ length: 16 }, open));
const began = performance.now();
let sent = 0;
setInterval(() => {
  for (; sent < Math.min(total, ((performance.now() - began) * rate) / 1000); sent++) {
    const line = idle.shift() ?? open();
    line.sentAt = performance.now();
    line.socket.write(request);
  }
}, 1);
setTimeout(() => fail('not every call was answered'), (seconds + 20) * 1000);
