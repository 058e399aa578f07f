# Anyone on the machine can read this file. Secrets go in /etc/vocerod/env.
listen: 127.0.0.1:8080
data_dir: /var/lib/vocerod/data

models:
  default: {api_key: "${OPENAI_API_KEY}", model: gpt-4o-mini}
auth:
  api_keys: [{key: "${VOCERO_ADMIN_KEY}", id: admin, roles: [admin]}]
