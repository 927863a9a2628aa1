# yaml-language-server: $schema=../docs/sluice.schema.json
#
# Stripe in live mode, after https://docs.stripe.com/rate-limits: 100 calls a second for the account (25 in a
# sandbox), and 25 a second for an endpoint unless Stripe names another figure. Stripe's 429 pauses the upstream
# by the built-in rule.
#
# Point the SDK's API base at http://sluice:8080/stripe.
version: 1

upstreams:
  stripe:
    url: https://api.stripe.com
    headers:
      Authorization: Bearer ${STRIPE_SECRET_KEY}
    limits: [100/s]
    reserve: 20%
    routes:
      - match: POST /v1/payment_intents
        priority: high
        limits: [25/s]
        idempotency: &keyed
          required: true
          # Stripe remembers a key for a day. Within that time a call with an unknown outcome can be sent again.
          partner-dedupes: 23h
      - match: POST /v1/payment_intents/{intent}/confirm
        priority: high
        limits: [25/s]
        idempotency: *keyed
      # Each PaymentIntent takes 1000 updates an hour.
      - match: POST /v1/payment_intents/{intent}
        limits:
          - 25/s
          - rate: 1000/h
            per: path:intent
        idempotency: *keyed
      - match: POST /v1/refunds
        limits: [25/s]
        idempotency: *keyed
      - match: GET /v1/*/search
        priority: low
        limits: [20/s]
      - match: GET /v1/prices/{price}
        limits: [25/s]
        cache:
          ttl: 5min
          stale-if-error: 1h
          vary: [Stripe-Account, Stripe-Version]
