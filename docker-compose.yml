# Tidings with MySQL, Redis and Kafka on one machine. See docs/deploy.md.
#
#   scripts/compose-secrets
#   docker compose up --build --wait
name: tidings

x-service: &service
  restart: unless-stopped
  logging:
    driver: local # It rotates its files, which the default driver does not.

x-check: &check
  interval: 10s
  timeout: 10s
  retries: 6
  start_period: 2m

x-tidings: &tidings
  <<: *service
  build: .
  env_file:
    - path: tidings.env # Any further settings.
      required: false
  environment:
    TIDINGS_HTTP_ADDR: ":8080"
    TIDINGS_LOG_FORMAT: json
    TIDINGS_MYSQL_DSN: tidings:${MYSQL_PASSWORD:?run scripts/compose-secrets}@tcp(mysql:3306)/tidings
    TIDINGS_REDIS_URL: redis://:${REDIS_PASSWORD:?run scripts/compose-secrets}@redis:6379
    TIDINGS_KAFKA_BROKERS: kafka:19092
    TIDINGS_JWT_SECRET: ${TIDINGS_JWT_SECRET:?run scripts/compose-secrets}
    TIDINGS_SERVICE_KEY: ${TIDINGS_SERVICE_KEY:?run scripts/compose-secrets}
    TIDINGS_METRICS_KEY: ${TIDINGS_METRICS_KEY:-}
  depends_on:
    mysql: {condition: service_healthy}
    redis: {condition: service_healthy}
    kafka: {condition: service_healthy}
  healthcheck:
    <<: *check
    # BusyBox's wget would send this through http_proxy, whatever no_proxy says.
    test: [CMD, wget, -Y, "off", -q, -O, /dev/null, "http://127.0.0.1:8080/readyz"]
  stop_grace_period: 1m
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  api:
    <<: *tidings
    command: [serve, --role, api]
    ports: ["127.0.0.1:${API_PORT:-8080}:8080"]

  worker:
    <<: *tidings
    command: [serve, --role, worker]

  mysql:
    <<: *service
    image: mysql:8.4
    command: [--innodb-buffer-pool-size=512M, --innodb-redo-log-capacity=512M]
    environment:
      MYSQL_DATABASE: tidings
      MYSQL_USER: tidings
      MYSQL_PASSWORD: ${MYSQL_PASSWORD:?run scripts/compose-secrets}
      MYSQL_ROOT_PASSWORD: ${MYSQL_ROOT_PASSWORD:?run scripts/compose-secrets}
    volumes: ["mysql:/var/lib/mysql"]
    healthcheck:
      <<: *check
      # Over TCP, because the temporary server of the first start answers on the socket.
      test: [CMD-SHELL, 'MYSQL_PWD="$$MYSQL_PASSWORD" mysql -h 127.0.0.1 -u tidings -e "SELECT 1" tidings']
    stop_grace_period: 1m

  redis:
    <<: *service
    image: redis:8-alpine
    command:
      - redis-server
      - --appendonly
      - "yes"
      - --maxmemory-policy
      - noeviction
      - --requirepass
      - ${REDIS_PASSWORD:?run scripts/compose-secrets}
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?run scripts/compose-secrets}
    volumes: ["redis:/data"]
    healthcheck:
      <<: *check
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]

  kafka:
    <<: *service
    image: apache/kafka:4.4.0
    # Setting any of these replaces the image's whole default file, so this is the full set.
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@127.0.0.1:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: INTERNAL
      KAFKA_LISTENERS: INTERNAL://:19092,HOST://:9092,CONTROLLER://127.0.0.1:9093
      KAFKA_ADVERTISED_LISTENERS: INTERNAL://kafka:19092,HOST://127.0.0.1:${KAFKA_HOST_PORT:-9092}
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INTERNAL:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
    ports: ["127.0.0.1:${KAFKA_HOST_PORT:-9092}:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      <<: *check
      interval: 30s # Each check starts a JVM.
      timeout: 30s
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:19092", --list]
    stop_grace_period: 1m

volumes:
  mysql:
  redis:
  kafka:
