package gmall

import (
	"fmt"
	"strings"
)

// Table is what the warehouse's nightly job exports of one table.
type Table struct {
	Name       string
	Strategy   string
	DayColumns []string // the date columns in the job's WHERE
	Columns    []string
}

// Nightly gives the condition of the job's SELECT for a day, or false where the job does not run. The first day
// takes every row.
func (t Table) Nightly(day string, first bool) (where string, runs bool) {
	if first || len(t.DayColumns) == 0 {
		return "TRUE", first || t.Strategy != "once"
	}
	conditions := make([]string, len(t.DayColumns))
	for i, column := range t.DayColumns {
		conditions[i] = fmt.Sprintf("DATE_FORMAT(%s, '%%Y-%%m-%%d') = '%s'", column, day)
	}
	return strings.Join(conditions, " OR "), true
}

func table(name, strategy, dayColumns, columns string) Table {
	return Table{name, strategy, strings.Fields(dayColumns), strings.Fields(columns)}
}

// Tables returns the 27 tables, by name.
func Tables() []Table {
	return []Table{
		table("activity_info", "full", "", "id activity_name activity_type start_time end_time create_time"),
		table("activity_rule", "full", "",
			"id activity_id activity_type condition_amount condition_num benefit_amount benefit_discount benefit_level"),
		table("base_category1", "full", "", "id name"),
		table("base_category2", "full", "", "id name category1_id"),
		table("base_category3", "full", "", "id name category2_id"),
		table("base_dic", "full", "", "dic_code dic_name parent_code create_time operate_time"),
		table("base_province", "once", "", "id name region_id area_code iso_code iso_3166_2"),
		table("base_region", "once", "", "id region_name"),
		table("base_trademark", "full", "", "id tm_name"),
		table("cart_info", "full", "",
			"id user_id sku_id cart_price sku_num sku_name create_time operate_time is_ordered order_time source_type source_id"),
		table("comment_info", "incremental", "create_time", "id user_id sku_id spu_id order_id appraise create_time"),
		table("coupon_info", "full", "",
			"id coupon_name coupon_type condition_amount condition_num activity_id benefit_amount benefit_discount create_time range_type limit_num taken_count start_time end_time operate_time expire_time"),
		table("coupon_use", "changed", "get_time using_time used_time expire_time",
			"id coupon_id user_id order_id coupon_status get_time using_time used_time expire_time"),
		table("favor_info", "full", "", "id user_id sku_id spu_id is_cancel create_time cancel_time"),
		table("order_detail", "incremental", "create_time",
			"id order_id sku_id sku_name order_price sku_num create_time source_type source_id split_total_amount split_activity_amount split_coupon_amount"),
		table("order_detail_activity", "incremental", "create_time",
			"id order_id order_detail_id activity_id activity_rule_id sku_id create_time"),
		table("order_detail_coupon", "incremental", "create_time",
			"id order_id order_detail_id coupon_id coupon_use_id sku_id create_time"),
		table("order_info", "changed", "create_time operate_time",
			"id total_amount order_status user_id payment_way delivery_address out_trade_no create_time operate_time expire_time tracking_no province_id activity_reduce_amount coupon_reduce_amount original_total_amount feight_fee feight_fee_reduce"),
		table("order_refund_info", "incremental", "create_time",
			"id user_id order_id sku_id refund_type refund_num refund_amount refund_reason_type refund_status create_time"),
		table("order_status_log", "incremental", "operate_time", "id order_id order_status operate_time"),
		table("payment_info", "changed", "create_time callback_time",
			"id out_trade_no order_id user_id payment_type trade_no total_amount subject payment_status create_time callback_time"),
		table("refund_payment", "changed", "create_time callback_time",
			"id out_trade_no order_id sku_id payment_type trade_no total_amount subject refund_status create_time callback_time"),
		table("sku_attr_value", "full", "", "id attr_id value_id sku_id attr_name value_name"),
		table("sku_info", "full", "",
			"id spu_id price sku_name sku_desc weight tm_id category3_id is_sale create_time"),
		table("sku_sale_attr_value", "full", "",
			"id sku_id spu_id sale_attr_value_id sale_attr_id sale_attr_name sale_attr_value_name"),
		table("spu_info", "full", "", "id spu_name category3_id tm_id"),
		table("user_info", "changed", "create_time operate_time",
			"id login_name nick_name name phone_num email user_level birthday gender create_time operate_time"),
	}
}
