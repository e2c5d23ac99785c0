# POSTGRES_PASSWORD=... docker compose up --detach --build
# docs/deployment.md says what is stored where, and how to add TLS and workers.
name: wardrank

x-wardrank: &wardrank
  build: .
  restart: unless-stopped
  init: true
  read_only: true
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]
  stop_grace_period: 40s
  tmpfs: [/tmp]
  volumes: [files:/var/lib/wardrank]
  env_file:
    - path: wardrank.env # any further WARDRANK_ settings
      required: false
  environment:
    WARDRANK_DATABASE_URL: postgresql://wardrank@postgres/wardrank
    # Apart from the URL, so that it may hold any character.
    PGPASSWORD: &password ${POSTGRES_PASSWORD:?choose a password for the database}
  depends_on:
    postgres:
      condition: service_healthy

services:
  api:
    <<: *wardrank
    command: [serve, --host=0.0.0.0, --workers=0]
    ports: ["${WARDRANK_BIND:-127.0.0.1}:${WARDRANK_PORT:-8000}:8000"]
    networks: [default, database]

  worker:
    <<: *wardrank
    command: [worker]
    # When both want the CPU, scoring comes before training.
    cpu_shares: 128
    healthcheck:
      disable: true # It serves no HTTP, and replaces its own dead processes.
    networks: [default, database]

  postgres:
    image: docker.io/library/postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: wardrank
      POSTGRES_PASSWORD: *password
    healthcheck:
      # Over TCP, which the server that first fills the folder does not listen on.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=wardrank]
      interval: 2s
      retries: 60
    volumes: [database:/var/lib/postgresql/data]
    networks: [database]

networks:
  database:
    internal: true

volumes:
  files:
  database:
