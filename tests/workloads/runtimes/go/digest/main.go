// Digest is healthy, and keeps the runtime busy: it allocates, grows its stacks and reads the clock.
package main

import (
	"crypto/sha512"
	"fmt"
	"sync/atomic"
	"time"

	"example.org/shop/internal/work"
)

func digestTree(seed byte, depth int) [sha512.Size]byte {
	block := make([]byte, 2048+int(seed))
	block[0] = seed
	if depth > 0 {
		child := digestTree(seed+1, depth-1)
		copy(block, child[:])
	}
	for round := 0; round < 8; round++ {
		sum := sha512.Sum512(block)
		copy(block, sum[:])
	}
	return sha512.Sum512(block)
}

func main() {
	threads, _ := work.Setup()
	var busy atomic.Int64
	work.Share(16*threads, 256, func(_, item int) {
		start := time.Now()
		digestTree(byte(item), 30)
		busy.Add(int64(time.Since(start)))
	})
	fmt.Println(time.Duration(busy.Load()))
}
