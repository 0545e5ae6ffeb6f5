// Writes Go's own heap profile, in pprof's format, to the file that the argument names.
package main

import (
	"os"
	"runtime"
	"runtime/pprof"
)

var kept [][]byte

//go:noinline
func hoard() {
	kept = append(kept, make([]byte, 1<<20))
}

func main() {
	runtime.MemProfileRate = 1
	for i := 0; i < 5; i++ {
		hoard()
	}
	runtime.GC()
	file, _ := os.Create(os.Args[1])
	pprof.WriteHeapProfile(file)
	file.Close()
}
