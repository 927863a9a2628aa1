// Polls the overview and hands it to the view in the address. A view has `open(overview)`, for when it comes into
// sight, and `update(overview)`, for each overview after that.
import { addressed } from './address.js';
import { callView } from './calls.js';
import { showFailure, showLive, showOverdue, showSignIn } from './connection.js';
import { deferredView } from './deferred-calls.js';
import { byId, patch } from './dom.js';
import { eventsView } from './events.js';
import { compact, sum } from './format.js';
import { showOperator } from './operator.js';
import { overviewView, timeline } from './overview.js';
import { Poller } from './poller.js';
import { unknownView } from './unknown-outcomes.js';
import { usageView } from './usage.js';
import { pill } from './widgets.js';

const views = new Map(Object.entries(
  { overview: overviewView, unknown: unknownView, deferred: deferredView, usage: usageView, events: eventsView, call: callView }));
let overview;

const currentView = () => (views.has(addressed('view')) ? addressed('view') : 'overview');

function open() {
  for (const name of views.keys()) {
    byId(name).hidden = name !== currentView();
    byId(`tab-${name}`).setAttribute('aria-current', name === currentView() ? 'page' : 'false');
  }
  views.get(currentView()).open(overview);
}

function showCounts() {
  const upstreams = Object.values(overview.upstreams);
  const badge = (name, tone, number) => patch(byId(`tab-${name}`).lastElementChild, number > 0 && pill(tone, compact(number)));
  const waiting = sum(upstreams.map((upstream) => upstream['unknown-outcomes']));
  badge('overview', overview.diagnosis[0].severity, overview.diagnosis.filter(({ severity }) => ['critical', 'warning'].includes(severity)).length);
  badge('unknown', waiting > 0 ? 'critical' : 'note', waiting + sum(upstreams.map(({ reconciling }) => reconciling ?? 0)));
  badge('deferred', 'note', sum(upstreams.map(({ deferred }) => deferred?.waiting ?? 0)));
}

const poller = new Poller({
  query: () => ({ seconds: timeline.wanted() }),
  received(latest) {
    const first = !overview;
    overview = latest;
    timeline.add(overview.series, overview.replicas.filter(({ reporting }) => reporting).map(({ id }) => id).join());
    showOperator(overview);
    showLive(overview);
    showCounts();
    if (first) open();
    else views.get(currentView()).update(overview);
  },
  overdue: showOverdue,
  failed(failure) {
    timeline.invalidate();
    showFailure(failure);
  },
  signedOut: showSignIn,
});

addEventListener('hashchange', () => overview && open());
byId('dialog').addEventListener('close', () => poller.poll());
poller.poll();
