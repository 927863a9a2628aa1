server:
  address: 127.0.0.1
spring:
  main.banner-mode: 'off'
  data.redis:
    host: 127.0.0.1
    port: ${REDIS_PORT}
  cloud.gateway.server.webflux:
    # The other peers add no headers either.
    redis-rate-limiter.include-headers: false
    routes:
      - id: limited
        uri: http://127.0.0.1:${ORIGIN_PORT}
        predicates: [Path=/limited/**]
        filters:
          - name: RequestRateLimiter
            args:
              redis-rate-limiter.replenishRate: ${LIMIT_PER_SECOND}
              redis-rate-limiter.burstCapacity: ${LIMIT_PER_SECOND}
