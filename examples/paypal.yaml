# yaml-language-server: $schema=../docs/sluice.schema.json
#
# PayPal's Orders API. Sluice gets the OAuth token and sets it on each call, so callers send no credential of PayPal's.
version: 1

upstreams:
  paypal:
    url: https://api-m.paypal.com
    oauth:
      url: https://api-m.paypal.com/v1/oauth2/token
      client-id: ${PAYPAL_CLIENT_ID}
      client-secret: ${PAYPAL_CLIENT_SECRET}
    # This figure is a placeholder: put the one that PayPal has given you here.
    limits: [30/s]
    # No caller can reach the token endpoint, or anything else that is not listed.
    unmatched: refuse
    routes:
      - match: POST /v2/checkout/orders
        idempotency: &keyed
          key: header:PayPal-Request-Id
          required: true
          partner-dedupes: 5h # PayPal keeps an order's key for 6 hours
      - match: POST /v2/checkout/orders/{order}/capture
        priority: high
        idempotency:
          <<: *keyed
          reconcile:
            ask: GET /v2/checkout/orders/{order}
            executed: {status: 200, json: {/status: COMPLETED}}
            replay: true
      - match: POST /v2/payments/captures/{capture}/refund
        idempotency: *keyed
      - match: GET /v2/**
