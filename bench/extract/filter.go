package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/trawlfleet/trawl/bench/internal/harness"
	"github.com/trawlfleet/trawl/internal/testkit/shop"
)

// filterPages is the size of the shop in which one lamp in 25 costs too much.
const filterPages = 2000

// A filtering is one way to ask for the lamps under 50.
type filtering struct {
	name string
	// prompted is set if the filter is in the prompt, and the stand-in applies it.
	prompted bool
	// condition is what the stand-in says that the prompt picks by.
	condition string
	orders    int
}

func (b *bench) filter(ctx context.Context) error {
	for _, f := range []filtering{
		{name: "where", orders: b.orders},
		{name: "a prompt whose condition the model states", prompted: true, condition: "price < 50", orders: b.orders},
		{name: "a prompt whose condition it does not", prompted: true, orders: max(b.orders/10, 1)},
	} {
		var calls []int
		faults := 0
		for order := range f.orders {
			wrong, n, err := b.filterShop(ctx, f, order)
			if err != nil {
				return fmt.Errorf("%s: %w", f.name, err)
			}
			faults, calls = faults+wrong, append(calls, n)
		}
		most := percent(slices.Max(calls), filterPages)
		b.Want(faults == 0 && (f.prompted || most < 2),
			"%s, in %d orders: %d rows wrong or missing; calls for a median of %.2f%% of pages, and at most %.2f%%",
			f.name, f.orders, faults, percent(harness.Median(calls), filterPages), most)
	}
	return nil
}

func (b *bench) filterShop(ctx context.Context, f filtering, order int) (faults, calls int, err error) {
	lamps := shop.NewLamps(filterPages)
	lamps.Edit(func(i int, s *shop.Shelf) {
		if i%25 == 0 {
			s.Price += 50
		}
	})
	lamps.Reorder(rand.New(rand.NewPCG(uint64(order), 0)).Perm(filterPages))
	r, err := b.newRig(lamps, nil, func(path string) any {
		if lamp, ok := lamps.Truth(path); ok && (!f.prompted || lamp.Price < 50) {
			return map[string]any{"name": lamp.Name, "price": lamp.Price}
		}
		return nil
	})
	if err != nil {
		return 0, 0, err
	}
	defer r.close()
	r.selects, r.condition = f.prompted, f.condition

	filter := []string{"--where", "price < 50"}
	if f.prompted {
		prompts := []string{"Only products under $50", "Nur Produkte unter 50 $", "Só produtos abaixo de 50 dólares", "50ドル未満の商品だけ"}
		filter = []string{"--prompt", prompts[order%len(prompts)]}
	}
	rows, err := r.crawlToCSV(ctx, append(filter, "--fields", "name,price:number")...)
	lamps.Edit(func(i int, s *shop.Shelf) {
		row, listed := rows[fmt.Sprint("/p/", i)]
		price, _ := strconv.ParseFloat(row["price"], 64) // an empty cell is wrong
		if listed != (s.Price < 50) || listed && (row["name"] != s.Name || price != s.Price) {
			faults++
		}
	})
	return faults, int(r.calls.Load()), err
}
