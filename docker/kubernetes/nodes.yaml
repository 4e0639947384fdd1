# Gives each node a name. One that is draining is not ready, but still owns worlds.
apiVersion: v1
kind: Service
metadata:
  name: nodes
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app: tumble}
  ports:
    - {name: http, port: 7400}
    - {name: game-tcp, port: 7401}
    - {name: game-udp, port: 7401, protocol: UDP}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: tumble
spec:
  serviceName: nodes
  replicas: 3
  podManagementPolicy: Parallel
  updateStrategy: {type: OnDelete} # so that each can be drained first
  selector:
    matchLabels: {app: tumble}
  template:
    metadata:
      labels: {app: tumble}
    spec:
      enableServiceLinks: false # a Service named tumble would set TUMBLE_PORT
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: tumble
          image: tumble
          imagePullPolicy: IfNotPresent
          args: [serve]
          env:
            - {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
            - {name: FLEET_HOST, valueFrom: {configMapKeyRef: {name: fleet, key: host}}}
            - {name: TUMBLE_TOKEN, valueFrom: {secretKeyRef: {name: tumble-token, key: token}}}
            - {name: TUMBLE_HOST, value: 0.0.0.0}
            - {name: TUMBLE_DATA, value: /data}
            - {name: TUMBLE_LOG_FORMAT, value: json}
            - {name: TUMBLE_THREADS, value: "2"}
            - {name: TUMBLE_PUBLIC_URL, value: "https://$(FLEET_HOST)/nodes/$(POD)"}
            - {name: TUMBLE_PUBLIC_GAME_URL, value: "tcp://$(POD).nodes.$(NAMESPACE).svc:7401"}
          ports:
            - {name: http, containerPort: 7400}
            - {name: game-tcp, containerPort: 7401}
            - {name: game-udp, containerPort: 7401, protocol: UDP}
          startupProbe: {httpGet: {path: /healthz, port: http}, periodSeconds: 2, failureThreshold: 300}
          livenessProbe: {exec: {command: [tumble-healthcheck]}, timeoutSeconds: 5}
          readinessProbe: {httpGet: {path: /readyz, port: http}, periodSeconds: 2}
          resources:
            requests: {cpu: "2", memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 20Gi}
