// Prints the medians of the benchmark's rounds, and how they stand to the targets: node report.mjs rounds.jsonl
import { readFileSync } from 'node:fs';

const CONTESTANTS = {
  nginx: 'nginx alone',
  'nginx-lua': 'nginx and Lua',
  spring: 'Spring Cloud Gateway',
  baseline: 'Sluice, baseline',
  sluice: 'Sluice, JVM',
  native: 'Sluice, native',
  postgres: 'Sluice, JVM, on PostgreSQL',
};
const JOBS = {
  limited: 'A limited call',
  hits: 'A cache hit',
  tls: 'A limited call over TLS',
  merchants: 'A limit per merchant',
  payments: 'A keyed payment',
};
const GROWTHS = { limit: 'the limit', routes: 'the routes', keys: 'the `per` keys', waiting: 'the waiting calls' };

const rounds = readFileSync(process.argv[2], 'utf8').trim().split('\n').map((line) => JSON.parse(line));

/** NaN for what was not measured, so that every figure made from it drops out. */
function median(name, figure) {
  const sorted = rounds.filter((round) => round.name === name).map(figure).sort((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

const rate = (name) => median(name, (round) => round.rate);
const millis = (name, percentile) => median(name, (round) => round[percentile] / 1000);
const cpu = (name, whose) => median(name, (round) => round[whose] / round.calls);
const cost = (name) => median(name, (round) => (round.gateway + round.redis) / round.calls);
const percentOfCore = (name, whose) => median(name, (round) => round[whose] / round.seconds / 10_000);
const fixed = (number, digits) => number.toLocaleString('en', { minimumFractionDigits: digits, maximumFractionDigits: digits });

function table(head, rows) {
  const measured = rows.filter((row) => !row.join().includes('NaN'));
  if (measured.length === 0) return;
  const widths = head.map((_, i) => Math.max(...[head, ...measured].map((row) => row[i].length)));
  const line = (row) => `| ${row.map((cell, i) => cell.padEnd(widths[i])).join(' | ')} |`;
  console.log(['', ...[head, widths.map((width) => '-'.repeat(width)), ...measured].map(line)].join('\n'));
}

for (const [job, heading] of Object.entries(JOBS)) {
  table(
    [heading, 'Calls/s', 'p50 ms', 'p99 ms', 'Gateway µs', 'Redis µs', 'MiB'],
    Object.entries(CONTESTANTS).map(([process, title]) => {
      const name = `${process}-${job}`;
      return [
        title,
        fixed(rate(name), 0),
        fixed(millis(name, 'p50'), 1),
        fixed(millis(name, 'p99'), 1),
        fixed(cpu(name, 'gateway'), 1),
        fixed(cpu(name, 'redis'), 1),
        fixed(median(name, (round) => round.kib / 1024), 0),
      ];
    }),
  );
}
table(
  ['300 idle upstreams', 'Gateway, % of a core', 'Redis, % of a core'],
  Object.entries(CONTESTANTS).map(([process, title]) => [
    title,
    ...['gateway', 'redis'].map((whose) => fixed(percentOfCore(`${process}-idle`, whose), 1)),
  ]),
);
table(
  ['At 1,000 calls/s', 'p50 ms', 'p99 ms'],
  [['direct', 'The origin'], ['through', 'Through Sluice']].map(([name, title]) => [
    title,
    fixed(millis(name, 'p50'), 2),
    fixed(millis(name, 'p99'), 2),
  ]),
);
table(
  ['Ten times', 'Gateway µs', 'Redis µs'],
  Object.entries(GROWTHS).map(([name, title]) => [
    title,
    ...['gateway', 'redis'].map((whose) => `${fixed(cpu(`${name}-1`, whose), 1)} → ${fixed(cpu(`${name}-10`, whose), 1)}`),
  ]),
);
table(
  ['Redis', ''],
  [
    ['Calls/s that one core could count', fixed(Math.round(1000 / cpu('sluice-limited', 'redis')) * 1000, 0)],
    ...[['memory-busy', '64 callers'], ['memory-calm', 'one caller']].map(([name, title]) => [
      `Bytes for 1,000 spent slots, ${title}`,
      fixed(median(name, (round) => (round.bytes / round.calls) * 1000), 0),
    ]),
  ],
);

const atLeast = (title, figure, bound) => [title, `≥ ${bound}`, fixed(figure, 2), figure >= bound ? 'met' : 'missed'];
const atMost = (title, figure, bound) => [title, `≤ ${bound}`, fixed(figure, 2), figure <= bound ? 'met' : 'missed'];
const faster = (title, job, one, other, bound) => atLeast(title, rate(`${one}-${job}`) / rate(`${other}-${job}`), bound);
table(
  ['Target', 'Bound', 'Measured', ''],
  [
    faster('Limited calls/s, JVM ÷ nginx and Lua', 'limited', 'sluice', 'nginx-lua', 1.8),
    faster('Limited calls/s, native ÷ nginx and Lua', 'limited', 'native', 'nginx-lua', 1.2),
    faster('Limited calls/s, JVM ÷ Spring Cloud Gateway', 'limited', 'sluice', 'spring', 3),
    faster('Limited calls/s, native ÷ Spring Cloud Gateway', 'limited', 'native', 'spring', 2),
    faster('Calls/s over TLS, JVM ÷ nginx and Lua', 'tls', 'sluice', 'nginx-lua', 1.3),
    faster('Calls/s per merchant, JVM ÷ nginx and Lua', 'merchants', 'sluice', 'nginx-lua', 1.2),
    faster('Keyed payments/s, JVM ÷ nginx and Lua', 'payments', 'sluice', 'nginx-lua', 1),
    faster('Keyed payments/s, on PostgreSQL ÷ on Redis', 'payments', 'postgres', 'sluice', 0.5),
    faster('Hits/s, JVM ÷ nginx', 'hits', 'sluice', 'nginx', 1),
    ...Object.entries(JOBS).map(([job, title]) => faster(`${title}, JVM ÷ baseline`, job, 'sluice', 'baseline', 0.9)),
    atMost('Redis CPU for a limited call, JVM ÷ nginx and Lua', cpu('sluice-limited', 'redis') / cpu('nginx-lua-limited', 'redis'), 0.25),
    atMost('Redis µs for a call per merchant', cpu('sluice-merchants', 'redis'), 15),
    atMost('300 idle upstreams, % of a core in the JVM', percentOfCore('sluice-idle', 'gateway'), 5),
    atMost('300 idle upstreams, % of a core in Redis', percentOfCore('sluice-idle', 'redis'), 5),
    atMost('Added p99 at 1,000 calls/s, ms', millis('through', 'p99') - millis('direct', 'p99'), 2),
    ...Object.entries(GROWTHS).map(([name, title]) =>
      atMost(`CPU for a call, with ten times ${title}`, cost(`${name}-10`) / cost(`${name}-1`), 1.2),
    ),
  ],
);
