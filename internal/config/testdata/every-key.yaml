# Every key, each away from its default. 订单
name: shop
source:
  url: mysql://daybook@db1:3307/gmall
  password_file: secrets/mysql
  on_purged: reread
  server_id: 4294967295
  tls:
    ca_file: /etc/ssl/ca.pem
    cert_file: client.pem
    key_file: client.key
    server_name: db.example.com
    verify: false
snapshot:
  workers: 8
  rows_per_second: 50000
lake:
  root: hdfs://namenode:8020/origin_data
  path: "{table}/{day}/{time}"
  format: text
  compression: lzo
  timestamps: micros
  text: {delimiter: "|", null_string: '', special_characters: drop, tinyint1: boolean}
  first_day: skip
  checkpoint_interval: 90s
  refresh: 10m
  keep_state_days: 7
  lease: 1m
  file_mode: 0664
  dir_mode: 0775
  kerberos:
    principal: daybook@EXAMPLE.COM
    keytab: daybook.keytab
    krb5_conf: /etc/krb5.conf
calendar:
  timezone: Asia/Shanghai
  day_starts: "04:00:00"
  period: 15m
  grace: 5m
  close: manual
  replica_idle: 1h
mask_key_file: secrets/mask
tables:
  - match: order_info
    database: "shop_*"
    strategy: changed
    day_columns: [create_time, operate_time]
    columns: [id, total_amount, consignee_tel]
    where: "total_amount > 0"
    computed: {tax: "total_amount * 0.1", Net: total_amount - 1}
    mask: {consignee_tel: hash}
    deletes: mark
    outputs: [lake, kafka]
    as: "all_{table}"
    source_column: shard
    optional: true
  - {match: order_info, also: true, as: order_info_log, strategy: changelog}
  - match: "*"
    exclude_columns: [passwd]
kafka:
  brokers: [kafka1, "kafka2:9093"]
  topic: "cdc.{table}"
  format: debezium-schema
  compression: zstd
  create_topics: false
  shared_keys: true
  partitions: 6
  replication_factor: 3
  tls: true
  sasl:
    mechanism: scram-sha-512
    username: feed
    password_file: secrets/kafka
elasticsearch:
  url: https://search1:9200/
  index: "shop-{table}"
  username: indexer
  password_file: secrets/search
  tls: {}
  documents_per_second: 2000
  adopt: true
http: ""
memory: 1.5GiB
scratch: spool
log:
  format: json
  level: debug
on_close: 'notify "${DAYBOOK_DAY}"'
