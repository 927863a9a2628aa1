import * as actions from './actions.js';
import { api, Problem } from './api.js';
import { toast } from './dialog.js';
import { byId, h, patch, pill } from './dom.js';
import { showRedis, showReplicas } from './fleet.js';
import { clock, plural } from './format.js';
import { showEvents, showUnknown, showUsage } from './records.js';
import { Timeline } from './timeline.js';
import { linkTo, showUpstreams } from './upstreams.js';

const SEVERITIES = { critical: 'Act now', warning: 'Watch', note: 'Note', ok: 'All well' };
const PERIOD = 1000;

const timeline = new Timeline();
const records = [{ show: showUnknown, every: 3000 }, { show: showEvents, every: 3000 }, { show: showUsage, every: 10_000 }];
let overview;
let polling = false;
let timer;

// A hidden tab asks nothing, so that it costs Redis nothing and lets its sign-in expire.
async function poll() {
  if (polling || document.hidden) return;
  polling = true;
  clearTimeout(timer);
  const signedIn = await api('GET', ['overview'], { query: { seconds: timeline.wanted() } }).then(show, explain).finally(() => {
    polling = false;
    timer = setTimeout(poll, PERIOD);
  });
  if (signedIn === false) clearTimeout(timer);
}

function show(latest) {
  overview = latest;
  timeline.add(overview.series);
  byId('gate').hidden = byId('stale').hidden = true;
  byId('console').hidden = false;
  byId('sign-out').hidden = !overview['needs-sign-in'];
  patch(byId('live'), overview.partial ? pill('warning', 'Live, in part') : pill('ok', 'Live'));
  patch(byId('scope'), scope());
  showDiagnosis();
  showUpstreams(overview, timeline);
  showReplicas(overview);
  showRedis(overview, timeline);
  records.forEach(refresh);
}

// A part that fails keeps what it shows, and is tried again in its turn.
async function refresh(record) {
  if (record.busy || Date.now() < record.due) return;
  record.busy = true;
  record.due = Date.now() + record.every;
  await record.show(overview).catch(console.warn);
  record.busy = false;
}

function scope() {
  if (overview.mode === 'single-node') return `Single node · ${overview.replica}`;
  const reporting = overview.replicas.filter((replica) => replica.reporting).length;
  if (!overview.partial) return `${plural(reporting, 'replica')} · seen from ${overview.replica}`;
  return reporting === 1 ? `Only this replica, ${overview.replica}` : `${reporting} of ${overview.replicas.length} replicas · seen from ${overview.replica}`;
}

function showDiagnosis() {
  const [worst] = overview.diagnosis;
  document.title = worst.severity === 'critical' ? '(!) Sluice' : 'Sluice';
  patch(byId('diagnosis'), overview.diagnosis.map(({ severity, text, upstream, section }) =>
    h('li', { class: `finding ${severity}` },
      h('strong', null, SEVERITIES[severity]),
      h('span', null, text),
      section && h('a', { href: section === 'upstream' ? linkTo(upstream) : `#${section}` }, 'Show'))));
}

/** Says why there is no overview, and returns false if asking again cannot help. */
function explain(failure) {
  if (failure instanceof Problem && [401, 403, 503].includes(failure.status)) {
    byId('console').hidden = byId('sign-out').hidden = true;
    byId('gate').hidden = false;
    patch(byId('scope'));
    patch(byId('live'));
    patch(byId('gate-reason'), failure.status === 401 ? 'This browser is not signed in, or has been idle for 30 minutes.' : failure.message);
    patch(byId('gate-command'), `curl -X POST ${location.origin}/admin/login-links \\\n  -H "Authorization: Bearer $SLUICE_ADMIN_TOKEN"`);
    return failure.status === 503;
  }
  patch(byId('live'), pill('critical', 'No answer'));
  if (overview) {
    byId('stale').hidden = false;
    patch(byId('stale'), `This replica does not answer. What follows is from ${clock(new Date(overview.time))}.`);
  }
  return true;
}

document.addEventListener('click', async ({ target }) => {
  const pressed = target.closest('[data-action]');
  if (!pressed) return;
  try {
    await actions[pressed.dataset.action](JSON.parse(pressed.dataset.subject ?? '{}'));
  } catch (failure) {
    toast(failure.message);
  }
  records.forEach((record) => { record.due = 0; });
  poll();
});

// Links within the page move the view or the focus without dropping the chosen upstream from the address.
byId('diagnosis').addEventListener('click', (event) => {
  const hash = event.target.closest('a')?.hash;
  if (!hash) return;
  const section = byId(hash.slice(1));
  if (section) event.preventDefault();
  (section ?? byId('upstream')).focus();
});

addEventListener('hashchange', () => overview && showUpstreams(overview, timeline));
document.addEventListener('visibilitychange', poll);
poll();
