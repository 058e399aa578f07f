listen: 0.0.0.0:8080
secret_key: ${VOCERO_SECRET_KEY}
store: {url: "postgres://vocero@postgres:5432/vocero?sslmode=disable"} # the password is in PGPASSWORD
cluster:
  etcd: ["https://etcd:2379"]
  listen: 0.0.0.0:7946
  advertise: ${HOSTNAME}:7946
  tls: {ca: /run/secrets/ca.crt, cert: /run/secrets/node.crt, key: /run/secrets/node.key}

models:
  default: {api_key: "${OPENAI_API_KEY}", model: gpt-4o-mini}
auth:
  api_keys: [{key: "${VOCERO_ADMIN_KEY}", id: admin, roles: [admin]}]
