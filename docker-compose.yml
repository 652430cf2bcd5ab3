# The whole system on one machine. No secret has a default, so draw them once:
#
#   (umask 077; for name in MYSQL_PASSWORD REDIS_PASSWORD FLASHSALE_JWT_SECRET FLASHSALE_ADMIN_TOKEN; do
#       echo "$name=$(openssl rand -hex 24)"; done > .env)
#   docker compose up --build --detach --scale consumer=3
#
# Any other FLASHSALE_ setting in .env reaches every role. For OpenSearch, add these two lines there:
#
#   COMPOSE_PROFILES=search
#   FLASHSALE_SEARCH_URL=http://opensearch:9200
#
# Only the API's two ports are published, on loopback. Put a TLS proxy before 8080 for buyers.

name: flashsale

x-role: &role
  build: .
  restart: unless-stopped
  # A role drains for up to 10 s.
  stop_grace_period: 15s
  read_only: true
  cap_drop: [ALL]
  env_file:
    - path: .env
      required: false
  environment:
    FLASHSALE_MYSQL_URL: mysql://flashsale:${MYSQL_PASSWORD:?see the top of docker-compose.yml}@mysql:3306/flashsale
    FLASHSALE_REDIS_URL: redis://:${REDIS_PASSWORD:?see the top of docker-compose.yml}@redis:6379
    FLASHSALE_KAFKA_BROKERS: kafka:19092
    FLASHSALE_JWT_SECRET: ${FLASHSALE_JWT_SECRET:?see the top of docker-compose.yml}
    FLASHSALE_ADMIN_TOKEN: ${FLASHSALE_ADMIN_TOKEN:?see the top of docker-compose.yml}
  depends_on:
    mysql: { condition: service_healthy }
    redis: { condition: service_healthy }
    kafka: { condition: service_healthy }

x-patience: &patience
  interval: 10s
  timeout: 15s
  retries: 6
  start_period: 2m

services:
  api:
    <<: *role
    command: api
    ports:
      - 127.0.0.1:8080:8080
      - 127.0.0.1:8081:8081
    ulimits:
      nofile: 65536

  consumer:
    <<: *role
    command: consumer

  worker:
    <<: *role
    command: worker

  mysql:
    image: mysql:8.4
    restart: unless-stopped
    stop_grace_period: 1m
    command: [--innodb-buffer-pool-size=1G, --innodb-redo-log-capacity=1G, --max-connections=1000]
    environment:
      MYSQL_DATABASE: flashsale
      MYSQL_USER: flashsale
      MYSQL_PASSWORD: ${MYSQL_PASSWORD:?see the top of docker-compose.yml}
      MYSQL_RANDOM_ROOT_PASSWORD: "yes"
    volumes: [mysql:/var/lib/mysql]
    healthcheck:
      <<: *patience
      # Over TCP, because the temporary server of the first start answers on the socket.
      test: MYSQL_PWD="$$MYSQL_PASSWORD" mysql --host=127.0.0.1 --user=flashsale --execute='SELECT 1' flashsale

  redis:
    image: redis:8.8
    restart: unless-stopped
    command:
      - redis-server
      - --requirepass
      - ${REDIS_PASSWORD:?see the top of docker-compose.yml}
      - --appendonly
      - "yes"
      - --maxmemory-policy
      - noeviction
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?see the top of docker-compose.yml}
    volumes: [redis:/data]
    healthcheck:
      <<: *patience
      test: redis-cli ping | grep -q PONG

  kafka:
    image: apache/kafka:4.3.1
    restart: unless-stopped
    stop_grace_period: 1m
    # One property given here discards the image's whole default file, so all are given.
    environment:
      CLUSTER_ID: Zmxhc2hzYWxlLWthZmthMQ
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:19092,CONTROLLER://:29093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: PLAINTEXT
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:29093
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_SHARE_COORDINATOR_STATE_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_SHARE_COORDINATOR_STATE_TOPIC_MIN_ISR: 1
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes: [kafka:/var/lib/kafka/data]
    healthcheck:
      <<: *patience
      test: /opt/kafka/bin/kafka-broker-api-versions.sh --bootstrap-server localhost:19092 > /dev/null

  # The host needs vm.max_map_count=262144. No role waits for it: while it is down, MySQL answers searches.
  opensearch:
    image: opensearchproject/opensearch:3.8.0
    profiles: [search]
    restart: unless-stopped
    environment:
      discovery.type: single-node
      DISABLE_SECURITY_PLUGIN: "true"
      DISABLE_INSTALL_DEMO_CONFIG: "true"
      OPENSEARCH_JAVA_OPTS: -Xms512m -Xmx512m
    volumes: [opensearch:/usr/share/opensearch/data]
    healthcheck:
      <<: *patience
      test: curl -fsS http://127.0.0.1:9200/_cluster/health

volumes:
  mysql:
  redis:
  kafka:
  opensearch:
