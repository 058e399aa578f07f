# Needs Kubernetes 1.30 and two Secrets. docs/deployment.md has the commands.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: vocerod
spec:
  replicas: 3
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {app.kubernetes.io/name: vocerod}
  template:
    metadata:
      labels: {app.kubernetes.io/name: vocerod}
    spec:
      # The pause before SIGTERM, limits.drain_timeout_s, and 40 s to close.
      terminationGracePeriodSeconds: 75
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: vocerod}
      containers:
        - name: vocerod
          image: registry.example.com/vocerod:0.1.0 # your own build
          ports:
            - {name: http, containerPort: 8080}
            - {name: cluster, containerPort: 7946}
          env:
            - name: POD_IP
              valueFrom:
                fieldRef: {fieldPath: status.podIP}
            - {name: GOMEMLIMIT, value: 900MiB}
          envFrom:
            - secretRef: {name: vocerod}
          resources:
            requests: {cpu: 500m, memory: 1Gi}
            limits: {memory: 1Gi}
          startupProbe: # migrations run first
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe: # not /readyz: a restart does not bring PostgreSQL back
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 2
            timeoutSeconds: 3
            failureThreshold: 2
          lifecycle:
            preStop: # until every proxy has stopped sending new requests here
              sleep: {seconds: 5}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/vocerod, readOnly: true}
            - {name: tls, mountPath: /etc/vocerod-tls, readOnly: true}
      volumes:
        - name: config
          configMap: {name: vocerod}
        - name: tls
          secret: {secretName: vocerod-tls, defaultMode: 288} # 0440
---
apiVersion: v1
kind: Service
metadata:
  name: vocerod
spec:
  selector: {app.kubernetes.io/name: vocerod}
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: vocerod
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: vocerod}
