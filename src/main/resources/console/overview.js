import { addressed } from './address.js';
import { byId } from './dom.js';
import { showFindings } from './findings.js';
import { showRedis, showReplicas } from './fleet.js';
import { Timeline } from './timeline.js';
import { showUpstream } from './upstream.js';
import { showTiles, worstFirst } from './upstream-tiles.js';

export const timeline = new Timeline();

/** It stays chosen when another becomes the worst, so that its buttons never change their subject unasked. */
let chosen;

function update(overview) {
  const names = worstFirst(overview.upstreams);
  chosen = [addressed('upstream'), chosen, names[0]].find((name) => names.includes(name));
  showFindings(overview.diagnosis);
  showTiles(overview.upstreams, chosen);
  showUpstream(overview, chosen, timeline);
  showReplicas(overview);
  showRedis(overview, timeline);
}

export const overviewView = {
  update,
  open(overview) {
    update(overview);
    const section = addressed('section');
    if (['upstream', 'replicas', 'redis'].includes(section)) byId(section).focus();
  },
};
