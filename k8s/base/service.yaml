apiVersion: v1
kind: Service
metadata:
  name: sluice
spec:
  selector:
    app.kubernetes.io/name: sluice
  ports:
    - name: proxy
      port: 8080
      targetPort: proxy
    - name: admin
      port: 9000
      targetPort: admin
