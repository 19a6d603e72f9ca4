# Feeds the shop's orders and provinces to Kafka, and lands no partitions.
name: sales
source:
  url: ${SHOP_URL}
lake:
  root: ./state
tables:
  - {match: order_info, columns: [id, province_id, total_amount], outputs: [kafka]}
  - {match: base_province, columns: [id, name], outputs: [kafka]}
kafka:
  brokers: ["${KAFKA}"]
  topic: "${PREFIX}.{table}"
http: ""
