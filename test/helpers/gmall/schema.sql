-- The shop's tables. Columns marked private are not exported, and must never land.

CREATE TABLE activity_info (
  id BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  activity_name VARCHAR(200),
  activity_type VARCHAR(20),
  start_time DATETIME,
  end_time DATETIME,
  create_time DATETIME
) DEFAULT CHARSET = utf8;

CREATE TABLE activity_rule (
  id BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  activity_id BIGINT,
  activity_type VARCHAR(20),
  condition_amount DECIMAL(16,2),
  condition_num INT,
  benefit_amount DECIMAL(16,2),
  benefit_discount DECIMAL(16,2),
  benefit_level INT
) DEFAULT CHARSET = utf8;

CREATE TABLE base_category1 (
  id BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  name VARCHAR(200)
) DEFAULT CHARSET = utf8;

CREATE TABLE base_category2 (
  id BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  name VARCHAR(200),
  category1_id BIGINT
) DEFAULT CHARSET = utf8;

CREATE TABLE base_category3 (
  id BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  name VARCHAR(200),
  category2_id BIGINT
) DEFAULT CHARSET = utf8;

CREATE TABLE base_dic (
  dic_code VARCHAR(20),
  dic_name VARCHAR(200),
  internal_note VARCHAR(200) DEFAULT 'PRIVATE-internal_note' COMMENT 'private',
  parent_code VARCHAR(20),
  create_time DATETIME,
  operate_time DATETIME
) DEFAULT CHARSET = utf8;

CREATE TABLE base_province (
  id BIGINT,
  name VARCHAR(200),
  region_id BIGINT,
  area_code VARCHAR(20),
  iso_code VARCHAR(20),
  iso_3166_2 VARCHAR(20)
) DEFAULT CHARSET = utf8;

CREATE TABLE base_region (
  id BIGINT,
  region_name VARCHAR(200)
) DEFAULT CHARSET = utf8;

CREATE TABLE base_trademark (
  id BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  tm_name VARCHAR(200)
) DEFAULT CHARSET = utf8;

CREATE TABLE cart_info (
  id BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  user_id BIGINT,
  sku_id BIGINT,
  cart_price DECIMAL(16,2),
  sku_num INT,
  sku_name VARCHAR(200),
  create_time DATETIME,
  operate_time DATETIME,
  is_ordered TINYINT,
  order_time DATETIME,
  source_type VARCHAR(20),
  source_id BIGINT
) DEFAULT CHARSET = utf8;

CREATE TABLE comment_info (
  id BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  user_id BIGINT,
  sku_id BIGINT,
  spu_id BIGINT,
  order_id BIGINT,
  appraise VARCHAR(20),
  comment_txt VARCHAR(200) DEFAULT 'PRIVATE-comment_txt' COMMENT 'private',
  create_time DATETIME
) DEFAULT CHARSET = utf8;

CREATE TABLE coupon_info (
  id BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  coupon_name VARCHAR(200),
  coupon_type VARCHAR(20),
  condition_amount DECIMAL(16,2),
  condition_num INT,
  activity_id BIGINT,
  benefit_amount DECIMAL(16,2),
  benefit_discount DECIMAL(16,2),
  create_time DATETIME,
  range_type VARCHAR(20),
  limit_num INT,
  taken_count INT,
  start_time DATETIME,
  end_time DATETIME,
  operate_time DATETIME,
  expire_time DATETIME
) DEFAULT CHARSET = utf8;

CREATE TABLE coupon_use (
  id BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  coupon_id BIGINT,
  user_id BIGINT,
  order_id BIGINT,
  coupon_status VARCHAR(20),
  get_time DATETIME,
  using_time DATETIME,
  used_time DATETIME,
  expire_time DATETIME
) DEFAULT CHARSET = utf8;

CREATE TABLE favor_info (
  id BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  user_id BIGINT,
  sku_id BIGINT,
  spu_id BIGINT,
  is_cancel TINYINT,
  create_time DATETIME,
  cancel_time DATETIME
) DEFAULT CHARSET = utf8;

CREATE TABLE order_detail (
  id BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  order_id BIGINT,
  sku_id BIGINT,
  sku_name VARCHAR(200),
  order_price DECIMAL(16,2),
  sku_num INT,
  create_time DATETIME,
  source_type VARCHAR(20),
  source_id BIGINT,
  split_total_amount DECIMAL(16,2),
  split_activity_amount DECIMAL(16,2),
  split_coupon_amount DECIMAL(16,2),
  KEY (order_id)
) DEFAULT CHARSET = utf8;

CREATE TABLE order_detail_activity (
  id BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  order_id BIGINT,
  order_detail_id BIGINT,
  activity_id BIGINT,
  activity_rule_id BIGINT,
  sku_id BIGINT,
  create_time DATETIME
) DEFAULT CHARSET = utf8;

CREATE TABLE order_detail_coupon (
  id BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  order_id BIGINT,
  order_detail_id BIGINT,
  coupon_id BIGINT,
  coupon_use_id BIGINT,
  sku_id BIGINT,
  create_time DATETIME
) DEFAULT CHARSET = utf8;

