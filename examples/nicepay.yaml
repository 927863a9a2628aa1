# yaml-language-server: $schema=../docs/sluice.schema.json
#
# NicePay's billing API. When the answer to a payment is lost, NicePay asks merchants to undo it with a net cancel,
# which it accepts for an hour. Sluice sends that, and a repeat of the payment then gets 409 cancelled.
version: 1

upstreams:
  nicepay:
    url: https://api.nicepay.co.kr
    headers:
      # Base64 of the client key, a colon and the secret key.
      Authorization: Basic ${NICEPAY_CREDENTIAL}
    # This figure is a placeholder: put the one from your own contract here.
    limits: [20/s]
    timeout: 30s
    routes:
      - match: POST /v1/subscribe/{billing-key}/payments
        priority: high
        idempotency:
          key: json:/orderId
          required: true
          keep: 30d
          # ediDate and signData may be new in each repeat.
          compare: [json:/amount, json:/goodsName]
          reconcile:
            cancel:
              request: POST /v1/payments/netcancel
              json: {orderId: "{key}"}
            # Any other result code is a failure, even under status 200.
            cancelled: {status: 200, json: {/resultCode: "0000"}}
            for: 1h
