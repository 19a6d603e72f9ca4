package gmall

import "fmt"

// The codes of order_info.order_status.
const (
	unpaid    = "1001"
	paid      = "1002"
	cancelled = "1003"
	finished  = "1004"
	refunded  = "1006"
)

type order struct {
	id     int64
	status string
}

func (s *Shop) placeOrder(x *step) {
	user := s.someUser()
	var spent *coupon
	if len(s.coupons) > 0 {
		spent = take(s, &s.coupons)
		user = spent.user
	}
	id := x.exec(`INSERT INTO order_info (consignee_tel, order_status, user_id, payment_way, delivery_address, out_trade_no,
			create_time, expire_time, province_id, feight_fee, feight_fee_reduce)
		VALUES (?, ?, ?, '3501', ?, ?, ?, ? + INTERVAL 2 DAY, ?, 8, 8)`,
		fmt.Sprint(Private, user), unpaid, user, fmt.Sprintf("第%d大街%d号楼", 1+s.random.IntN(20), 1+s.random.IntN(40)),
		fmt.Sprint(s.random.Int64N(1e15)), x.now, x.now, 1+s.random.IntN(6))

	var detail int64
	for range 1 + s.random.IntN(3) {
		count := 1 + s.random.IntN(3)
		detail = x.exec(`INSERT INTO order_detail (order_id, sku_id, sku_name, order_price, sku_num, create_time, source_type, split_total_amount)
			SELECT ?, id, sku_name, price, ?, ?, '2401', price * ? FROM sku_info WHERE id = ?`, id, count, x.now, count, s.someSKU())
	}
	x.exec(`UPDATE order_detail SET split_activity_amount = 50, split_total_amount = split_total_amount - 50
		WHERE order_id = ? AND split_total_amount >= 1000`, id)
	x.exec(`INSERT INTO order_detail_activity (order_id, order_detail_id, activity_id, activity_rule_id, sku_id, create_time)
		SELECT order_id, id, 1, 1, sku_id, create_time FROM order_detail WHERE order_id = ? AND split_activity_amount > 0`, id)
	if spent != nil {
		x.exec("UPDATE order_detail SET split_coupon_amount = 10, split_total_amount = split_total_amount - 10 WHERE id = ?", detail)
		x.exec(`INSERT INTO order_detail_coupon (order_id, order_detail_id, coupon_id, coupon_use_id, sku_id, create_time)
			SELECT order_id, id, 1, ?, sku_id, create_time FROM order_detail WHERE id = ?`, spent.id, detail)
		x.exec("UPDATE coupon_use SET order_id = ?, coupon_status = '1402', using_time = ? WHERE id = ?", id, x.now, spent.id)
	}
	x.exec(`UPDATE order_info, (SELECT SUM(split_total_amount) total, SUM(order_price * sku_num) original,
				SUM(split_activity_amount) activity, SUM(split_coupon_amount) coupon FROM order_detail WHERE order_id = ?) sums
		SET total_amount = total, original_total_amount = original,
			activity_reduce_amount = COALESCE(activity, 0), coupon_reduce_amount = COALESCE(coupon, 0)
		WHERE id = ?`, id, id)
	x.exec("UPDATE cart_info SET is_ordered = 1, order_time = ?, operate_time = ? WHERE user_id = ? AND is_ordered = 0", x.now, x.now, user)
	logStatus(x, id, unpaid)
	s.orders = append(s.orders, &order{id, unpaid})
}

// backlog orders are always left waiting, so that some change on a later day than they were placed.
const backlog = 5

func (s *Shop) advanceOrder(x *step) {
	if len(s.orders) <= backlog {
		return
	}
	o := take(s, &s.orders)
	if o.status == unpaid {
		o.status = pick(s, paid, paid, paid, paid, cancelled)
	} else {
		o.status = pick(s, finished, finished, refunded)
	}
	x.exec("UPDATE order_info SET order_status = ?, operate_time = ? WHERE id = ?", o.status, x.now, o.id)
	logStatus(x, o.id, o.status)
	switch o.status {
	case paid:
		s.pay(x, o.id)
		s.orders = append(s.orders, o)
	case finished:
		s.deliver(x, o.id)
	case refunded:
		refund(x, o.id)
	}
}

func logStatus(x *step, order int64, status string) {
	x.exec("INSERT INTO order_status_log (order_id, order_status, operate_time) VALUES (?, ?, ?)", order, status, x.now)
}

func (s *Shop) pay(x *step, order int64) {
	x.exec(`INSERT INTO payment_info (out_trade_no, order_id, user_id, payment_type, trade_no, total_amount, subject, payment_status, create_time)
		SELECT out_trade_no, id, user_id, ?, CONCAT('P', out_trade_no), total_amount, CONCAT('订单', id), '1601', ?
		FROM order_info WHERE id = ?`, pick(s, "1101", "1102"), x.now, order)
	x.exec("UPDATE coupon_use SET coupon_status = '1403', used_time = ? WHERE order_id = ?", x.now, order)
}

func (s *Shop) deliver(x *step, order int64) {
	x.exec("UPDATE payment_info SET payment_status = '1602', callback_time = ? WHERE order_id = ?", x.now, order)
	x.exec("UPDATE order_info SET tracking_no = CONCAT('T', out_trade_no) WHERE id = ?", order)
	x.exec(`INSERT INTO comment_info (user_id, sku_id, spu_id, order_id, appraise, create_time)
		SELECT o.user_id, d.sku_id, k.spu_id, o.id, ?, ?
		FROM order_info o JOIN order_detail d ON d.order_id = o.id JOIN sku_info k ON k.id = d.sku_id
		WHERE o.id = ? ORDER BY d.id`, pick(s, "1201", "1201", "1202", "1203"), x.now, order)
}

// refund opens a refund for each detail of the order, and settles those of earlier orders.
func refund(x *step, order int64) {
	x.exec("UPDATE refund_payment SET refund_status = '0705', callback_time = ? WHERE callback_time IS NULL", x.now)
	x.exec("UPDATE order_refund_info SET refund_status = '0705' WHERE refund_status = '0701'")
	const details = " FROM order_info o JOIN order_detail d ON d.order_id = o.id WHERE o.id = ? ORDER BY d.id"
	x.exec(`INSERT INTO order_refund_info (user_id, order_id, sku_id, refund_type, refund_num, refund_amount, refund_reason_type, refund_status, create_time)
		SELECT o.user_id, o.id, d.sku_id, '1502', d.sku_num, d.split_total_amount, '1301', '0701', ?`+details, x.now, order)
	x.exec(`INSERT INTO refund_payment (out_trade_no, order_id, sku_id, payment_type, trade_no, total_amount, subject, refund_status, create_time)
		SELECT o.out_trade_no, o.id, d.sku_id, '1101', CONCAT('R', d.id), d.split_total_amount, '退款', '0701', ?`+details, x.now, order)
}
