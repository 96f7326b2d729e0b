// Package work has what the programs share: their command line and their pool of goroutines.
package work

import (
	"fmt"
	"os"
	"runtime"
	"strconv"
	"sync"
)

// Setup reads "THREADS [fix]", and lets that many goroutines run at once.
func Setup() (threads int, isFixed bool) {
	if len(os.Args) > 1 {
		threads, _ = strconv.Atoi(os.Args[1])
	}
	if threads < 1 {
		fmt.Fprintf(os.Stderr, "usage: %s THREADS [fix]\n", os.Args[0])
		os.Exit(2)
	}
	runtime.GOMAXPROCS(threads)
	return threads, len(os.Args) > 2 && os.Args[2] == "fix"
}

// Share divides the items from 0 up to count evenly among some goroutines, and waits for them.
func Share(goroutines, count int, do func(worker, item int)) {
	var group sync.WaitGroup
	for worker := 0; worker < goroutines; worker++ {
		group.Add(1)
		go func(worker int) {
			defer group.Done()
			for item := worker; item < count; item += goroutines {
				do(worker, item)
			}
		}(worker)
	}
	group.Wait()
}
