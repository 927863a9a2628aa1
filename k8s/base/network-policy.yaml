# Sluice adds the partners' credentials to calls, so whoever reaches the proxy port can spend with them.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: sluice
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: sluice
  policyTypes: [Ingress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels:
              sluice-callers: "true"
      ports:
        - port: proxy
    # Replicas ask each other GET /q/peer/{upstream} during a long Redis outage.
    - from:
        - podSelector:
            matchLabels:
              app.kubernetes.io/name: sluice
      ports:
        - port: admin
