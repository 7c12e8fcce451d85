// A function inlined in a method.
package main

type ring struct{ sum int }

func innermost(sum, i int) int { return sum*31 + i }

//go:noinline
func (r *ring) turn(times int) {
	for i := 0; i < times; i++ {
		r.sum = innermost(r.sum, i)
	}
}

func main() {
	new(ring).turn(200_000_000)
}
