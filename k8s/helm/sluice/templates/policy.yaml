# The pods carry no checksum of it: they reload a changed policy without a restart.
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-policy
  labels: {{- include "sluice.selector" . | nindent 4 }}
data:
  sluice.yaml: {{ required "Give the policy with --set-file policy=sluice.yaml" .Values.policy | toJson }}
