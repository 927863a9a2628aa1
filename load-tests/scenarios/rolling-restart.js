// Every replica is restarted in turn under payments, each of which is submitted twice at once.
import { sleep } from 'k6';
import http from 'k6/http';
import { expect, fault, iteration, partner, plan, report, request, seconds } from './common.js';

export { cue, handleSummary, setup } from './common.js';

const PAYERS = 20;
const EACH = seconds(60);

export const options = plan(
  {
    // A known number, so that the partner's count can be held to it.
    payments: { executor: 'per-vu-iterations', vus: PAYERS, iterations: EACH, maxDuration: `${3 * EACH}s` },
    fault: fault(3, 'restart each replica in turn'),
  },
  { payments_made: [`==${PAYERS * EACH}`], payments_doubled: ['==0'] },
);

export default function (run) {
  const keyed = { headers: { 'Idempotency-Key': `${run}-${iteration()}` } };
  const twice = [0, 1].map((turn) => request('POST', '/payments/charges?delay=500', iteration() + turn, keyed));
  http.batch(twice).forEach((answer) => expect(answer));
  sleep(Math.random());
}

export function teardown() {
  const { paid, doubled } = partner('payments');
  report({ payments_made: paid, payments_doubled: doubled });
}
