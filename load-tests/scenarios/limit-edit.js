// A limit goes from 60/s to 20/s while 120 calls a second are offered. No call fails, and no history is forgotten.
import { call, counted, expect, fault, percent, plan, report, seconds, steady } from './common.js';

export { cue, handleSummary, setup } from './common.js';

const DURATION = seconds(30);
const EDIT = Math.floor(DURATION / 3);
// A file is applied within 2 s. A ConfigMap takes longer to reach the pods.
const APPLIED = EDIT + Number(__ENV.APPLIED_WITHIN || 3);

export const options = plan(
  { calls: steady(120, DURATION), fault: fault(EDIT, 'lower the limit of limit-edit to 20/s') },
  {
    busiest_second: ['>20', '<=60'],
    busiest_second_after_edit: ['<=20'],
    percent_of_new_limit_used: ['>=90'],
  },
);

export default () => expect(call('POST', '/limit-edit/charges'), 'rate-limited');

export function teardown() {
  const after = counted('limit-edit', { from: APPLIED, to: DURATION });
  report({
    busiest_second: counted('limit-edit').busiest,
    busiest_second_after_edit: after.busiest,
    percent_of_new_limit_used: percent(after.calls, 20 * (DURATION - APPLIED)),
  });
}
