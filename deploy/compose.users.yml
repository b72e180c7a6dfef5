# Adds passwords, and a NATS user of least privilege for each role:
#
#   docker compose -f docker-compose.yml -f deploy/compose.users.yml up --build --wait
services:
  nats:
    volumes:
      - ./deploy/nats-with-users.conf:/etc/nats/nats.conf:ro
      - ./k8s/base/nats/users.conf:/etc/nats/users.conf:ro
    # NATS parses a variable's value, so each is quoted for it.
    environment:
      DISPATCHER_PASSWORD: '"${DISPATCHER_PASSWORD:?set it in .env}"'
      MAPPER_PASSWORD: '"${MAPPER_PASSWORD:?set it in .env}"'
      AGENT_WORKER_PASSWORD: '"${AGENT_WORKER_PASSWORD:?set it in .env}"'
      SUBMITTER_PASSWORD: '"${SUBMITTER_PASSWORD:?set it in .env}"'
      APPROVER_PASSWORD: '"${APPROVER_PASSWORD:?set it in .env}"'
      OPERATOR_PASSWORD: '"${OPERATOR_PASSWORD:?set it in .env}"'

  redis:
    command: [redis-server, --bind, 0.0.0.0, --port, "6379", --save, "", --requirepass, "${REDIS_PASSWORD:?set it in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}

  dispatcher:
    environment:
      NATS_USER: dispatcher
      NATS_PASSWORD: ${DISPATCHER_PASSWORD}
      REDIS_PASSWORD: ${REDIS_PASSWORD}

  mapper:
    environment:
      NATS_USER: mapper
      NATS_PASSWORD: ${MAPPER_PASSWORD}
      REDIS_PASSWORD: ${REDIS_PASSWORD}

  agent-worker:
    environment:
      NATS_USER: agent-worker
      NATS_PASSWORD: ${AGENT_WORKER_PASSWORD}
      REDIS_PASSWORD: ${REDIS_PASSWORD}

  trawl:
    environment:
      NATS_USER: operator
      NATS_PASSWORD: ${OPERATOR_PASSWORD}
