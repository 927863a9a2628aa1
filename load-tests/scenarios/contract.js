// 50/s and 1000/min, offered three times what the second allows.
import { call, counted, expect, percent, plan, report, seconds, steady } from './common.js';

export { handleSummary, setup } from './common.js';

const DURATION = seconds(180);
const ALLOWANCE = Math.floor(DURATION / 60) * 1000 + Math.min(1000, (DURATION % 60) * 50);

export const options = plan(
  { calls: steady(150, DURATION, { preAllocatedVUs: 300 }) },
  { busiest_second: ['<=50'], busiest_minute: ['<=1000'], percent_of_allowance_used: ['>=98'] },
);

export default () => expect(call('POST', '/contract/charges'), 'rate-limited');

export function teardown() {
  // The second after the last offer belongs to the calls that were still waiting, unless it starts a new minute.
  const to = DURATION % 60 === 0 ? DURATION : DURATION + 1;
  report({
    busiest_second: counted('contract').busiest,
    busiest_minute: counted('contract', { window: 60 }).busiest,
    percent_of_allowance_used: percent(counted('contract', { to }).calls, ALLOWANCE),
  });
}
