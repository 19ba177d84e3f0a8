package store_test

import (
	"io"
	"net"
	"sync/atomic"
	"testing"
)

// A link leads to a server, and can fail on the way back.
type link struct {
	host   string
	server atomic.Pointer[string] // of new connections
	drop   atomic.Int64           // so many replies end their connections instead
}

func newLink(t *testing.T, server string) *link {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	l := &link{host: listener.Addr().String()}
	l.server.Store(&server)
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			go l.carry(near, *l.server.Load())
		}
	}()
	return l
}

func (l *link) carry(near net.Conn, server string) {
	defer near.Close()
	far, err := net.Dial("tcp", server)
	if err != nil {
		return
	}
	defer far.Close()
	go func() { _, _ = io.Copy(far, near) }()
	for reply := make([]byte, 4096); ; {
		n, err := far.Read(reply)
		if err != nil || l.drop.Load() > 0 && l.drop.Add(-1) >= 0 {
			return
		}
		_, _ = near.Write(reply[:n])
	}
}
