# The API, a trainer and PostgreSQL. docs/scaling.md has the details.
#
#   docker compose up -d --scale api=2 --scale trainer=2
#   docker compose port api 8000                  # the API's address
#   docker compose exec api cat /data/admin.key   # the admin key, which queries take too
#
# To keep files and versions in an S3 store rather than the shared volume:
#
#   WORDKILN_STORE_URL=s3://wordkiln docker compose --profile s3 up -d
name: wordkiln

x-wordkiln: &wordkiln
  build: .
  init: true
  restart: unless-stopped
  # Time for requests to drain and for a job to save its checkpoint.
  stop_grace_period: 70s
  environment:
    WORDKILN_SECRETS_DIR: /secrets
    WORDKILN_ADMIN_KEY: ${WORDKILN_ADMIN_KEY:-}
    WORDKILN_READ_KEY: ${WORDKILN_READ_KEY:-}
    WORDKILN_PUBLIC: ${WORDKILN_PUBLIC:-}
    WORDKILN_WEBHOOKS: ${WORDKILN_WEBHOOKS:-}
    WORDKILN_STORE_URL: ${WORDKILN_STORE_URL:-}
    WORDKILN_S3_ENDPOINT: http://s3:8333
    WORDKILN_S3_ACCESS_KEY_ID: wordkiln
  volumes:
    - data:/data
    - secrets:/secrets:ro
  depends_on:
    migrate:
      condition: service_completed_successfully

services:
  api:
    <<: *wordkiln
    command: [wordkiln, serve, --host, 0.0.0.0, --port, "8000"]
    ports:
      # Docker gives each replica a free port. On Docker Desktop, replicas cannot share a range.
      - 127.0.0.1:${WORDKILN_PORT:-}:8000
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/readyz')"]
      interval: 10s
      start_period: 120s

  trainer:
    <<: *wordkiln
    command: [wordkiln, worker]
    healthcheck:
      # On a current schema this changes nothing: it only proves that the database answers.
      test: [CMD, wordkiln, migrate]
      interval: 60s

  migrate:
    <<: *wordkiln
    command: [wordkiln, migrate]
    restart: "no"
    healthcheck:
      disable: true
    depends_on:
      postgres:
        condition: service_healthy
      s3:
        condition: service_healthy
        required: false

  # Makes random passwords on the first start, and keeps them in a volume.
  secrets:
    image: postgres:17
    entrypoint: [sh, -euc]
    command:
      - |
        cd /secrets
        for name in postgres_password wordkiln_s3_secret_access_key; do
          [ -s $$name ] || od -An -N24 -tx1 /dev/urandom | tr -d ' \n' > $$name
        done
        echo "postgresql://wordkiln:$$(cat postgres_password)@postgres:5432/wordkiln" \
          > wordkiln_database_url
        printf '{"identities": [{"name": "wordkiln", "actions": ["Admin"], "credentials":
          [{"accessKey": "wordkiln", "secretKey": "%s"}]}]}' \
          "$$(cat wordkiln_s3_secret_access_key)" > s3.json
    volumes:
      - secrets:/secrets

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: wordkiln
      POSTGRES_PASSWORD_FILE: /secrets/postgres_password
    volumes:
      - postgres:/var/lib/postgresql/data
      - secrets:/secrets:ro
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, wordkiln]
      interval: 2s
      retries: 30
    depends_on: &after-secrets
      secrets:
        condition: service_completed_successfully

  s3:
    image: chrislusf/seaweedfs:4.18
    profiles: [s3]
    restart: unless-stopped
    # Only the S3 port asks for keys, so only it is open to the other containers.
    command:
      - server
      - -dir=/data
      - -ip=127.0.0.1
      - -master.telemetry=false
      - -master.volumeSizeLimitMB=1024
      - -volume.max=0
      - -s3
      - -s3.ip.bind=0.0.0.0
      - -s3.port.iceberg=0
      - -s3.config=/secrets/s3.json
    volumes:
      - s3:/data
      - secrets:/secrets:ro
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8333/healthz"]
      interval: 2s
      retries: 30
    depends_on: *after-secrets

volumes:
  data:
  postgres:
  s3:
  secrets:
