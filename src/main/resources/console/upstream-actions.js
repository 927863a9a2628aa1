// Pause, resume and purge. Each names what it will change, and then says what the server did.
import { api } from './api.js';
import { confirmFirst } from './dialog.js';
import { h } from './dom.js';
import { duration, moment } from './format.js';
import { choice, field, literal, option } from './widgets.js';

const UNITS = { s: ['seconds', 1000], min: ['minutes', 60_000], h: ['hours', 3_600_000], d: ['days', 86_400_000] };
const LONGEST_PAUSE = 30 * UNITS.d[1];

/** The upstream, and those that share its limits and so its pauses. */
function sharingPauses(name, { upstreams }) {
  const names = Object.keys(upstreams).filter((other) => upstreams[other]['limits-of'] === upstreams[name]['limits-of']);
  return new Intl.ListFormat('en').format(new Set([name, ...names]));
}

/** The result of a change, with the replicas that it has not reached. */
function reach({ shared }, { replicas }, title, text) {
  if (!shared) {
    return { tone: 'warning', title: `${title} on one replica only`, body: [text, 'Redis did not take the change. The other replicas go on as before until it does.'] };
  }
  const absent = replicas.filter(({ state }) => state === 'absent').map(({ id }) => id);
  if (absent.length === 0) return { title, body: [text] };
  return { tone: 'warning', title: `${title}, but not everywhere`, body: [text, `Out of reach, and going on as before if still running: ${absent.join(', ')}.`] };
}

const unchanged = (text) => ({ tone: 'warning', title: 'Nothing changed', body: [text] });

const until = (millis) => `for ${duration(millis)}, until ${moment(Date.now() + millis)}`;

export function pause(name, overview) {
  const names = sharingPauses(name, overview);
  const length = ({ amount, unit }) => Math.round(Number(amount) * UNITS[unit][1]);
  const fits = (fields) => length(fields) >= 1000 && length(fields) <= LONGEST_PAUSE;
  confirmFirst({
    title: `Pause ${names}?`,
    body: [
      `Nothing is sent to ${names} until the pause ends. Calls that cannot wait that long get upstream-paused.`,
      h('div', { class: 'fields' },
        field('For how long', { name: 'amount', type: 'number', value: 5, min: 0, step: 'any', required: true }),
        h('label', null, 'Unit', h('select', { name: 'unit' }, ['min', 'h', 'd', 's'].map((unit) => option(unit, UNITS[unit][0]))))),
    ],
    check: (fields) => !fits(fields) && 'A pause lasts from 1 second to 30 days.',
    preview: (fields) => fits(fields) && `Pauses ${names} ${until(length(fields))}.`,
    verb: 'Pause',
    async act(fields) {
      const answer = await api('POST', ['upstreams', name, 'pause'], { body: { for: `${length(fields)}ms` } });
      const text = `Calls to ${names} are paused ${until(answer['remaining-ms'] ?? answer['paused-ms'])}.`;
      return answer.changed === false ? unchanged(`A longer pause is in force. ${text} To shorten it, resume first.`) : reach(answer, overview, 'Paused', text);
    },
  });
}

export function resume(name, overview) {
  const names = sharingPauses(name, overview);
  confirmFirst({
    title: `Resume ${names}?`,
    body: [`This ends every pause of ${names}, also those of single routes and values. If the partner asked for one, calling early may lengthen a ban.`],
    verb: 'Resume',
    async act() {
      const answer = await api('POST', ['upstreams', name, 'resume']);
      return answer.changed === false && answer.shared ? unchanged(`No pause of ${names} was in force.`) : reach(answer, overview, 'Resumed', `Calls to ${names} are sent again.`);
    },
  });
}

export function purge(name, overview) {
  const subject = ({ kind, what }) => ({
    path: [`whatever ${name} has cached for the path `, literal(what.trim()), ', with any query'],
    tag: [`whatever ${name} has cached with the tag `, literal(what.trim())],
    all: [`everything that ${name} has cached`],
  })[kind];
  const mismatch = ({ kind, what }) => (kind === 'all') !== (what.trim() === '');
  confirmFirst({
    title: `Purge from the cache of ${name}?`,
    body: [
      h('fieldset', null, h('legend', null, 'What to purge'),
        choice('kind', 'path', 'One path', true), choice('kind', 'tag', 'Every entry with a tag'), choice('kind', 'all', 'Everything')),
      field('The path or the tag', { name: 'what', placeholder: '/products/1' }),
    ],
    check: (fields) => mismatch(fields) && (fields.kind === 'all' ? 'To purge everything, leave the path empty.' : `Type the ${fields.kind}.`),
    preview: (fields) => !mismatch(fields) && ['Purges ', subject(fields), '.'],
    verb: 'Purge',
    async act(fields) {
      const answer = await api('POST', ['upstreams', name, 'purge'], { body: { [fields.kind]: fields.kind === 'all' || fields.what.trim() } });
      if (answer.cacheable === false) return unchanged(answer.note);
      return reach(answer, overview, 'Purged', ['Sluice dropped ', subject(fields), '. It does not count entries, so there may have been none.']);
    },
  });
}
