// Not a test: prints how many calls a second k6 can make on this machine, straight to the partner.
import http from 'k6/http';

export const options = { vus: 20, duration: '3s', discardResponseBodies: true, systemTags: [] };

export default () => http.get(`${__ENV.PARTNER_URL}/pace?size=2048`);

export const handleSummary = ({ metrics }) => ({ stdout: `${Math.floor(metrics.http_reqs.values.rate)}\n` });
