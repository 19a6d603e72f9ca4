-- What the shop has before its first customer.

INSERT INTO base_region VALUES (1, '华北'), (2, '华东'), (3, '华南'), (4, '西南');

INSERT INTO base_province VALUES
  (1, '北京', 1, '110000', 'CN-11', 'CN-BJ'), (2, '天津', 1, '120000', 'CN-12', 'CN-TJ'),
  (3, '上海', 2, '310000', 'CN-31', 'CN-SH'), (4, '浙江', 2, '330000', 'CN-33', 'CN-ZJ'),
  (5, '广东', 3, '440000', 'CN-44', 'CN-GD'), (6, '四川', 4, '510000', 'CN-51', 'CN-SC');

-- Without a key, nothing stops a row from being there twice.
INSERT INTO base_dic (dic_code, dic_name, parent_code) VALUES
  ('10', '订单状态', NULL), ('1001', '未支付', '10'), ('1002', '已支付', '10'), ('1003', '已取消', '10'),
  ('1004', '已完成', '10'), ('1006', '已退款', '10'), ('11', '支付方式', NULL), ('1101', '支付宝', '11'),
  ('1102', '微信', '11'), ('1102', '微信', '11'), ('12', '评价', NULL), ('1201', '好评', '12'),
  ('1202', '中评', '12'), ('1203', '差评', '12'), ('14', '优惠券状态', NULL), ('1401', '未使用', '14'),
  ('1402', '使用中', '14'), ('1403', '已使用', '14');

INSERT INTO base_category1 VALUES (1, '数码'), (2, '家居'), (3, '食品');
INSERT INTO base_category2 VALUES (1, '手机通讯', 1), (2, '厨房用具', 2), (3, '茶饮', 3);
INSERT INTO base_category3 VALUES (1, '手机', 1), (2, '耳机', 1), (3, '电饭煲', 2), (4, '绿茶', 3);
INSERT INTO base_trademark VALUES (1, '青松'), (2, '白鹭'), (3, '远山');

INSERT INTO spu_info VALUES (1, '青松手机', 1, 1), (2, '青松耳机', 2, 1), (3, '白鹭电饭煲', 3, 2), (4, '远山龙井', 4, 3);

INSERT INTO sku_info (id, spu_id, price, sku_name, sku_desc, weight, tm_id, category3_id, is_sale, create_time) VALUES
  (1, 1, 2999.00, '青松手机 黑色', '6.5英寸，双卡双待', 0.19, 1, 1, 1, '2020-06-01 09:00:00'),
  (2, 1, 3499.00, '青松手机 白色', '6.7英寸\t"旗舰"\n含充电器', 0.21, 1, 1, 1, '2020-06-01 09:00:00'),
  (3, 2, 199.90, '青松耳机 蓝色', '', 0.05, 1, 2, 1, '2020-06-02 10:30:00'),
  (4, 2, 259.50, '青松耳机 红色', NULL, 0.05, 1, 2, 1, '2020-06-02 10:30:00'),
  (5, 3, 329.00, '白鹭电饭煲 银色', '4升，可预约', 3.80, 2, 3, 1, '2020-06-05 14:00:00'),
  (6, 4, 88.88, '远山龙井 绿色', '明前茶，250克', 0.25, 3, 4, 1, '2020-06-08 08:15:00');

INSERT INTO sku_attr_value SELECT id, 1, spu_id, id, '产地', ELT(spu_id, '深圳', '东莞', '佛山', '杭州') FROM sku_info;
INSERT INTO sku_sale_attr_value SELECT id, id, spu_id, id, 1, '颜色', SUBSTRING_INDEX(sku_name, ' ', -1) FROM sku_info;

INSERT INTO activity_info VALUES (1, '年中满减', '3101', '2020-06-10 00:00:00', '2020-06-20 23:59:59', '2020-06-09 18:00:00');
INSERT INTO activity_rule VALUES (1, 1, '3101', 1000.00, NULL, 50.00, NULL, 1);

INSERT INTO coupon_info VALUES
  (1, '新人立减十元', '3201', 0.00, NULL, NULL, 10.00, NULL, '2020-06-09 18:00:00', '3301', 100000, 0,
   '2020-06-10 00:00:00', '2020-12-31 23:59:59', NULL, '2020-12-31 23:59:59');
