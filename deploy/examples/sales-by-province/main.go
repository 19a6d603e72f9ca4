// Command sales-by-province prints the shop's sales by province whenever they change. It keeps no orders: each
// event takes its before away and adds its after, which is right because every change arrives exactly once.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"maps"
	"math/big"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"
)

// image is a row of order_info or of base_province.
type image struct {
	ID         int64  `json:"id"`
	Name       string `json:"name"`
	ProvinceID int64  `json:"province_id"`
	// Cents is a DECIMAL(16,2) as Debezium spells it: base64 of the unscaled integer, in two's complement.
	Cents []byte `json:"total_amount"`
}

func (i *image) cents() int64 {
	var cents int64
	if len(i.Cents) > 0 && i.Cents[0] >= 0x80 {
		cents = -1
	}
	for _, b := range i.Cents {
		cents = cents<<8 | int64(b)
	}
	return cents
}

func main() {
	broker := flag.String("broker", "127.0.0.1:9092", "a broker's host:port")
	prefix := flag.String("prefix", "gmall", "what starts the topics' names")
	flag.Parse()
	orders, provinces := *prefix+".order_info", *prefix+".base_province"
	client, err := kgo.NewClient(kgo.SeedBrokers(*broker), kgo.ConsumeTopics(orders, provinces), kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	if err != nil {
		log.Fatal(err)
	}
	sales, names := map[int64]int64{}, map[int64]string{}
	for {
		fetches := client.PollFetches(context.Background())
		fetches.EachError(func(topic string, _ int32, err error) { log.Printf("%s: %v", topic, err) })
		for record := range fetches.RecordsAll() {
			if record.Value == nil {
				continue // the tombstone after a delete
			}
			var event struct {
				Op            string
				Before, After *image
			}
			if err := json.Unmarshal(record.Value, &event); err != nil {
				log.Fatal(err)
			}
			switch {
			case event.Op == "t":
				log.Fatalf("%s was truncated, which this example does not follow", record.Topic)
			case record.Topic == orders:
				if event.Before != nil {
					sales[event.Before.ProvinceID] -= event.Before.cents()
				}
				if event.After != nil {
					sales[event.After.ProvinceID] += event.After.cents()
				}
			case event.After != nil:
				names[event.After.ID] = event.After.Name
			}
		}
		fmt.Println()
		for _, id := range slices.Sorted(maps.Keys(sales)) {
			fmt.Printf("%14s  %s\n", big.NewRat(sales[id], 100).FloatString(2), names[id])
		}
	}
}
