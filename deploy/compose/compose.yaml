# Three nodes behind a load balancer. docs/deployment.md has the commands.
name: vocerod

x-node: &node
  build: {context: ../.., dockerfile: deploy/Dockerfile}
  restart: unless-stopped # a node exits when the cluster has evicted it
  stop_grace_period: 70s
  init: true
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  environment:
    VOCERO_SECRET_KEY: ${VOCERO_SECRET_KEY:?set it in .env}
    VOCERO_ADMIN_KEY: ${VOCERO_ADMIN_KEY:?set it in .env}
    PGPASSWORD: ${DB_PASSWORD:?set it in .env}
    OPENAI_API_KEY: ${OPENAI_API_KEY:?set it in .env}
  volumes: ["./vocerod.yaml:/etc/vocerod/vocerod.yaml:ro"]
  secrets: [ca.crt, node.crt, node.key]
  depends_on:
    postgres: {condition: service_healthy}
    etcd: {condition: service_healthy}

services:
  node1: {<<: *node, hostname: node1}
  node2: {<<: *node, hostname: node2}
  node3: {<<: *node, hostname: node3}

  balancer:
    image: haproxy:3.2-alpine
    restart: unless-stopped
    ports: ["127.0.0.1:8080:8080"] # plain HTTP, so for this machine only
    volumes: ["./haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro"]
    depends_on: [node1, node2, node3]

  postgres:
    image: postgres:17-alpine
    restart: unless-stopped
    environment:
      POSTGRES_USER: vocero
      POSTGRES_PASSWORD: ${DB_PASSWORD:?set it in .env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, which the server that sets the database up does not listen on.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=vocero]
      interval: 2s
      retries: 30

  etcd:
    image: gcr.io/etcd-development/etcd:v3.5.21
    restart: unless-stopped
    command:
      - etcd
      - --data-dir=/var/lib/etcd
      - --auto-compaction-retention=1h
      - --listen-client-urls=https://0.0.0.0:2379
      - --advertise-client-urls=https://etcd:2379
      - --client-cert-auth
      - --trusted-ca-file=/run/secrets/ca.crt
      - --cert-file=/run/secrets/etcd.crt
      - --key-file=/run/secrets/etcd.key
    volumes: ["etcd:/var/lib/etcd"]
    secrets: [ca.crt, etcd.crt, etcd.key]
    healthcheck:
      test:
        - CMD
        - etcdctl
        - --endpoints=https://127.0.0.1:2379
        - --cacert=/run/secrets/ca.crt
        - --cert=/run/secrets/etcd.crt
        - --key=/run/secrets/etcd.key
        - endpoint
        - health
      interval: 2s
      retries: 30

volumes:
  postgres:
  etcd:

secrets:
  ca.crt: {file: certs/ca.crt}
  node.crt: {file: certs/node.crt}
  node.key: {file: certs/node.key}
  etcd.crt: {file: certs/etcd.crt}
  etcd.key: {file: certs/etcd.key}
