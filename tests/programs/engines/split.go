// Three quarters of the work is under heavy. The leaf needs no frame, so it sets no frame pointer.
package main

import "fmt"

//go:noinline
func leaf(n int) (x uint64) {
	for i := 0; i < n; i++ {
		x = x*6364136223846793005 + 1
		x ^= x >> 29
	}
	return
}

//go:noinline
func heavy() uint64 { return leaf(150000000) + 1 }

//go:noinline
func light() uint64 { return leaf(50000000) + 1 }

func main() {
	done := make(chan uint64)
	go func() { done <- heavy() }()
	fmt.Println(light() ^ <-done)
}
