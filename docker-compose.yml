# A fleet on one machine. Settings go in .env; see .env.example and docs/fleet.md.
#
#   docker compose up --build --wait --scale mapper=2 --scale agent-worker=2
#   docker compose run --rm trawl scrape example.com
name: trawl

x-confined: &confined
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-server: &server
  <<: *confined
  restart: unless-stopped
  logging: {driver: local} # which rotates; the default grows for ever

x-role: &role
  <<: *server
  tmpfs: ["/tmp:mode=1777,size=1g"]
  stop_grace_period: ${STOP_GRACE:-40s} # above TRAWL_GRACE
  secrets: [trawl]
  extra_hosts: ["host.docker.internal:host-gateway"]

x-build: &build
  context: .
  args:
    GO_IMAGE: ${GO_IMAGE:-golang:1.26-trixie}
    BASE_IMAGE: ${BASE_IMAGE:-debian:trixie-slim}

x-healthcheck: &healthcheck
  interval: 10s
  timeout: 5s
  start_period: 1m

# A variable without a value here comes from the shell or from .env, if either has it.
x-role-environment: &role-environment
  NATS_URL: nats://nats:4222
  TRAWL_HTTP: 0.0.0.0:8080
  REDIS_URL: redis://redis:6379
  TRAWL_RATE:
  TRAWL_ALLOW_PRIVATE:
  TRAWL_OWN_SERVERS:
  TRAWL_PROXIES:
  TRAWL_PROXY_BY_NAME:
  TRAWL_LOG_FORMAT:
  TRAWL_SECRETS_FILE: /run/secrets/trawl
  TRAWL_LOG_LEVEL:
  OTEL_EXPORTER_OTLP_ENDPOINT:
  OTEL_EXPORTER_OTLP_HEADERS:

x-worker-environment: &worker-environment
  <<: *role-environment
  TRAWL_ROBOTS:
  TRAWL_CONTACT:
  TRAWL_GRACE:
  TRAWL_PROFILE_KEY:

x-worker: &worker
  <<: *role
  depends_on:
    dispatcher: {condition: service_healthy}
    redis: {condition: service_healthy}

