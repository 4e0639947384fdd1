# Nodes that Agones places and replaces, and that clients reach directly. It needs the secret tumble-token.
apiVersion: agones.dev/v1
kind: Fleet
metadata:
  name: tumble
spec:
  replicas: 3
  template:
    spec:
      ports:
        - {name: http, portPolicy: Dynamic, containerPort: 7400, protocol: TCP}
        - {name: game, portPolicy: Dynamic, containerPort: 7401, protocol: TCPUDP}
      health: {initialDelaySeconds: 15, periodSeconds: 5, failureThreshold: 4}
      counters:
        worlds: {count: 0, capacity: 4096}
      template:
        spec:
          enableServiceLinks: false # a Service named tumble would set TUMBLE_PORT
          securityContext:
            fsGroup: 10001
          containers:
            - name: tumble
              image: tumble-agones
              imagePullPolicy: IfNotPresent
              env:
                - {name: TUMBLE_TOKEN, valueFrom: {secretKeyRef: {name: tumble-token, key: token}}}
                - {name: TUMBLE_HOST, value: 0.0.0.0}
                - {name: TUMBLE_DATA, value: /data}
                - {name: TUMBLE_LOG_FORMAT, value: json}
                - {name: TUMBLE_THREADS, value: "2"}
              resources:
                requests: {cpu: "2", memory: 2Gi}
              securityContext:
                runAsNonRoot: true
                allowPrivilegeEscalation: false
                capabilities: {drop: [ALL]}
              volumeMounts:
                - {name: data, mountPath: /data}
          volumes:
            - {name: data, emptyDir: {}} # it goes with the pod
