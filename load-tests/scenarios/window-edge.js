// A whole limit of 50/s just before the clock's second ends, and another just after. A fixed window passes all 100.
import { sleep } from 'k6';
import http from 'k6/http';
import { counted, expect, plan, report, request, seconds } from './common.js';

export { handleSummary, setup } from './common.js';

const ROUND = 4000;
const ROUNDS = Math.ceil((seconds(20) * 1000) / ROUND);

const burstAt = (millis) => ({ executor: 'per-vu-iterations', iterations: ROUNDS, env: { AT: `${millis}` } });

export const options = {
  ...plan({ before: burstAt(850), after: burstAt(1050) }, { busiest_second: ['<=50'], calls_served: [`==${100 * ROUNDS}`] }),
  batch: 50,
  batchPerHost: 50,
};

export default function () {
  sleep(((Number(__ENV.AT) - (Date.now() % ROUND) + ROUND) % ROUND) / 1000);
  const burst = Array.from({ length: 50 }, (_, turn) => request('POST', '/window-edge/charges', turn));
  http.batch(burst).forEach((answer) => expect(answer));
}

export function teardown() {
  const { busiest, calls } = counted('window-edge');
  report({ busiest_second: busiest, calls_served: calls });
}
