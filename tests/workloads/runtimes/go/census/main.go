// Census builds an index in one goroutine while its pool waits for queries on a channel. The fix
// builds the index in parallel.
package main

import (
	"fmt"
	"sync"
	"sync/atomic"

	"example.org/shop/internal/work"
)

var index [2000]uint64

func buildEntry(entry int) {
	value := uint64(entry)
	for round := 0; round < 55000; round++ {
		value = value*6364136223846793005 + value>>29 + 1
	}
	index[entry] = value
}

func answer(query int) uint64 {
	value := index[query%len(index)]
	for round := 0; round < 250000; round++ {
		value = value*2862933555777941757 + value>>31 + 3
	}
	return value
}

func main() {
	threads, isFixed := work.Setup()
	queries := make(chan int, 200)
	var total atomic.Uint64
	var pool sync.WaitGroup
	for worker := 0; worker < threads; worker++ {
		pool.Add(1)
		go func() {
			defer pool.Done()
			for query := range queries {
				total.Add(answer(query))
			}
		}()
	}
	builders := 1
	if isFixed {
		builders = threads
	}
	work.Share(builders, len(index), func(_, entry int) { buildEntry(entry) })
	for query := 0; query < cap(queries); query++ {
		queries <- query
	}
	close(queries)
	pool.Wait()
	fmt.Println(total.Load())
}
