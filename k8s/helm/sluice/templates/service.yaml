apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "sluice.selector" . | nindent 4 }}
spec:
  selector: {{- include "sluice.selector" . | nindent 4 }}
  ports:
    - name: proxy
      port: 8080
      targetPort: proxy
    - name: admin
      port: 9000
      targetPort: admin
    {{- if .Values.tlsPort }}
    - name: proxy-tls
      port: 443
      targetPort: proxy-tls
    {{- end }}
