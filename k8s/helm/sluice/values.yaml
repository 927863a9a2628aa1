# The policy file's text. Required: --set-file policy=sluice.yaml
policy: ""

image:
  repository: registry.example.com/sluice
  tag: "" # the chart's appVersion
imagePullSecrets: []

# Secrets that you create. The first holds admin-token, and redis-url or redis-password.
# Each key of the second is a file in ../secrets, as seen from the policy.
secret: sluice
partnerSecrets: sluice-partners

redis:
  # true: runs one Redis with an append-only file, under the Secret's redis-password.
  # false: uses the Secret's redis-url.
  bundled: false
  image: redis:7.2-alpine
  storage: 4Gi

records:
  # true: keeps payment records in the PostgreSQL of the Secret's records-url.
  postgres: false
  # true: encrypts what is stored under the Secret's secret-key.
  encrypted: false

autoscaling:
  enabled: true
  minReplicas: 3
  # More replicas raise no limit, and make each share smaller while Redis is away.
  maxReplicas: 8
replicas: 3 # only without autoscaling

# Must cover the longest call: its max-wait, and each attempt's connect-timeout and timeout.
# The pod's grace period is 10 seconds more.
drainSeconds: 150

# How long a dead pod's share of the limits stays unused. At least 15.
seatTimeoutSeconds: 30

# Above 0, callers may speak TLS on this port. The policy then needs `tls`.
tlsPort: 0

# No CPU limit: a throttled replica misses Redis's deadlines.
resources:
  requests:
    cpu: 500m
    memory: 512Mi
  limits:
    memory: 512Mi

# More variables, as in a pod's spec, such as OTEL_EXPORTER_OTLP_ENDPOINT.
env: []
podAnnotations: {}
nodeSelector: {}
tolerations: []

networkPolicy:
  enabled: true
  # Namespaces with these labels may call, and so spend with the partners' credentials.
  callerNamespaces:
    sluice-callers: "true"

# A PodMonitor and the alerts. Needs the Prometheus Operator.
monitoring:
  enabled: false
  namespace: monitoring # Prometheus's own
  labels: {} # those by which Prometheus selects monitors and rules
