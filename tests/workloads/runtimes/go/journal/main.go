// Journal writes a compressed log through one log.Logger, whose own mutex covers the compression.
// The fix gives each goroutine a logger.
package main

import (
	"compress/gzip"
	"io"
	"log"
	"strconv"

	"example.org/shop/internal/work"
)

const orders = 30000

func newLogger() *log.Logger {
	return log.New(gzip.NewWriter(io.Discard), "", 0)
}

func recordOrder(logger *log.Logger, order uint64) {
	line := make([]byte, 0, 160)
	for field := 0; field < 8; field++ {
		order = order*6364136223846793005 + 1442695040888963407
		line = append(strconv.AppendUint(line, order, 10), ' ')
	}
	logger.Print(string(line))
}

func main() {
	threads, isFixed := work.Setup()
	loggers := []*log.Logger{newLogger()}
	for isFixed && len(loggers) < threads {
		loggers = append(loggers, newLogger())
	}
	work.Share(threads, orders, func(worker, item int) {
		recordOrder(loggers[worker%len(loggers)], uint64(item))
	})
}
