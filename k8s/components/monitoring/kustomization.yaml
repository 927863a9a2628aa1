# Has a Prometheus Operator in the namespace "monitoring" scrape the replicas.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - pod-monitor.yaml
  - network-policy.yaml