services:
  nats:
    <<: *server
    image: ${NATS_IMAGE:-nats:2.15-alpine}
    command: [sh, /etc/nats/start.sh, /var/tmp, --config, /etc/nats/nats.conf, --addr, 0.0.0.0, --port, "4222", --http_port, "8222"]
    environment:
      STORE_LIMIT: ${STORE_LIMIT:-20GB}
      GOGC: "50" # with Go's default, its spare buffers pile up during a large job
    user: "10001:10001"
    init: true
    volumes:
      # A new volume takes the mode of its directory in the image, and any user may write to this one.
      - nats:/var/tmp
      - ./deploy/nats.conf:/etc/nats/nats.conf:ro
      - ./deploy/start-nats.sh:/etc/nats/start.sh:ro
    ports: ["127.0.0.1:${NATS_PORT:-4222}:4222"]
    healthcheck:
      <<: *healthcheck
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8222/healthz"]

  # It holds nothing worth keeping, so it has no volume.
  redis:
    <<: *server
    image: ${REDIS_IMAGE:-redis:8-alpine}
    command: [redis-server, --bind, 0.0.0.0, --port, "6379", --protected-mode, "no", --save, ""]
    user: "10001:10001"
    init: true
    healthcheck:
      <<: *healthcheck
      test: [CMD, redis-cli, -e, -h, 127.0.0.1, -p, "6379", ping]

  dispatcher:
    <<: *role
    build: {<<: *build, target: core}
    command: [dispatcher]
    environment:
      <<: *role-environment
      TRAWL_CONCURRENCY:
      TRAWL_RETENTION:
      TRAWL_SHARDS:
      TRAWL_SPILL_AFTER:
      TRAWL_DATA_DIR: /var/tmp
      TRAWL_MIN_APPROVE:
      TRAWL_ALLOW_SCRIPTS:
      TRAWL_API: auto # the dashboard, once there is a token
      TRAWL_API_TOKEN:
      TRAWL_API_TOKENS:
      TRAWL_SEARXNG_URL:
      TRAWL_WEBHOOK_SECRET:
    volumes: [frontier:/var/tmp]
    ports: ["127.0.0.1:${HTTP_PORT:-8080}:8080"]
    depends_on:
      nats: {condition: service_healthy}
      redis: {condition: service_healthy}
    healthcheck:
      <<: *healthcheck
      test: [CMD, dispatcher, --check-ready]

  mapper:
    <<: *worker
    build: {<<: *build, target: core}
    command: [mapper]
    environment:
      <<: *worker-environment
      TRAWL_SLOTS: ${MAPPER_SLOTS:-32}
    healthcheck:
      <<: *healthcheck
      test: [CMD, mapper, --check-ready]

  agent-worker:
    <<: *worker
    build: {<<: *build, target: agent}
    command: [agent-worker]
    # Docker's default profile, and the user namespaces that Chromium's sandbox needs.
    security_opt: ["no-new-privileges:true", "seccomp=./k8s/seccomp/chromium.json"]
    environment:
      <<: *worker-environment
      TRAWL_BROWSER_SANDBOX: ${TRAWL_BROWSER_SANDBOX:-preferred}
      TRAWL_BROWSER_ARGS:
      TRAWL_BROWSER_POOL_SIZE:
      TRAWL_BROWSER_ACQUIRE_TIMEOUT:
      TRAWL_BROWSER_MAX_MEMORY_MB:
      TRAWL_MAX_WAITING:
      TRAWL_SLOTS: ${AGENT_SLOTS:-4}
      TRAWL_MIN_APPROVE:
      TRAWL_ALLOW_SCRIPTS:
      LLM_API_KEY:
      OPENAI_API_KEY:
      LLM_BASE_URL:
      LLM_MODEL:
      LLM_STRONG_MODEL:
      LLM_REASONING_EFFORT:
      LLM_TIMEOUT:
      LLM_PATIENCE:
      LLM_PRICES_FILE: /run/secrets/prices
    secrets: [trawl, prices]
    healthcheck:
      <<: *healthcheck
      test: [CMD, agent-worker, --check-ready]

  # The command line, for a machine that has no Go. `up` does not start it.
  trawl:
    <<: *confined
    profiles: [cli]
    build: {<<: *build, target: core}
    entrypoint: [tini, --, trawl]
    command: [--help]
    environment:
      NATS_URL: nats://nats:4222
      TRAWL_PROFILE_KEY:
    tmpfs: ["/tmp:mode=1777"]

  # Places to deliver results to. `--profile destinations` starts them.
  postgres:
    <<: *server
    profiles: [destinations]
    image: ${POSTGRES_IMAGE:-postgres:18-alpine}
    environment:
      POSTGRES_USER: trawl
      # Without it, the server does not start.
      POSTGRES_PASSWORD:
    user: "70:70" # the image's own
    init: true
    volumes: ["postgres:/var/lib/postgresql"]
    tmpfs: ["/tmp:mode=1777", "/var/run/postgresql:mode=1777"]
    ports: ["127.0.0.1:${POSTGRES_PORT:-5432}:5432"]
    healthcheck:
      <<: *healthcheck
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, trawl]

  s3:
    <<: *server
    profiles: [destinations]
    image: ${S3_IMAGE:-chrislusf/seaweedfs:4.00}
    # Without a key it would let anybody in. All but its S3 port stay inside the container.
    entrypoint: [sh, -c]
    command:
      - 'test -n "$$AWS_SECRET_ACCESS_KEY" || { echo "Set S3_SECRET_KEY in .env." >&2; exit 1; };
         exec weed server -dir=/var/tmp -ip=127.0.0.1 -ip.bind=127.0.0.1 -s3 -s3.ip.bind=0.0.0.0 -volume.max=0 -master.volumeSizeLimitMB=1024'
    environment:
      AWS_ACCESS_KEY_ID: trawl
      AWS_SECRET_ACCESS_KEY: ${S3_SECRET_KEY:-}
    user: "10001:10001"
    init: true
    volumes: ["s3:/var/tmp"]
    tmpfs: ["/tmp:mode=1777"]
    ports: ["127.0.0.1:${S3_PORT:-8333}:8333"]
    healthcheck:
      <<: *healthcheck
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8333/healthz"]

volumes:
  nats:
  frontier:
  postgres:
  s3:

secrets:
  trawl:
    file: ${TRAWL_SECRETS_FILE:-./deploy/no-secrets.json}
  # No secret, but this is how Compose hands a container one file.
  prices:
    file: ${LLM_PRICES_FILE:-./deploy/no-prices.json}
