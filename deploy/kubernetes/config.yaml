apiVersion: v1
kind: ConfigMap
metadata:
  name: vocerod
data:
  vocerod.yaml: |
    listen: 0.0.0.0:8080
    secret_key: ${VOCERO_SECRET_KEY}
    store: {url: "${VOCERO_STORE_URL}"}
    cluster:
      etcd: ["https://etcd:2379"]
      listen: 0.0.0.0:7946
      advertise: ${POD_IP}:7946
      tls: {ca: /etc/vocerod-tls/ca.crt, cert: /etc/vocerod-tls/node.crt, key: /etc/vocerod-tls/node.key}

    models:
      default: {api_key: "${OPENAI_API_KEY}", model: gpt-4o-mini}
    auth:
      api_keys: [{key: "${VOCERO_ADMIN_KEY}", id: admin, roles: [admin]}]
