// A sale in which one answer in twenty is lost and a replica is killed. The shop only ever repeats with the same key.
import { sleep } from 'k6';
import http from 'k6/http';
import { expect, fault, iteration, partner, plan, report, request, seconds } from './common.js';

export { cue, handleSummary, setup } from './common.js';

const BUYERS = 100;
const ORDERS = 30 * seconds(120);
const MOST_TRIES = 60;

export const options = plan(
  {
    // A known number, so that the partner's count can be held to it.
    orders: { executor: 'shared-iterations', vus: BUYERS, iterations: ORDERS, maxDuration: `${3 * seconds(120) + 60}s` },
    fault: fault(Math.floor(seconds(120) / 3), 'kill one replica'),
  },
  { orders_charged: [`==${ORDERS}`], orders_charged_twice: ['==0'] },
);

export default function (run) {
  const order = iteration();
  const lose = { 0: '&lose=answer', 20: '&lose=call' }[order % 40] ?? '';
  const keyed = { headers: { 'Idempotency-Key': `${run}-${order}` } };
  let answer;
  for (let tries = 0; tries < MOST_TRIES && answer?.status !== 200; tries++) {
    if (answer) sleep(1);
    [answer] = http.batch([request('POST', `/sale/charges?delay=300${lose}`, order + tries, keyed)]);
  }
  expect(answer);
  sleep(5 * Math.random());
}

export function teardown() {
  const { paid, doubled } = partner('payments');
  report({ orders_charged: paid, orders_charged_twice: doubled });
}
