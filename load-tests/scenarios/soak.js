// Ten minutes of all that could leave something behind: new merchants, entries and keys, and callers that hang up.
import { sleep } from 'k6';
import { call, counted, expect, iteration, partner, plan, report, seconds, steady } from './common.js';

export { handleSummary, setup } from './common.js';

const DURATION = seconds(600);
const IDLE = 10;

const of = (exec, rate) => steady(rate, DURATION, { exec, preAllocatedVUs: 60 });

export const options = plan(
  { limited: of('limited', 100), cached: of('cached', 200), paid: of('paid', 20), abandoned: of('abandoned', 10) },
  {
    busiest_second: ['>0', '<=400'],
    payments_made: [`>=${0.9 * 20 * DURATION}`],
    payments_doubled: ['==0'],
    connections_left_at_partner: ['==0'],
  },
);

const merchant = () => ({ headers: { 'Merchant-Id': `m-${iteration()}` } });

export const limited = () => expect(call('POST', '/soak/charges', merchant()));

export function cached(run) {
  const product = iteration() % 2 === 0 ? iteration() % 100 : `new-${iteration()}`;
  expect(call('GET', `/soak/products/${run}-${product}?size=4096`, { headers: { 'Merchant-Id': `m-${product}` } }));
}

export const paid = (run) => expect(call('POST', '/payments/charges', { headers: { 'Idempotency-Key': `${run}-${iteration()}` } }));

export const abandoned = () => call('GET', '/soak/slow?delay=2000', { ...merchant(), timeout: 100 });

export function teardown() {
  sleep(IDLE);
  const { paid, doubled } = partner('payments');
  report({
    busiest_second: counted('soak').busiest,
    payments_made: paid,
    payments_doubled: doubled,
    connections_left_at_partner: partner('connections'),
  });
}
