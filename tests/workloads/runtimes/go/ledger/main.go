// Ledger posts transfers to one book, and works out each one's checksum while it holds the book's
// mutex. The fix does that first.
package main

import (
	"fmt"
	"sync"

	"example.org/shop/internal/work"
)

const transfers = 6000

type book struct {
	mutex sync.Mutex
	total uint64
}

//go:noinline
func checksum(value uint64) uint64 {
	for round := 0; round < 25000; round++ {
		value = value*6364136223846793005 + value>>29 + 1
	}
	return value
}

func (b *book) post(transfer uint64) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.total += checksum(transfer)
}

func (b *book) add(sum uint64) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.total += sum
}

func main() {
	threads, isFixed := work.Setup()
	var accounts book
	work.Share(4*threads, transfers, func(_, item int) {
		if isFixed {
			accounts.add(checksum(uint64(item)))
		} else {
			accounts.post(uint64(item))
		}
	})
	fmt.Println(accounts.total)
}
