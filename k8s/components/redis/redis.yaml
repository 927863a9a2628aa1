apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: sluice-redis
spec:
  serviceName: sluice-redis
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: sluice-redis
  template:
    metadata:
      labels:
        app.kubernetes.io/name: sluice-redis
    spec:
      enableServiceLinks: false
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        runAsGroup: 999
        fsGroup: 999
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: redis
          image: redis:7.2-alpine
          command: [redis-server]
          args:
            - --dir
            - /data
            - --appendonly
            - "yes"
            # Sluice writes back what a crash loses of the last second.
            - --appendfsync
            - everysec
            - --save
            - ""
            # Half the container's limit: rewriting the log forks the process.
            - --maxmemory
            - 512mb
            - --maxmemory-policy
            - noeviction
            - --requirepass
            - $(REDISCLI_AUTH)
          env:
            - name: REDISCLI_AUTH
              valueFrom:
                secretKeyRef:
                  name: sluice
                  key: redis-password
          ports:
            - name: redis
              containerPort: 6379
          readinessProbe:
            exec:
              command: [redis-cli, -e, ping]
            periodSeconds: 2
            timeoutSeconds: 2
          resources:
            requests:
              cpu: 250m
              memory: 1Gi
            limits:
              memory: 1Gi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: data
              mountPath: /data
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests:
            storage: 4Gi
---
# Not headless: its address outlives the pod, so replicas reconnect without waiting for DNS.
apiVersion: v1
kind: Service
metadata:
  name: sluice-redis
spec:
  selector:
    app.kubernetes.io/name: sluice-redis
  ports:
    - name: redis
      port: 6379
      targetPort: redis
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: sluice-redis
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: sluice-redis
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels:
              app.kubernetes.io/name: sluice
      ports:
        - port: redis
