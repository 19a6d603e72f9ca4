package pqtest

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"daybook/internal/row"
)

// Orders makes the rows of a typical shop table for benchmarks: 17 columns, about 280 bytes a row, some Chinese.
func Orders(rows int) ([]row.Column, *row.Batch) {
	random := rand.New(rand.NewPCG(1, 2))
	letters := []rune("王李张刘陈杨黄赵吴周徐孙马朱胡郭何高林罗伟芳娜敏静丽强磊军洋")
	word := func(n int) string {
		w := make([]rune, n)
		for i := range w {
			w[i] = letters[random.IntN(len(letters))]
		}
		return string(w)
	}
	places, goods := make([]string, 200), make([]string, 50)
	for i := range places {
		places[i], goods[i%len(goods)] = word(9), word(10)
	}
	number := func(limit int64) func(*row.Vector) {
		return func(v *row.Vector) { v.AppendInt(random.Int64N(limit)) }
	}
	text := func(spell func() string) func(*row.Vector) {
		return func(v *row.Vector) { v.AppendBytes([]byte(spell())) }
	}
	moment := func(nullShare float64) func(*row.Vector) {
		return func(v *row.Vector) {
			if random.Float64() < nullShare {
				v.AppendNull()
				return
			}
			v.AppendInt(row.CivilOf(time.Unix(1_592_092_800+int64(v.Len())*9+random.Int64N(900), 0).UTC()).Pack())
		}
	}
	money := row.Type{Kind: row.Decimal, Name: "decimal", Length: 16, Scale: 2}
	dateTime := row.Type{Kind: row.DateTime, Name: "datetime"}
	fields := []struct {
		name string
		t    row.Type
		add  func(*row.Vector)
	}{
		{"id", row.BigIntType, func(v *row.Vector) { v.AppendInt(int64(v.Len())) }},
		{"consignee", row.StringType, text(func() string { return word(3) })},
		{"phone", row.StringType, text(func() string { return fmt.Sprint(13e9 + random.Int64N(7e9)) })},
		{"total", money, number(500_000)},
		{"status", row.StringType, text(func() string { return fmt.Sprint(1001 + random.IntN(6)) })},
		{"user", row.BigIntType, number(200_000)},
		{"payment", row.StringType, text(func() string { return fmt.Sprint(1101 + random.IntN(3)) })},
		{"address", row.StringType, text(func() string { return fmt.Sprint(places[random.IntN(200)], random.IntN(999), "号") })},
		{"trade", row.StringType, text(func() string { return fmt.Sprint(1e14 + random.Int64N(9e14)) })},
		{"goods", row.StringType, text(func() string { return fmt.Sprint(goods[random.IntN(50)], random.IntN(9), "件商品") })},
		{"created", dateTime, moment(0)},
		{"changed", dateTime, moment(0.2)},
		{"expires", dateTime, moment(0)},
		{"province", row.Type{Kind: row.Int, Name: "int"}, number(34)},
		{"coupon", money, number(900)},
		{"original", money, number(500_000)},
		{"freight", money, number(4)},
	}
	columns := make([]row.Column, len(fields))
	for i, f := range fields {
		columns[i] = row.Column{Name: f.name, Type: f.t}
	}
	b := row.NewBatch(columns)
	for i, f := range fields {
		for range rows {
			f.add(&b.Columns[i])
		}
	}
	return columns, b
}

// Measure runs work, which handles the batch once, and reports its speed in bytes and rows.
func Measure(b *testing.B, batch *row.Batch, work func() error) {
	b.SetBytes(int64(batch.Size()))
	b.ReportAllocs()
	for b.Loop() {
		if err := work(); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.N*batch.Len())/b.Elapsed().Seconds(), "rows/s")
}
