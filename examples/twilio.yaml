# yaml-language-server: $schema=../docs/sluice.schema.json
#
# Twilio, whose SDK is redirected by a proxy setting alone. docs/sdks.md shows how.
version: 1

# A certificate for api.twilio.com from your own CA, which the calling services trust.
tls:
  cert: secrets/proxy.crt
  key: secrets/proxy.key

callers:
  notifier:
    # The SDK is given this as its auth token, and never holds Twilio's.
    token: ${NOTIFIER_TOKEN}

upstreams:
  twilio:
    url: https://api.twilio.com
    hosts: [api.twilio.com]
    headers:
      # Base64 of the account's SID, a colon and its auth token.
      Authorization: Basic ${TWILIO_CREDENTIAL}
    # This figure is a placeholder: put your own senders' rate here.
    limits: [10/s]
