package binlog

import (
	"io"
	"net"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
)

type damage int

const (
	cut damage = iota
	stall
	flipBit
)

// proxy passes connections to a test's server, and damages the first that has carried damageAfter bytes.
type proxy struct {
	address string
	pending atomic.Pointer[damage]
}

const damageAfter = 3 << 20

func newProxy(t testing.TB, target string) *proxy {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	p := &proxy{address: listener.Addr().String()}
	var running sync.WaitGroup
	running.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			running.Go(func() { p.serve(client, target) })
		}
	})
	t.Cleanup(func() {
		_ = listener.Close()
		running.Wait()
	})
	return p
}

func (p *proxy) serve(client net.Conn, target string) {
	defer func() { _ = client.Close() }()
	server, err := net.Dial("tcp", target)
	if err != nil {
		return
	}
	clientGone := make(chan struct{})
	go func() {
		defer close(clientGone)
		_, _ = io.Copy(server, client)
		_ = server.Close()
	}()
	if _, err := io.CopyN(client, server, damageAfter); err != nil {
		return
	}
	switch d := p.pending.Swap(nil); {
	case d == nil:
	case *d == cut:
		return
	case *d == stall:
		<-clientGone
	case *d == flipBit:
		var b [1]byte
		_, _ = io.ReadFull(server, b[:])
		_, _ = client.Write([]byte{b[0] ^ 1})
	}
	_, _ = io.Copy(client, server)
}
