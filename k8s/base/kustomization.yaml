apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - deployment.yaml
  - service.yaml
  - disruption-budget.yaml
  - autoscaler.yaml
  - network-policy.yaml
labels:
  - pairs:
      app.kubernetes.io/name: sluice
configMapGenerator:
  - name: sluice-policy
    files:
      - sluice.yaml
    options:
      # A name that changed with the content would roll the pods at each edit.
      disableNameSuffixHash: true
