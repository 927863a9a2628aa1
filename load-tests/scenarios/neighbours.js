// One tenant floods a limit of 50/s with 300 calls a second, while another asks for 5. The quiet one must not notice much.
import { call, counted, expect, percent, plan, report, seconds, steady } from './common.js';

export { handleSummary, setup } from './common.js';

const DURATION = seconds(20);

export const options = plan(
  {
    flood: steady(300, DURATION, { exec: 'flood', preAllocatedVUs: 400 }),
    quiet: steady(5, DURATION, { exec: 'quiet', preAllocatedVUs: 20 }),
  },
  { busiest_second: ['<=50'], percent_of_limit_used: ['>=85'] },
);

export const flood = () => expect(call('GET', '/neighbours/flood', { headers: { Tenant: 'flood' } }), 'rate-limited');

// Any refusal is unexpected here, and so is a wait of more than 1.3 s.
export const quiet = () => expect(call('GET', '/neighbours/quiet', { headers: { Tenant: 'quiet', 'Sluice-Max-Wait': '1300ms' } }));

export function teardown() {
  const { busiest, calls } = counted('neighbours', { to: DURATION });
  report({ busiest_second: busiest, percent_of_limit_used: percent(calls, 50 * DURATION) });
}
