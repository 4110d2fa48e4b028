// Command racy has a data race, and is then killed, so that no exit code tells of it.
package main

import (
	"os"
	"sync"
)

func main() {
	var n int
	var both sync.WaitGroup
	both.Go(func() { n++ })
	n++
	both.Wait()
	self, _ := os.FindProcess(os.Getpid())
	_ = self.Kill()
}
