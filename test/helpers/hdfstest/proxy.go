package hdfstest

import (
	"bytes"
	"context"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
)

// Proxy stands before the first NameNode of a cluster without Kerberos, and loses replies.
type Proxy struct {
	// URL has no path.
	URL string

	method atomic.Pointer[string]
	lost   atomic.Int64
}

// StartProxy starts a proxy, which ends with the test.
func (c *Cluster) StartProxy(t testing.TB) *Proxy {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	p := &Proxy{URL: "hdfs://" + listener.Addr().String()}
	var group sync.WaitGroup
	group.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			stop := context.AfterFunc(t.Context(), func() { _ = client.Close() })
			group.Go(func() {
				defer stop()
				p.relay(client, c.NameNodes[0])
			})
		}
	})
	t.Cleanup(func() {
		_ = listener.Close()
		group.Wait()
	})
	return p
}

// LoseReply lets the next call of a NameNode method, such as "rename2", take effect, and then cuts its connection.
func (p *Proxy) LoseReply(method string) { p.method.Store(&method) }

// Lost counts the replies lost so far.
func (p *Proxy) Lost() int { return int(p.lost.Load()) }

func (p *Proxy) relay(client net.Conn, address string) {
	defer func() { _ = client.Close() }()
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	var doomed atomic.Bool
	var group sync.WaitGroup
	group.Go(func() {
		forward(server, client, func(request []byte) bool {
			method := p.method.Load()
			if method != nil && bytes.Contains(request, append([]byte{byte(len(*method))}, *method...)) && p.method.CompareAndSwap(method, nil) {
				doomed.Store(true)
				p.lost.Add(1)
			}
			return true
		})
	})
	forward(client, server, func([]byte) bool { return !doomed.Load() })
	group.Wait()
}

// forward copies for as long as pass allows, and then closes the destination.
func forward(to io.WriteCloser, from io.Reader, pass func([]byte) bool) {
	defer func() { _ = to.Close() }()
	buffer := make([]byte, 64<<10)
	for {
		n, err := from.Read(buffer)
		if err != nil || !pass(buffer[:n]) {
			return
		}
		if _, err := to.Write(buffer[:n]); err != nil {
			return
		}
	}
}
