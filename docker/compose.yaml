name: facetally

x-service: &service
  restart: unless-stopped
  init: true
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local

x-facetally: &facetally
  <<: *service
  build: { context: .., dockerfile: docker/Dockerfile, target: cpu }
  user: facetally
  cap_drop: [ALL]
  env_file: .env
  environment:
    FACETALLY_HOME: /data
    FACETALLY_PUBLIC_URL: https://${FACETALLY_DOMAIN:?see docker/example.env}
    FACETALLY_SECRET_KEY: ${FACETALLY_SECRET_KEY:?see docker/example.env}
    DATABASE_URL: postgresql://facetally:${POSTGRES_PASSWORD:?see docker/example.env}@postgres:5432/facetally
    CELERY_BROKER_URL: redis://:${REDIS_PASSWORD:?see docker/example.env}@redis:6379/0
  volumes: ["data:/data"]
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }

x-worker-health: &worker-health
  test: [CMD-SHELL, "find /tmp/alive -mmin -1 | grep -q ."]
  start_period: 2m

services:
  proxy:
    <<: *service
    build: { context: .., dockerfile: docker/Dockerfile, target: proxy }
    user: proxy
    command: [caddy, run, --config, /etc/caddy/Caddyfile]
    environment:
      FACETALLY_DOMAIN: ${FACETALLY_DOMAIN}
      XDG_DATA_HOME: /data
      XDG_CONFIG_HOME: /config
    sysctls:
      net.ipv4.ip_unprivileged_port_start: 80
    ports: ["80:80", "443:443"]
    volumes: ["certificates:/data"]
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8081/"]
    depends_on:
      web: { condition: service_healthy }

  web:
    <<: *facetally
    command: [facetally, web, --host, 0.0.0.0, --port, "8000", --processes, "${WEB_PROCESSES:-2}"]
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import urllib.request as r; r.urlopen('http://127.0.0.1:8000/readyz', timeout=20)
      interval: 10s
      start_period: 2m

  worker:
    <<: *facetally
    command: [facetally, worker, --alive-file, /tmp/alive]
    healthcheck: *worker-health
    deploy:
      replicas: ${WORKERS:-2}

  gpu-worker:
    <<: *facetally
    profiles: [gpu]
    build: { context: .., dockerfile: docker/Dockerfile, target: gpu }
    command: [facetally, worker, --queue, gpu, --alive-file, /tmp/alive]
    healthcheck: *worker-health
    deploy:
      resources:
        reservations:
          devices: [{ driver: nvidia, count: 1, capabilities: [gpu] }]

  postgres:
    <<: *service
    image: postgres:15-bookworm
    user: postgres
    # A failed statement, and its detail, may hold a recruiter's id or a link's token.
    command: [postgres, -c, log_min_error_statement=panic, -c, log_error_verbosity=terse, -c, shared_buffers=512MB]
    environment:
      PGDATA: /var/lib/postgresql/data
      POSTGRES_USER: facetally
      POSTGRES_DB: facetally
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    shm_size: 256mb
    stop_grace_period: 1m
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, -q, -h, 127.0.0.1, -U, facetally]
      interval: 5s
      start_period: 1m

  redis:
    <<: *service
    image: redis:7-bookworm
    user: redis
    # It persists nothing, since lost messages are resent from the jobs table.
    command: [redis-server, --bind, 0.0.0.0, --port, "6379", --save, "", --requirepass, "${REDIS_PASSWORD}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    healthcheck:
      test: [CMD-SHELL, "redis-cli -p 6379 ping | grep -q PONG"]
      interval: 5s

volumes:
  data:
  database:
  certificates:
