{{/* Selects one release's replicas. */}}
{{- define "sluice.selector" -}}
app.kubernetes.io/name: sluice
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "sluice.redisSelector" -}}
app.kubernetes.io/name: sluice-redis
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}
