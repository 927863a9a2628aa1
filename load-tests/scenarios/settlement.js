// A batch of deferred payouts, far past the limit, beside live calls. A replica is killed while the batch drains.
import { sleep } from 'k6';
import http from 'k6/http';
import { call, counted, expect, fault, iteration, partner, plan, report, request, seconds, steady } from './common.js';

export { cue, handleSummary, setup } from './common.js';

const LIMIT = 100;
const DURATION = seconds(60);
const PAYOUTS = 80 * DURATION;
const MOST_TRIES = 60;

export const options = {
  ...plan(
    {
      batch: { executor: 'shared-iterations', vus: 20, iterations: PAYOUTS },
      live: steady(5, DURATION, { exec: 'live', preAllocatedVUs: 40 }),
      fault: fault(Math.floor(DURATION / 3), 'kill one replica'),
    },
    { payouts_made: [`==${PAYOUTS}`], payouts_made_twice: ['==0'], busiest_second: [`<=${LIMIT}`] },
  ),
  teardownTimeout: `${3 * DURATION + 30}s`,
};

const defer = (run, payout, turn) =>
  http.batch([
    request('POST', '/settlement/payouts?delay=100', turn, { headers: { 'Idempotency-Key': `${run}-${payout}`, Prefer: 'respond-async' } }),
  ])[0];

/** Repeats a payout, at one replica after another, until Sluice has it. */
function submit(run, payout) {
  let answer = defer(run, payout, payout);
  for (let tries = 1; tries < MOST_TRIES && answer.status !== 202 && answer.status !== 200; tries++) {
    if (answer.status !== 0) sleep(1);
    answer = defer(run, payout, payout + tries);
  }
  if (answer.status !== 202) expect(answer);
}

export default function (run) {
  submit(run, iteration());
}

/** Status 0 is a call to the killed replica, which a load balancer would have sent elsewhere. */
export function live() {
  const answer = call('GET', '/settlement/balance');
  if (answer.status !== 0) expect(answer);
}

/** A payout that was marked as sending, but never left the killed replica, ends as not-executed and is submitted again. */
export function teardown(run) {
  const until = Date.now() + 3000 * DURATION;
  for (let before = -1, paid = 0; paid < PAYOUTS && Date.now() < until; ) {
    if (paid === before) for (let payout = 0; payout < PAYOUTS; payout++) defer(run, payout, payout % 2 ? 1 : 2);
    before = paid;
    sleep(5);
    ({ paid } = partner('payments'));
  }
  const { paid, doubled } = partner('payments');
  report({ payouts_made: paid, payouts_made_twice: doubled, busiest_second: counted('settlement').busiest });
}
