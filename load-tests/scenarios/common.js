// What the scenarios share: calling Sluice, asking the partner what it counted, and judging that.
import exec from 'k6/execution';
import http from 'k6/http';
import { Counter, Gauge } from 'k6/metrics';

const REPLICAS = __ENV.SLUICE_URL.split(',').map((url) => url.trim().replace(/\/$/, ''));
const PARTNER = __ENV.PARTNER_URL.replace(/\/$/, '');
const TOKEN = __ENV.SLUICE_TOKEN ? { 'Sluice-Token': __ENV.SLUICE_TOKEN } : {};

const unexpected = new Counter('unexpected_answers');
const gauges = {};
let complaints = 0;

export const seconds = (usual) => Number(__ENV.DURATION || usual);

export const iteration = () => exec.scenario.iterationInTest;

/** Offers calls at a rate, whether or not earlier ones have been answered. */
export const steady = (rate, duration, more) => ({
  executor: 'constant-arrival-rate',
  rate: Math.ceil(rate),
  duration: `${duration}s`,
  preAllocatedVUs: 200,
  ...more,
});

/** A scenario of its own that asks for the fault. The script must export `cue`. */
export const fault = (second, what) => ({
  executor: 'shared-iterations',
  exec: 'cue',
  startTime: `${second}s`,
  env: { WHAT: what },
});

export function cue() {
  console.log(`Now: ${__ENV.WHAT}`);
  http.post(`${PARTNER}/_/cue`);
}

/** k6's options. `bounds` gives each figure that `report` will be told its conditions, such as ['<=50']. */
export function plan(scenarios, bounds) {
  const thresholds = { unexpected_answers: ['count==0'] };
  for (const [name, conditions] of Object.entries(bounds)) {
    gauges[name] = new Gauge(name);
    thresholds[name] = conditions.map((condition) => `value${condition}`);
  }
  return { scenarios, thresholds, discardResponseBodies: true, systemTags: [], summaryTrendStats: ['med', 'p(99)'] };
}

export function report(figures) {
  for (const [name, gauge] of Object.entries(gauges)) {
    if (!Number.isFinite(figures[name])) exec.test.abort(`${name} was not measured`);
    gauge.add(figures[name]);
  }
}

/** A call for `http.batch`, to the replica whose turn it is. */
export function request(method, path, turn, { headers, ...more } = {}) {
  const params = { headers: { ...TOKEN, ...headers }, ...more };
  return { method, url: REPLICAS[turn % REPLICAS.length] + path, body: method === 'POST' ? '{}' : null, params };
}

export function call(method, path, options) {
  const { url, body, params } = request(method, path, iteration(), options);
  return http.request(method, url, body, params);
}

/** Counts an answer that is neither 200 nor the one refusal that the scenario allows. */
export function expect(answer, refusal) {
  const error = answer.headers['Sluice-Error'];
  if (answer.status === 200 || (error && error === refusal)) return;
  unexpected.add(1);
  if (complaints++ === 0) console.warn(`Unexpected answer: ${answer.status} ${error || answer.error}`);
}

export const partner = (what) => http.get(`${PARTNER}/_/${what}`, { responseType: 'text' }).json();

/** What the partner counted in a lane between two seconds of the run: `calls`, and the `busiest` window. */
export const counted = (lane, { window = 1, from = 0, to = 1e6 } = {}) =>
  partner(`calls?lane=${lane}&window=${window * 1000}&from=${from * 1000}&to=${to * 1000}`);

export const percent = (part, whole) => Math.floor((1000 * part) / whole) / 10;

/** Gives a name for this run, so that its keys are new to a Sluice that has served an earlier one. */
export function setup() {
  if (http.post(`${PARTNER}/_/reset`).status !== 200) exec.test.abort(`No practice partner answers at ${PARTNER}`);
  return Date.now().toString(36);
}

export function handleSummary({ metrics }) {
  const row = (verdict, name, value, note = '') =>
    `  ${verdict.padEnd(5)}${name.replace(/_/g, ' ').padEnd(42)}${String(value).padStart(8)}  ${note}\n`;
  const judged = Object.entries(metrics)
    .filter(([, { thresholds }]) => thresholds && Object.keys(thresholds).length > 0)
    .sort(([a], [b]) => a.localeCompare(b))
    .map(([name, { values, thresholds }]) => {
      const verdict = Object.values(thresholds).every(({ ok }) => ok) ? 'ok' : 'FAIL';
      return row(verdict, name, values.value ?? values.count, Object.keys(thresholds).join(', ').replace(/value|count/g, ''));
    });
  const { med, 'p(99)': p99 } = metrics.http_req_duration.values;
  const missed = metrics.dropped_iterations?.values.count;
  const offered = row('', 'calls offered', metrics.http_reqs.values.count, missed ? `(k6 fell ${missed} short)` : '');
  return { stdout: judged.join('') + offered + row('', 'median ms', med.toFixed(1), `p99 ${p99.toFixed(1)}`) };
}
