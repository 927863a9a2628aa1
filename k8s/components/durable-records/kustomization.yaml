# Keeps payment records in your PostgreSQL, encrypted. The Secret's records-url and secret-key hold the two settings.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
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
                  - name: SLUICE_RECORDS_URL
                    valueFrom:
                      secretKeyRef:
                        name: sluice
                        key: records-url
                  - name: SLUICE_SECRET_KEY
                    valueFrom:
                      secretKeyRef:
                        name: sluice
                        key: secret-key
