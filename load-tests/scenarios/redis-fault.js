// A catalog takes 7000 reads a second, 95% of them hits, and its database has room for 1150. Then Redis fails.
// READS scales the whole example down. The catalog must be larger than L1, or the fault would cost no hits.
import { call, counted, expect, fault, iteration, percent, plan, report, seconds, steady } from './common.js';

export { cue, handleSummary, setup } from './common.js';

const FAULTS = { 'redis-killed': 'kill Redis', 'redis-frozen': 'freeze Redis', 'redis-slowed': 'slow Redis down' };
const READS = Number(__ENV.READS);
const HEADROOM = Number(__ENV.CATALOG_CAPACITY) - Number(__ENV.CATALOG_LOAD);
const FILL = { seconds: 15, rate: Math.ceil(0.6 * HEADROOM) };
const PRODUCTS = FILL.seconds * FILL.rate;
const HEALTHY = 8;
const FAULT = FILL.seconds + HEALTHY;
const SETTLED = FAULT + 4;
const END = FAULT + seconds(20);

export const options = plan(
  {
    fill: steady(FILL.rate, FILL.seconds, { exec: 'fill', gracefulStop: '2s' }),
    reads: steady(READS, END - FILL.seconds, { startTime: `${FILL.seconds}s`, preAllocatedVUs: Math.ceil(READS / 2) }),
    fault: fault(FAULT, FAULTS[__ENV.SCENARIO]),
  },
  {
    origin_busiest_second: [`<=${Math.floor(1.1 * HEADROOM)}`],
    percent_of_reads_at_origin_before_fault: ['<=10'],
    percent_of_headroom_used_in_fault: ['>=70'],
  },
);

const read = (run, product) => expect(call('GET', `/catalog/products/${run}-${product}?size=2048`), 'no-headroom');

export const fill = (run) => read(run, iteration());

export default (run) => read(run, Math.random() < 0.95 ? Math.floor(Math.random() * PRODUCTS) : `new-${iteration()}`);

export function teardown() {
  const healthy = counted('catalog', { from: FAULT - HEALTHY / 2, to: FAULT }).calls;
  const failed = counted('catalog', { from: SETTLED, to: END }).calls;
  report({
    origin_busiest_second: counted('catalog').busiest,
    percent_of_reads_at_origin_before_fault: percent(healthy, (READS * HEALTHY) / 2),
    percent_of_headroom_used_in_fault: percent(failed, HEADROOM * (END - SETTLED)),
  });
}
