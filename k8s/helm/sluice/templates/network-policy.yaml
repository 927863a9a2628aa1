{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "sluice.selector" . | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "sluice.selector" . | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: {{- toYaml .Values.networkPolicy.callerNamespaces | nindent 14 }}
      ports:
        - port: proxy
        {{- if .Values.tlsPort }}
        - port: proxy-tls
        {{- end }}
    - from:
        - podSelector:
            matchLabels: {{- include "sluice.selector" . | nindent 14 }}
      ports:
        - port: admin
{{- end }}
