apiVersion: v1
kind: Service
metadata:
  name: haproxy
spec:
  type: LoadBalancer
  selector: {app: haproxy}
  ports:
    - {name: https, port: 443, targetPort: https}
---
# It holds no state, so any number may run.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: haproxy
spec:
  replicas: 2
  selector:
    matchLabels: {app: haproxy}
  template:
    metadata:
      labels: {app: haproxy}
    spec:
      enableServiceLinks: false
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 99
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: haproxy
          image: haproxy:2.6
          env:
            - {name: NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
            - {name: FLEET_DOMAIN, value: ".nodes.$(NAMESPACE).svc.cluster.local"}
            - {name: FLEET_CERTIFICATE, value: /tls/tls.crt}
          ports:
            - {name: https, containerPort: 8443}
          readinessProbe: {tcpSocket: {port: https}}
          resources:
            requests: {cpu: 250m, memory: 256Mi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: configuration, mountPath: /usr/local/etc/haproxy}
            - {name: tls, mountPath: /tls}
      volumes:
        - {name: configuration, configMap: {name: haproxy}}
        - {name: tls, secret: {secretName: tumble-tls}}
