upstreams:
  limited:
    url: ${ORIGIN}
    limits:
      - ${LIMIT_PER_SECOND}/s
  tls:
    url: ${TLS_ORIGIN}
    tls:
      ca: ${ORIGIN_CA}
    limits:
      - ${LIMIT_PER_SECOND}/s
  merchants:
    url: ${ORIGIN}
    limits:
      - ${LIMIT_PER_SECOND}/s
      - { rate: 1000/s, per: "header:Merchant-Id" }
  payments:
    url: ${ORIGIN}
    limits:
      - ${LIMIT_PER_SECOND}/s
    routes:
      - match: POST /**
        idempotency: { required: true, keep: 24h }
  hits:
    url: ${ORIGIN}
    routes:
      - match: GET /{id}
        cache:
          ttl: 1h
