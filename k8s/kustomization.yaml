# A starting point: Sluice with its own Redis. See docs/deploy.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: sluice
resources:
  - base
components:
  - components/redis # leave out to use the Redis that the Secret's redis-url names
  # - components/monitoring # needs the Prometheus Operator
images:
  - name: sluice
    newName: registry.example.com/sluice
    newTag: 0.1.0
