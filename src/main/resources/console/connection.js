// Says whether what the page shows is live, old or unavailable, and which replicas it covers.
import { Problem, reason } from './api.js';
import { byId, patch } from './dom.js';
import { moment, plural } from './format.js';
import { pill } from './widgets.js';

let receivedAt;

export function showLive(overview) {
  receivedAt = Date.now();
  byId('gate').hidden = byId('stale').hidden = true;
  byId('console').hidden = false;
  byId('console').classList.remove('old');
  patch(byId('live'), overview.partial ? pill('warning', 'Live, in part') : pill('ok', 'Live'));
  patch(byId('scope'), scope(overview));
  document.title = overview.diagnosis[0].severity === 'critical' ? '(!) Sluice' : 'Sluice';
}

export const showOverdue = () => showNotLive('Not live', 'Sluice has not answered yet.');

export function showFailure(failure) {
  const label = failure instanceof Problem ? (failure.status < 500 ? 'Refused' : 'Unavailable') : 'No answer';
  showNotLive(label, reason(failure));
}

export function showSignIn() {
  if (receivedAt) {
    // Drops the data of a sign-in that has ended.
    location.reload();
    return;
  }
  byId('stale').hidden = true;
  byId('gate').hidden = false;
  patch(byId('live'));
  patch(byId('gate-command'), `curl -X POST ${location.origin}/admin/login-links \\\n  -H "Authorization: Bearer $SLUICE_ADMIN_TOKEN"`);
}

function showNotLive(label, why) {
  byId('gate').hidden = true;
  byId('stale').hidden = false;
  byId('console').classList.add('old');
  patch(byId('live'), pill('critical', label));
  patch(byId('stale'), `${label}. ${why} `, receivedAt ? `The figures are old: they are from ${moment(receivedAt)}.` : 'The page keeps trying.');
  document.title = `(${label}) Sluice`;
}

function scope({ mode, replica, replicas, partial }) {
  if (mode === 'single-node') return `Single node · ${replica}`;
  const reporting = replicas.filter((one) => one.reporting).length;
  if (!partial) return `${plural(reporting, 'replica')} · seen from ${replica}`;
  return reporting === 1 ? `Only this replica, ${replica}` : `${reporting} of ${replicas.length} replicas · seen from ${replica}`;
}
