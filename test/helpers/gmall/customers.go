package gmall

import "fmt"

const skus = 6

type coupon struct{ id, user int64 }

func (s *Shop) someUser() int64 { return 1 + s.random.Int64N(s.users) }
func (s *Shop) someSKU() int    { return 1 + s.random.IntN(skus) }

func (s *Shop) register(x *step) {
	s.users++
	login := fmt.Sprintf("user%d", s.users)
	x.exec(`INSERT INTO user_info (id, login_name, passwd, nick_name, name, phone_num, email, user_level, birthday, gender, create_time)
		VALUES (?, ?, ?, ?, ?, ?, ?, '1', '1960-01-01' + INTERVAL ? DAY, ?, ?)`,
		s.users, login, Private+login, pick(s, "小鱼", "阿木", "大海", ""), fmt.Sprintf("顾客%d", s.users),
		fmt.Sprintf("100%08d", s.users), login+"@example.com", s.random.IntN(15000), pick[any](s, "M", "F", nil), x.now)
}

// editProfile sometimes changes only a private column, and no date: the nightly job does not see that.
func (s *Shop) editProfile(x *step) {
	if s.random.IntN(3) == 0 {
		x.exec("UPDATE user_info SET passwd = ? WHERE id = ?", Private+x.now, s.someUser())
		return
	}
	x.exec("UPDATE user_info SET user_level = user_level + 1, operate_time = ? WHERE id = ?", x.now, s.someUser())
}

// takeCoupon writes a row dated ahead, which is due again on the day it expires.
func (s *Shop) takeCoupon(x *step) {
	user := s.someUser()
	id := x.exec(`INSERT INTO coupon_use (coupon_id, user_id, coupon_status, get_time, expire_time)
		VALUES (1, ?, '1401', ?, ? + INTERVAL ? DAY)`, user, x.now, x.now, 1+s.random.IntN(2))
	x.exec("UPDATE coupon_info SET taken_count = taken_count + 1, operate_time = ? WHERE id = 1", x.now)
	if id%2 == 1 { // the others expire untouched
		s.coupons = append(s.coupons, &coupon{id, user})
	}
}

func (s *Shop) browse(x *step) {
	if s.random.IntN(3) == 0 {
		x.exec(`INSERT INTO favor_info (user_id, sku_id, spu_id, is_cancel, create_time)
			SELECT ?, id, spu_id, 0, ? FROM sku_info WHERE id = ?`, s.someUser(), x.now, s.someSKU())
	}
	x.exec(`INSERT INTO cart_info (user_id, sku_id, cart_price, sku_num, sku_name, create_time, is_ordered, source_type)
		SELECT ?, id, price, ?, sku_name, ?, 0, '2401' FROM sku_info WHERE id = ?`, s.someUser(), 1+s.random.IntN(3), x.now, s.someSKU())
}

func (s *Shop) tidyUp(x *step) {
	x.exec("DELETE FROM cart_info ORDER BY id LIMIT 2")
	x.exec("UPDATE favor_info SET is_cancel = 1, cancel_time = ? WHERE is_cancel = 0 ORDER BY id LIMIT 1", x.now)
	x.exec("DELETE FROM comment_info WHERE appraise = '1203' ORDER BY id DESC LIMIT 1")
}

// tendCatalogue also inserts, updates and deletes in a table without a key.
func (s *Shop) tendCatalogue(x *step) {
	x.exec("UPDATE sku_info SET price = price + ? / 100 WHERE id = ?", 1+s.random.IntN(999), s.someSKU())
	x.exec("DELETE FROM base_dic WHERE parent_code = '99' ORDER BY create_time LIMIT 1")
	x.exec(`INSERT INTO base_dic (dic_code, dic_name, parent_code, create_time)
		VALUES ('9901', '今日推荐', '99', ?), ('9901', '今日推荐', '99', ?)`, x.now, x.now)
	x.exec("UPDATE base_dic SET operate_time = ? WHERE dic_code = '1102'", x.now)
}
