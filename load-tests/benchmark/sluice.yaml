upstreams:
  limited:
    url: ${ORIGIN}
    limits:
      - ${LIMIT_PER_SECOND}/s
  cached:
    url: ${ORIGIN}
    routes:
      - match: GET /{id}
        cache:
          ttl: 1h
