// A way to Redis that SIGUSR2 turns slow: node slow-link.mjs PORT REDIS_PORT DELAY_MS
import { connect, createServer } from 'node:net';

const [port, redisPort, slow] = process.argv.slice(2).map(Number);
let delay = 0;
process.on('SIGUSR2', () => (delay = slow));

createServer({ noDelay: true }, (replica) => {
  const redis = connect({ port: redisPort, host: '127.0.0.1', noDelay: true });
  replica.pipe(redis);
  redis.on('data', (reply) => (delay ? setTimeout(() => replica.write(reply), delay) : replica.write(reply)));
  replica.on('error', () => {}).on('close', () => redis.destroy());
  redis.on('error', () => {}).on('close', () => replica.destroy());
}).listen(port, '127.0.0.1');
