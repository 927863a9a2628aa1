apiVersion: apps/v1
kind: Deployment
metadata:
  name: sluice
spec:
  # No replicas: the autoscaler owns that field, and each apply would reset it.
  minReadySeconds: 5
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  selector:
    matchLabels:
      app.kubernetes.io/name: sluice
  template:
    metadata:
      labels:
        app.kubernetes.io/name: sluice
    spec:
      # Longer than SLUICE_DRAIN_TIMEOUT, so that no payment is cut off and the seat is given up.
      terminationGracePeriodSeconds: 160
      # A Service named sluice would otherwise set SLUICE_* variables of its own.
      enableServiceLinks: false
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: sluice
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: sluice
      containers:
        - name: sluice
          image: sluice
          ports:
            - name: proxy
              containerPort: 8080
            - name: admin
              containerPort: 9000
          env:
            - name: SLUICE_CONFIG
              value: /etc/sluice/policy/sluice.yaml
            - name: SLUICE_PROXY_HOST
              value: 0.0.0.0
            - name: SLUICE_ADMIN_HOST
              value: 0.0.0.0
            # Covers the policy's longest call: its max-wait, and each attempt's connect-timeout and timeout.
            - name: SLUICE_DRAIN_TIMEOUT
              value: 150s
            # A pod that dies gets a new name, so its share of the limits comes back only after this time.
            - name: SLUICE_SEAT_TIMEOUT
              value: 30s
            # A container that is restarted in its pod takes back its own seat.
            - name: SLUICE_REPLICA_ID
              valueFrom:
                fieldRef:
                  fieldPath: metadata.name
            # Where the other replicas ask whether this one has lost Redis too.
            - name: SLUICE_ADVERTISED_HOST
              valueFrom:
                fieldRef:
                  fieldPath: status.podIP
            - name: SLUICE_ADMIN_TOKEN
              valueFrom:
                secretKeyRef:
                  name: sluice
                  key: admin-token
            # Never optional: without Redis, each replica would spend the whole of every limit.
            - name: QUARKUS_REDIS_HOSTS
              valueFrom:
                secretKeyRef:
                  name: sluice
                  key: redis-url
            # With no CPU limit, the default would follow the size of the node.
            - name: QUARKUS_VERTX_EVENT_LOOPS_POOL_SIZE
              value: "2"
          resources:
            requests:
              cpu: 500m
              memory: 512Mi
            # No CPU limit: a throttled replica misses Redis's deadlines.
            limits:
              memory: 512Mi
          startupProbe:
            httpGet:
              path: /q/health/live
              port: admin
            periodSeconds: 1
            failureThreshold: 60
          readinessProbe:
            httpGet:
              path: /q/health/ready
              port: admin
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 2
          # Slow to fail, since killing a replica leaves its payments in flight with an unknown outcome.
          livenessProbe:
            httpGet:
              path: /q/health/live
              port: admin
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          # Whole folders: a file mounted with subPath is never updated.
          volumeMounts:
            - name: policy
              mountPath: /etc/sluice/policy
              readOnly: true
            - name: partner-secrets
              mountPath: /etc/sluice/secrets
              readOnly: true
            - name: tmp
              mountPath: /tmp
      volumes:
        - name: policy
          configMap:
            name: sluice-policy
        - name: partner-secrets
          secret:
            secretName: sluice-partners
            defaultMode: 0440
        - name: tmp
          emptyDir:
            sizeLimit: 64Mi
