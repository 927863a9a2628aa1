// One entry, read 500 times a second, expires every 3 s and takes 300 ms to load. Unguarded, that is 150 loads a time.
import { call, counted, expect, plan, report, seconds, steady } from './common.js';

export { handleSummary, setup } from './common.js';

const DURATION = seconds(30);
const LIVES = Math.floor(DURATION / 3);

export const options = plan(
  { reads: steady(500, DURATION, { preAllocatedVUs: 400 }) },
  // An early refresh shortens a life. A missed Redis deadline lets each of three replicas load for itself.
  { origin_loads: [`>=${LIVES - 1}`, `<=${2 * LIVES + 3}`], most_loads_at_once: ['<=3'] },
);

export default (run) => expect(call('GET', `/hot-key/${run}?delay=300`));

export function teardown() {
  const { calls, busiest } = counted('hot-key', { window: 0.3 });
  report({ origin_loads: calls, most_loads_at_once: busiest });
}
