// The server's diagnosis, as it comes: the page judges nothing itself.
import { linkTo } from './address.js';
import { byId, h, patch } from './dom.js';
import { muted } from './widgets.js';

const SEVERITIES = { critical: 'Act now', warning: 'Watch', note: 'Note', ok: 'All well' };
const SHOWN_AT_FIRST = 5;
const OWN_VIEWS = ['unknown', 'deferred'];

export function showFindings(diagnosis) {
  const rest = diagnosis.slice(SHOWN_AT_FIRST);
  patch(byId('findings'), diagnosis.slice(0, SHOWN_AT_FIRST).map(finding));
  byId('more-findings').hidden = rest.length === 0;
  patch(byId('more-findings').firstElementChild, `${rest.length} more`);
  patch(byId('more-findings').lastElementChild, rest.map(finding));
}

function finding({ severity, text, advice, upstream, section }) {
  const place = OWN_VIEWS.includes(section) ? { view: section } : { section };
  return h('li', { class: `finding ${severity}` },
    h('strong', null, SEVERITIES[severity]),
    h('span', null, text, advice && [' ', muted(advice)]),
    section && h('a', { href: linkTo({ ...place, upstream }), 'data-key': `${section} ${upstream}`, 'aria-label': `Show ${upstream ?? section}` }, 'Show'));
}
