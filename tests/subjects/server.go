// Serves digests to its own clients over a pipe, for about a second.
package main

import (
	"crypto/sha256"
	"net"
	"sync"
	"time"
)

//go:noinline
func digest(data []byte) (sum [32]byte) {
	for i := 0; i < 20; i++ {
		sum = sha256.Sum256(data)
	}
	return sum
}

//go:noinline
func serve(client net.Conn) {
	for data := make([]byte, 1<<16); ; {
		sum := digest(data)
		client.Write(sum[:])
	}
}

func main() {
	var clients sync.WaitGroup
	for i := 0; i < 3; i++ {
		ours, theirs := net.Pipe()
		go serve(theirs)
		clients.Add(1)
		go func() {
			defer clients.Done()
			for end := time.Now().Add(time.Second); time.Now().Before(end); {
				ours.Read(make([]byte, 32))
			}
		}()
	}
	clients.Wait()
}
