# POSTGRES_PASSWORD=... docker compose up. The first start prints the admin token.
services:
  tmgrade:
    build: {context: ., args: [HF_ENDPOINT]}
    init: true
    restart: unless-stopped
    stop_grace_period: 45s  # longer than TMGRADE_SHUTDOWN_SECONDS
    ports: ["127.0.0.1:8000:8000"]
    environment:
      TMGRADE_DB: postgresql://tmgrade@db/tmgrade
      TMGRADE_WORKERS: "2"
      PGPASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
    depends_on:
      db: {condition: service_healthy}

  db:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: tmgrade
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
    volumes: ["db:/var/lib/postgresql/data"]
    healthcheck:
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "tmgrade"]
      interval: 5s
      retries: 12

volumes:
  db:
