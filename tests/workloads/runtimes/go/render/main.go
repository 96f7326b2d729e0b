// Render is healthy: its goroutines take rows as they come free, and hold a mutex only to count.
package main

import (
	"fmt"
	"sync"

	"example.org/shop/internal/work"
)

const size = 640

func renderRow(row int) (steps int) {
	for column := 0; column < size; column++ {
		point := complex(3*float64(column)/size-2, 3*float64(row)/size-1.5)
		orbit := point
		for step := 0; step < 1200 && real(orbit)*real(orbit)+imag(orbit)*imag(orbit) < 4; step++ {
			orbit = orbit*orbit + point
			steps++
		}
	}
	return steps
}

func main() {
	threads, _ := work.Setup()
	var mutex sync.Mutex
	total := 0
	work.Share(8*threads, size, func(_, row int) {
		steps := renderRow(row)
		mutex.Lock()
		total += steps
		mutex.Unlock()
	})
	fmt.Println(total)
}
