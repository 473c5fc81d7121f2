name: querydoc

x-querydoc: &querydoc
  build: .
  restart: unless-stopped
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ['no-new-privileges:true']

services:
  # It faces the internet, so it holds the webhook secret and not the App's key.
  app:
    <<: *querydoc
    command: [app]
    environment:
      WEBHOOK_SECRET: ${WEBHOOK_SECRET:?Set WEBHOOK_SECRET in .env}
      REDIS_URL: redis://redis:6379
    ports: ['127.0.0.1:3000:3000']
    networks: [outside, queue]
    depends_on:
      redis: { condition: service_healthy }
    mem_limit: 768m

  worker:
    <<: *querydoc
    command: [worker]
    environment:
      APP_ID: ${APP_ID:?Set APP_ID in .env}
      PRIVATE_KEY: ${PRIVATE_KEY:?Set PRIVATE_KEY in .env}
      GHE_HOST: ${GHE_HOST:-}
      REDIS_URL: redis://redis:6379
      QUERYDOC_CLONE_URL: postgres://postgres:${CLONE_PASSWORD:?Set CLONE_PASSWORD in .env}@clones:5432/postgres
      QUERYDOC_WORKER_PORT: 9464
      QUERYDOC_CONCURRENCY: ${QUERYDOC_CONCURRENCY:-}
      QUERYDOC_JOB_SECONDS: ${QUERYDOC_JOB_SECONDS:-}
      OPENAI_API_KEY: ${OPENAI_API_KEY:-}
      OPENAI_BASE_URL: ${OPENAI_BASE_URL:-}
      QUERYDOC_MODEL: ${QUERYDOC_MODEL:-}
    volumes: ['worker:/var/lib/querydoc']
    networks: [outside, queue, clones]
    depends_on:
      redis: { condition: service_healthy }
      clones: { condition: service_healthy }
    deploy:
      replicas: 2
    # Longer than the worker's grace period, so that it can hand back its jobs.
    stop_grace_period: 40s
    mem_limit: 4g

  # A delivery is acknowledged once it is here, so each write goes to disk first and no key is ever evicted.
  redis:
    image: redis:7-alpine
    restart: unless-stopped
    command: [redis-server, --appendonly, 'yes', --appendfsync, always, --maxmemory-policy, noeviction]
    volumes: ['redis:/data']
    networks: [queue]
    healthcheck:
      test: [CMD-SHELL, 'redis-cli ping | grep -q PONG']
      interval: 5s

  # SQL from pull requests runs here. It has no route out, none to Redis, and nothing worth keeping.
  clones:
    image: postgres:${POSTGRES_VERSION:-17}
    restart: unless-stopped
    command: [postgres, -c, max_connections=200, -c, fsync=off, -c, full_page_writes=off]
    environment:
      POSTGRES_PASSWORD: ${CLONE_PASSWORD:?Set CLONE_PASSWORD in .env}
    networks: [clones]
    security_opt: ['no-new-privileges:true']
    mem_limit: 4g
    shm_size: 512m
    pids_limit: 512
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, postgres]
      interval: 5s
      start_period: 30s

networks:
  outside:
  queue:
    internal: true
  clones:
    internal: true

volumes:
  redis:
  worker:
