# Every setting of Tidings, at its default. Copy it, keep what you change, and run
#
#   tidings serve --config tidings.yaml
#
# Flags win over the environment, which wins over this file. A key's environment variable is TIDINGS_
# and its path in upper case: kafka.brokers is TIDINGS_KAFKA_BROKERS. Put secrets in quotes.

http_addr: 127.0.0.1:8080
# all, api or worker. Separate roles need the kafka or redis transport.
role: all
# Holds the SQLite file and generated secrets. When empty: ./data, which only serve and migrate create.
data_dir: ""

# Use MySQL in place of SQLite, as in "tidings:PASSWORD@tcp(127.0.0.1:3306)/tidings".
mysql_dsn: ""
# The most connections that one process opens.
mysql_pool: 16

# Use Redis for dedup and live wake-ups, as in "redis://:PASSWORD@127.0.0.1:6379/0".
# For Sentinel: "redis://HOST:26379/0?master_name=NAME&addr=OTHER_HOST:26379&password=PASSWORD".
redis_url: ""
# Partitions of each topic on the redis transport.
redis_partitions: 8
# A Redis list onto which the forum pushes events. Off when empty.
intake_list: ""

# memory, kafka or redis. When empty: kafka if there are brokers, else memory.
transport: ""
# Put before every topic, group and Redis key, as in "forum-".
prefix: ""
# Your own topics, beside the built-in ones.
topics: []
# Other names for built-in topics on the broker, as in [post=publish, delete=tidings-delete].
topic_names: []

# At least 32 bytes each. List two while rotating, the new one first. On SQLite they are generated
# once into data_dir. With MySQL they are required.
jwt_secret: []
service_key: []
# At least 16 bytes. Opens /metrics and nothing else.
metrics_key: ""

# The frontend's origins, as in [https://forum.example.com].
cors_origins: []
# Let visitors read public posts' comments and counts, and profiles.
public_reads: false
# users, or backend to take comments only through the forum, so that its filters apply.
comment_writes: users
# Whose comments wait for approval: none, first (until a user has one approved) or all.
comment_review: none
# A file of words, one a line. A comment that holds any of them waits for approval.
review_words:

# Where the forum answers questions about users, posts and comments that Tidings does not know.
# It needs webhook.secret.
lookup_url:
# Links for whatever has no url, as in /discuss/detail/{postId}#comment-{commentId} and /user/profile/{userId}.
post_url:
user_url:
# Where users reach Tidings, and where they reach the forum. Mail needs both, and push the first.
public_url:
site_url:
# The time zone of a user who has none, for quiet hours and daily digests.
time_zone: UTC

# Send mail through "smtp://USER:PASSWORD@HOST:587", or smtps://. Off when empty.
smtp_url: ""
# A PEM file of the authority to trust in place of the system's.
smtp_ca_file: ""
# Send Web Push, signed with this key from `tidings push key`. Off when empty.
vapid_key: ""
# The push services that subscriptions may name. Those of the browsers when empty.
push_hosts: []

# The language of notifications for a user who has none: en, zh-CN or one in locales_dir.
locale: en
# A directory of language files, such as fr.json, that add languages or override phrases.
locales_dir: ""

# The forum's own notification types, and new words for built-in ones. See docs/types.md.
types:
  # badge:
  #   label: {en: Badges, zh-CN: 徽章}
  #   text: {en: "You earned the {badge} badge", zh-CN: "你获得了{badge}徽章"}
  #   url: /badges/{badge}

# Writes a second for each user (0 is no limit), and how many may come at once.
write_rate: 20
write_burst: 200
# HTTP connections of one process. Live streams may take three quarters of them.
max_connections: 16000
# Megabytes of rows and answers that a process keeps for reads. 0 keeps none.
cache_mb: 64
# Recipients a second of a mass send. 0 is no cap.
fanout_rate: 0
# Delete notifications older than this, as in 90d. 0 keeps them.
retention: 0

# debug, info, warn or error.
log_level: info
# text or json.
log_format: text
# Serve Go's profiler on this loopback address. Off when empty.
pprof_addr: ""

kafka:
  # As in [kafka-1:9092, kafka-2:9092].
  brokers: []
  # For the topics that Tidings creates. A replication of 0 is 3, or fewer if the cluster has fewer brokers.
  partitions: 3
  replication: 0
  # none, gzip, snappy, lz4 or zstd.
  compression: none
  # How long a silent worker keeps its partitions.
  session_timeout: 10s

  # Naming any of the files below turns TLS on too.
  tls: false
  # PEM files: the authority to trust in place of the system's, and a client certificate with its key.
  tls_ca_file: ""
  tls_cert_file: ""
  tls_key_file: ""

  # plain, scram-sha-256 or scram-sha-512. Off when empty.
  sasl_mechanism: ""
  sasl_username: ""
  sasl_password: ""

webhook:
  # Where each new notification is posted. Off when empty.
  url: ""
  # Make one with: echo "whsec_$(openssl rand -base64 32)"
  # List two while rotating.
  secret: []
  # The most deliveries under way in one process.
  concurrency: 64
  # The types to send, as in [reply, mention]. Every type when empty.
  types: []
  timeout: 15s

mail:
  # As in "Example Forum <forum@example.com>".
  from: ""
  # How long a user has to see a notification before it is mailed.
  delay: 10m
  # Mails a second from one process. 0 is no cap.
  rate: 0
  # The most connections that one process opens to the mail server.
  connections: 8
  # A directory whose digest.html and digest.txt replace the built-in templates.
  templates_dir: ""
