package sandbox

import (
	"io"
	"net"
	"sync"
)

type linkState int

const (
	passing linkState = iota
	dropping
	refusing
)

// link relays TCP connections to an address, or fails to in one of two ways.
type link struct {
	listener net.Listener
	to       string

	mu    sync.Mutex
	state linkState
	open  map[net.Conn]bool
}

func startLink(listener net.Listener, to string) *link {
	l := &link{listener: listener, to: to, open: map[net.Conn]bool{}}
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go l.relay(conn)
		}
	}()
	return l
}

// set closes the open connections unless it begins to drop: one that has lost bytes is of no more use.
func (l *link) set(state linkState) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.state = state; state == dropping {
		return
	}
	for conn := range l.open {
		_ = conn.Close()
	}
	clear(l.open)
}

func (l *link) close() {
	_ = l.listener.Close()
	l.set(refusing)
}

func (l *link) is(state linkState) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.state == state
}

func (l *link) relay(client net.Conn) {
	defer client.Close()
	l.mu.Lock()
	l.open[client] = true
	l.mu.Unlock()
	if l.is(refusing) {
		return
	}
	server, err := net.Dial("tcp", l.to)
	if err != nil {
		return
	}
	defer server.Close()
	go func() {
		_, _ = io.Copy(lossyWriter{l, client}, server)
		if !l.is(dropping) {
			_ = client.Close()
		}
	}()
	_, _ = io.Copy(lossyWriter{l, server}, client)
}

type lossyWriter struct {
	link *link
	to   io.Writer
}

func (w lossyWriter) Write(data []byte) (int, error) {
	if w.link.is(dropping) {
		return len(data), nil
	}
	return w.to.Write(data)
}
