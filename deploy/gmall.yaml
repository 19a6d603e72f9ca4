# Daybook for the gmall warehouse. It replaces the 27 nightly Sqoop jobs: the same tables,
# columns and folders, all cut at one moment, with no nightly scan of MySQL.
#
#   daybook run -c gmall.yaml                  # the service
#   daybook wait -c gmall.yaml --timeout 30m   # in the scheduler, ahead of the Hive loads
#
# Set source.url and lake.root for your hosts. For systemd, save it as /etc/daybook/daybook.yaml.

name: gmall

source:
  # The account needs SELECT, LOCK TABLES, REPLICATION SLAVE and REPLICATION CLIENT.
  url: mysql://daybook@localhost:3306/gmall
  password_file: ${CREDENTIALS_DIRECTORY}/daybook.password  # outside systemd, this file's folder

lake:
  root: hdfs://localhost:8020/origin_data/gmall
  path: "db/{table}/{day}"
  # What Sqoop wrote, and so what the Hive tables declare: tabs between fields, \N for NULL, no escapes,
  # true and false for a TINYINT(1), and LZO with its index. A tab or line break in a value becomes a
  # space, where Sqoop let it shift the columns.
  format: text
  compression: lzo
  text: {delimiter: "\t", null_string: '\N', special_characters: space, tinyint1: boolean}
  # LOAD DATA moves the files away, so Hive's user must be able to write in their folders. Before the
  # first run, give lake.root a group that Hive's user is in:
  #   hdfs dfs -chgrp -R hive /origin_data/gmall
  dir_mode: "0775"
  # Use skip if the warehouse already has its history: the first day holds every row of each table.
  first_day: publish

calendar:
  timezone: Asia/Shanghai
  # Cut at 00:05, so that an order stamped 23:59:59 and committed just after midnight is in its own day.
  grace: 5m
  # For mock data, set this to manual and close each day with: daybook sync 2020-06-14
  close: clock

# Hive binds columns by position, so each table lists its own, in order. Columns that are not listed,
# such as passwords and consignees, never reach the lake. Tables that are not listed are not captured.
tables:
  # Fixed lists: landed on the first day only.
  - match: base_province
    strategy: once
    columns: [id, name, region_id, area_code, iso_code, iso_3166_2]
  - match: base_region
    strategy: once
    columns: [id, region_name]

  # Every row, every day.
  - match: activity_info
    strategy: full
    columns: [id, activity_name, activity_type, start_time, end_time, create_time]
  - match: activity_rule
    strategy: full
    columns: [id, activity_id, activity_type, condition_amount, condition_num, benefit_amount,
              benefit_discount, benefit_level]
  - match: base_category1
    strategy: full
    columns: [id, name]
  - match: base_category2
    strategy: full
    columns: [id, name, category1_id]
  - match: base_category3
    strategy: full
    columns: [id, name, category2_id]
  - match: base_dic
    strategy: full
    columns: [dic_code, dic_name, parent_code, create_time, operate_time]
  - match: base_trademark
    strategy: full
    columns: [id, tm_name]
  - match: cart_info
    strategy: full
    columns: [id, user_id, sku_id, cart_price, sku_num, sku_name, create_time, operate_time, is_ordered,
              order_time, source_type, source_id]
  - match: coupon_info
    strategy: full
    columns: [id, coupon_name, coupon_type, condition_amount, condition_num, activity_id, benefit_amount,
              benefit_discount, create_time, range_type, limit_num, taken_count, start_time, end_time,
              operate_time, expire_time]
  - match: favor_info
    strategy: full
    columns: [id, user_id, sku_id, spu_id, is_cancel, create_time, cancel_time]
  - match: sku_attr_value
    strategy: full
    columns: [id, attr_id, value_id, sku_id, attr_name, value_name]
  - match: sku_info
    strategy: full
    columns: [id, spu_id, price, sku_name, sku_desc, weight, tm_id, category3_id, is_sale, create_time]
  - match: sku_sale_attr_value
    strategy: full
    columns: [id, sku_id, spu_id, sale_attr_value_id, sale_attr_id, sale_attr_name, sale_attr_value_name]
  - match: spu_info
    strategy: full
    columns: [id, spu_name, category3_id, tm_id]

  # Facts that do not change: the rows dated that day.
  - match: comment_info
    strategy: incremental
    day_columns: [create_time]
    columns: [id, user_id, sku_id, spu_id, order_id, appraise, create_time]
  - match: order_detail
    strategy: incremental
    day_columns: [create_time]
    columns: [id, order_id, sku_id, sku_name, order_price, sku_num, create_time, source_type, source_id,
              split_total_amount, split_activity_amount, split_coupon_amount]
  - match: order_detail_activity
    strategy: incremental
    day_columns: [create_time]
    columns: [id, order_id, order_detail_id, activity_id, activity_rule_id, sku_id, create_time]
  - match: order_detail_coupon
    strategy: incremental
    day_columns: [create_time]
    columns: [id, order_id, order_detail_id, coupon_id, coupon_use_id, sku_id, create_time]
  - match: order_refund_info
    strategy: incremental
    day_columns: [create_time]
    columns: [id, user_id, order_id, sku_id, refund_type, refund_num, refund_amount, refund_reason_type,
              refund_status, create_time]
  - match: order_status_log
    strategy: incremental
    day_columns: [operate_time]
    columns: [id, order_id, order_status, operate_time]

  # Rows with any of their day_columns on that day, one per key, as they stood at the cut.
  - match: coupon_use
    strategy: changed
    # expire_time is written in advance; the row lands again on that day.
    day_columns: [get_time, using_time, used_time, expire_time]
    columns: [id, coupon_id, user_id, order_id, coupon_status, get_time, using_time, used_time, expire_time]
  - match: order_info
    strategy: changed
    day_columns: [create_time, operate_time]
    columns: [id, total_amount, order_status, user_id, payment_way, delivery_address, out_trade_no,
              create_time, operate_time, expire_time, tracking_no, province_id, activity_reduce_amount,
              coupon_reduce_amount, original_total_amount, feight_fee, feight_fee_reduce]
  - match: payment_info
    strategy: changed
    day_columns: [create_time, callback_time]
    columns: [id, out_trade_no, order_id, user_id, payment_type, trade_no, total_amount, subject,
              payment_status, create_time, callback_time]
  - match: refund_payment
    strategy: changed
    day_columns: [create_time, callback_time]
    columns: [id, out_trade_no, order_id, sku_id, payment_type, trade_no, total_amount, subject,
              refund_status, create_time, callback_time]
  - match: user_info
    strategy: changed
    day_columns: [create_time, operate_time]
    columns: [id, login_name, nick_name, name, phone_num, email, user_level, birthday, gender, create_time,
              operate_time]
