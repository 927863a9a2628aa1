# yaml-language-server: $schema=../docs/sluice.schema.json
#
# PortOne's V2 API. docs/sdks.md shows how to connect its server SDK, and docs/oauth.md the token of the V1 API.
version: 1

callers:
  billing:
    # The SDK is given this as its secret, and never holds PortOne's.
    token: ${BILLING_TOKEN}

upstreams:
  portone:
    url: https://api.portone.io
    # The SDK drops a base URL's path. Make this name resolve to Sluice.
    hosts: [portone.sluice]
    headers:
      Authorization: PortOne ${PORTONE_API_SECRET}
    refusal:
      json: {type: "{error}", message: "{message}"}
    # This figure is a placeholder: put the one from your own contract here.
    limits: [50/s]
    routes:
      # The SDK sends no idempotency key, but the payment id is one. Give a new attempt after a decline a new id.
      - match: POST /payments/{payment}/billing-key
        priority: high
        idempotency:
          key: path:payment
          keep: 30d
          reconcile:
            ask: GET /payments/{key}
            executed: {status: 200, json: {/status: [PAID, CANCELLED, PARTIAL_CANCELLED]}}
            not-executed:
              - {status: 404, json: {/type: PAYMENT_NOT_FOUND}}
              - {status: 200, json: {/status: FAILED}}
            not-executed-after: 10min
      # Nothing in a cancellation tells a repeat from a second partial refund, so Sluice only keeps them from
      # overlapping. Send currentCancellableAmount, and PortOne itself refuses a repeat.
      - match: POST /payments/{payment}/cancel
        one-at-a-time: cancel-{payment}
