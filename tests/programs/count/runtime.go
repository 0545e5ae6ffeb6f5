// Goroutines that grow their stacks, are preempted by signals, and recover from a fault.
package main

import (
	"fmt"
	"runtime"
	"sync"
)

//go:noinline
func descend(n int) int {
	if n == 0 {
		return 0
	}
	return descend(n-1) + n
}

func fault() (caught bool) {
	defer func() { caught = recover() != nil }()
	var pointer *int
	return *pointer == 0
}

func main() {
	var group sync.WaitGroup
	sums := make([]int, 8)
	for i := range sums {
		group.Add(1)
		go func(i int) {
			defer group.Done()
			for round := 0; round < 20; round++ {
				for spin := 0; spin < 1000000; spin++ {
					sums[i] += spin & i
				}
				sums[i] += descend(5000)
			}
		}(i)
	}
	runtime.GC()
	group.Wait()
	fmt.Println(sums, fault())
}
