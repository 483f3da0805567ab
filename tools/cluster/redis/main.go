// Command redis stands in for redis-server, where the sandbox is built from Go
// modules alone. It takes the flags that the sandbox passes to the real one.
package main

import (
	"flag"
	"log"
	"net"
	"time"

	"github.com/alicebob/miniredis/v2"
)

func main() {
	bind := flag.String("bind", "127.0.0.1", "the address to listen on")
	port := flag.String("port", "6379", "the port to listen on")
	flag.String("save", "", "ignored: nothing is ever saved")
	flag.Parse()

	server := miniredis.NewMiniRedis()
	if err := server.StartAddr(net.JoinHostPort(*bind, *port)); err != nil {
		log.Fatal(err)
	}
	// Miniredis expires keys only when told that time has passed, and Argo CD's
	// caches of revisions and chart indexes rely on expiry.
	for range time.Tick(time.Second) {
		server.FastForward(time.Second)
	}
}
