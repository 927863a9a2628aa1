# k8s/base/deployment.yaml gives the reason for each setting.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "sluice.selector" . | nindent 4 }}
spec:
  {{- if not .Values.autoscaling.enabled }}
  replicas: {{ .Values.replicas }}
  {{- end }}
  minReadySeconds: 5
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  selector:
    matchLabels: {{- include "sluice.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "sluice.selector" . | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      terminationGracePeriodSeconds: {{ add .Values.drainSeconds 10 }}
      {{- with .Values.imagePullSecrets }}
      imagePullSecrets: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .Values.nodeSelector }}
      nodeSelector: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .Values.tolerations }}
      tolerations: {{- toYaml . | nindent 8 }}
      {{- end }}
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
            matchLabels: {{- include "sluice.selector" . | nindent 14 }}
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "sluice.selector" . | nindent 14 }}
      containers:
        - name: sluice
          image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
          ports:
            - name: proxy
              containerPort: 8080
            - name: admin
              containerPort: 9000
            {{- if .Values.tlsPort }}
            - name: proxy-tls
              containerPort: {{ .Values.tlsPort }}
            {{- end }}
          env:
            - name: SLUICE_CONFIG
              value: /etc/sluice/policy/sluice.yaml
            - name: SLUICE_PROXY_HOST
              value: 0.0.0.0
            - name: SLUICE_ADMIN_HOST
              value: 0.0.0.0
            - name: SLUICE_DRAIN_TIMEOUT
              value: {{ int .Values.drainSeconds }}s
            - name: SLUICE_SEAT_TIMEOUT
              value: {{ int .Values.seatTimeoutSeconds }}s
            - name: SLUICE_REPLICA_ID
              valueFrom:
                fieldRef:
                  fieldPath: metadata.name
            - name: SLUICE_ADVERTISED_HOST
              valueFrom:
                fieldRef:
                  fieldPath: status.podIP
            - name: SLUICE_ADMIN_TOKEN
              valueFrom:
                secretKeyRef:
                  name: {{ .Values.secret }}
                  key: admin-token
            {{- if .Values.redis.bundled }}
            - name: QUARKUS_REDIS_HOSTS
              value: redis://{{ .Release.Name }}-redis:6379
            - name: QUARKUS_REDIS_PASSWORD
              valueFrom:
                secretKeyRef:
                  name: {{ .Values.secret }}
                  key: redis-password
            {{- else }}
            - name: QUARKUS_REDIS_HOSTS
              valueFrom:
                secretKeyRef:
                  name: {{ .Values.secret }}
                  key: redis-url
            {{- end }}
            {{- if .Values.records.postgres }}
            - name: SLUICE_RECORDS_URL
              valueFrom:
                secretKeyRef:
                  name: {{ .Values.secret }}
                  key: records-url
            {{- end }}
            {{- if .Values.records.encrypted }}
            - name: SLUICE_SECRET_KEY
              valueFrom:
                secretKeyRef:
                  name: {{ .Values.secret }}
                  key: secret-key
            {{- end }}
            - name: QUARKUS_VERTX_EVENT_LOOPS_POOL_SIZE
              value: "2"
            {{- if .Values.tlsPort }}
            - name: SLUICE_PROXY_TLS_PORT
              value: "{{ .Values.tlsPort }}"
            {{- end }}
            {{- with .Values.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          resources: {{- toYaml .Values.resources | nindent 12 }}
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
            name: {{ .Release.Name }}-policy
        - name: partner-secrets
          secret:
            secretName: {{ .Values.partnerSecrets }}
            defaultMode: 0440
        - name: tmp
          emptyDir:
            sizeLimit: 64Mi
