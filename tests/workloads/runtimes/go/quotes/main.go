// Quotes looks prices up under a read lock, and reprices under the write lock. The fix takes the
// write lock only to store the result.
package main

import (
	"fmt"
	"sync"
	"sync/atomic"

	"example.org/shop/internal/work"
)

const requests = 8000

var (
	pricesLock sync.RWMutex
	prices     [64]uint64
)

//go:noinline
func model(value uint64, rounds int) uint64 {
	for round := 0; round < rounds; round++ {
		value = value*2862933555777941757 + value>>31 + 3
	}
	return value
}

func quote(item int) uint64 {
	pricesLock.RLock()
	defer pricesLock.RUnlock()
	return model(prices[item%len(prices)], 500)
}

func reprice(item int, isFixed bool) {
	const rounds = 120000
	var price uint64
	if isFixed {
		price = model(uint64(item), rounds)
	}
	pricesLock.Lock()
	if !isFixed {
		price = model(uint64(item), rounds)
	}
	prices[item%len(prices)] = price
	pricesLock.Unlock()
}

func main() {
	threads, isFixed := work.Setup()
	var total atomic.Uint64
	work.Share(threads, requests, func(_, item int) {
		if item%7 == 0 {
			reprice(item, isFixed)
		} else {
			total.Add(quote(item) & 1)
		}
	})
	fmt.Println(total.Load())
}