CREATE TABLE order_info (
  id BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  consignee VARCHAR(200) DEFAULT 'PRIVATE-consignee' COMMENT 'private',
  consignee_tel VARCHAR(200) DEFAULT 'PRIVATE-consignee_tel' COMMENT 'private',
  total_amount DECIMAL(16,2),
  order_status VARCHAR(20),
  user_id BIGINT,
  payment_way VARCHAR(20),
  delivery_address VARCHAR(1000),
  order_comment VARCHAR(200) DEFAULT 'PRIVATE-order_comment' COMMENT 'private',
  out_trade_no VARCHAR(200),
  create_time DATETIME,
  operate_time DATETIME,
  expire_time DATETIME,
  tracking_no VARCHAR(200),
  province_id BIGINT,
  activity_reduce_amount DECIMAL(16,2),
  coupon_reduce_amount DECIMAL(16,2),
  original_total_amount DECIMAL(16,2),
  feight_fee DECIMAL(16,2),
  feight_fee_reduce DECIMAL(16,2)
) DEFAULT CHARSET = utf8;

CREATE TABLE order_refund_info (
  id BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  user_id BIGINT,
  order_id BIGINT,
  sku_id BIGINT,
  refund_type VARCHAR(20),
  refund_num INT,
  refund_amount DECIMAL(16,2),
  refund_reason_type VARCHAR(20),
  refund_reason_txt VARCHAR(200) DEFAULT 'PRIVATE-refund_reason_txt' COMMENT 'private',
  refund_status VARCHAR(20),
  create_time DATETIME
) DEFAULT CHARSET = utf8;

CREATE TABLE order_status_log (
  id BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  order_id BIGINT,
  order_status VARCHAR(20),
  operate_time DATETIME
) DEFAULT CHARSET = utf8;

CREATE TABLE payment_info (
  id BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  out_trade_no VARCHAR(200),
  order_id BIGINT,
  user_id BIGINT,
  payment_type VARCHAR(20),
  trade_no VARCHAR(200),
  total_amount DECIMAL(16,2),
  subject VARCHAR(200),
  payment_status VARCHAR(20),
  create_time DATETIME,
  callback_time DATETIME,
  callback_content VARCHAR(200) DEFAULT 'PRIVATE-callback_content' COMMENT 'private'
) DEFAULT CHARSET = utf8;

CREATE TABLE refund_payment (
  id BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  out_trade_no VARCHAR(200),
  order_id BIGINT,
  sku_id BIGINT,
  payment_type VARCHAR(20),
  trade_no VARCHAR(200),
  total_amount DECIMAL(16,2),
  subject VARCHAR(200),
  refund_status VARCHAR(20),
  create_time DATETIME,
  callback_time DATETIME,
  callback_content VARCHAR(200) DEFAULT 'PRIVATE-callback_content' COMMENT 'private'
) DEFAULT CHARSET = utf8;

CREATE TABLE sku_attr_value (
  id BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  attr_id BIGINT,
  value_id BIGINT,
  sku_id BIGINT,
  attr_name VARCHAR(200),
  value_name VARCHAR(200)
) DEFAULT CHARSET = utf8;

CREATE TABLE sku_info (
  id BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  spu_id BIGINT,
  price DECIMAL(16,2),
  supplier_terms VARCHAR(200) DEFAULT 'PRIVATE-supplier_terms' COMMENT 'private',
  sku_name VARCHAR(200),
  sku_desc VARCHAR(1000),
  weight DECIMAL(10,2),
  tm_id BIGINT,
  category3_id BIGINT,
  is_sale TINYINT,
  create_time DATETIME
) DEFAULT CHARSET = utf8;

CREATE TABLE sku_sale_attr_value (
  id BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  sku_id BIGINT,
  spu_id BIGINT,
  sale_attr_value_id BIGINT,
  sale_attr_id BIGINT,
  sale_attr_name VARCHAR(200),
  sale_attr_value_name VARCHAR(200)
) DEFAULT CHARSET = utf8;

CREATE TABLE spu_info (
  id BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  spu_name VARCHAR(200),
  category3_id BIGINT,
  tm_id BIGINT
) DEFAULT CHARSET = utf8;

CREATE TABLE user_info (
  id BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  login_name VARCHAR(200),
  passwd VARCHAR(200) DEFAULT 'PRIVATE-passwd' COMMENT 'private',
  nick_name VARCHAR(200),
  name VARCHAR(200),
  phone_num VARCHAR(20),
  email VARCHAR(200),
  head_img VARCHAR(200) DEFAULT 'PRIVATE-head_img' COMMENT 'private',
  id_card VARCHAR(200) DEFAULT 'PRIVATE-id_card' COMMENT 'private',
  user_level VARCHAR(20),
  birthday DATE,
  gender CHAR(1),
  create_time DATETIME,
  operate_time DATETIME
) DEFAULT CHARSET = utf8;
