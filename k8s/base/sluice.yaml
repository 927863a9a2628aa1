# yaml-language-server: $schema=../../docs/sluice.schema.json
version: 1

upstreams:
  pg:
    url: https://api.pg.example
    headers:
      # Each key of the Secret sluice-partners is a file in ../secrets.
      Authorization: Basic ${file:../secrets/pg}
    limits: [50/s, 1000/min]
    routes:
      - match: POST /v1/payments/**
        priority: high
        idempotency:
          required: true
