# One Redis that keeps an append-only file and never evicts. Its password is the Secret's redis-password.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - redis.yaml
patches:
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: sluice
      spec:
        template:
          spec:
            containers:
              - name: sluice
                env:
                  - name: QUARKUS_REDIS_HOSTS
                    value: redis://sluice-redis:6379
                    valueFrom: null
                  - name: QUARKUS_REDIS_PASSWORD
                    valueFrom:
                      secretKeyRef:
                        name: sluice
                        key: redis-password
