package source

import (
	"bytes"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"
)

// chooseTLS gives the TLS settings for a new connection, or nil for a plain one. Under PreferTLS the server's
// greeting alone decides, so a handshake that fails never leads to a plain connection.
func (o *Options) chooseTLS(s *socket) (*tls.Config, error) {
	config := o.TLS.Clone()
	if config == nil && o.PreferTLS {
		greeting, err := s.peekPacket()
		if err != nil {
			return nil, fmt.Errorf("read the server's greeting: %w", err)
		}
		if offersTLS(greeting) {
			config = &tls.Config{InsecureSkipVerify: true}
		}
	}
	if config == nil {
		return nil, nil
	}
	if config.ServerName == "" {
		config.ServerName, _, _ = net.SplitHostPort(o.Address)
	}
	if config.InsecureSkipVerify {
		allowOldServers(config)
	}
	return config, nil
}

// allowOldServers adds what MySQL before 5.7.28 is limited to: TLS 1.1, and key exchange by RSA. Those still keep a
// listener out, which is all that a connection without a verified certificate promises. A newer server uses neither.
func allowOldServers(config *tls.Config) {
	config.MinVersion = tls.VersionTLS10
	config.CipherSuites = []uint16{
		tls.TLS_RSA_WITH_AES_128_GCM_SHA256, tls.TLS_RSA_WITH_AES_256_GCM_SHA384,
		tls.TLS_RSA_WITH_AES_128_CBC_SHA, tls.TLS_RSA_WITH_AES_256_CBC_SHA,
	}
	for _, suite := range tls.CipherSuites() {
		config.CipherSuites = append(config.CipherSuites, suite.ID)
	}
}

// peekPacket gives the start of the next packet, and leaves all of it to be read.
func (s *socket) peekPacket() ([]byte, error) {
	const mostBytes = 1 << 10
	header := make([]byte, 4)
	if _, err := io.ReadFull(s, header); err != nil {
		return nil, err
	}
	size := int(binary.LittleEndian.Uint32(header)) & mysql.MaxPayloadLen
	packet := make([]byte, min(size, mostBytes))
	if _, err := io.ReadFull(s, packet); err != nil {
		return nil, err
	}
	s.peeked = slices.Concat(header, packet)
	return packet, nil
}

// offersTLS reads the capabilities in a server's first packet. It is false for an error in a greeting's place.
func offersTLS(greeting []byte) bool {
	// Between the server's version and its capabilities are a connection id, a part of the scramble and a filler.
	const skipped = 4 + 8 + 1
	if !bytes.HasPrefix(greeting, []byte{mysql.ClassicProtocolVersion}) {
		return false
	}
	_, afterVersion, _ := bytes.Cut(greeting, []byte{0})
	if len(afterVersion) < skipped+2 {
		return false
	}
	capabilities := binary.LittleEndian.Uint16(afterVersion[skipped:])
	return uint32(capabilities)&mysql.CLIENT_SSL != 0
}

// handshakeFailed reports whether a login ended because the two sides could not agree on TLS. Few of the errors of
// crypto/tls have a type, but all carry its name.
func handshakeFailed(err error) bool {
	_, answered := errors.AsType[*mysql.MyError](err)
	return !answered && strings.Contains(err.Error(), ": tls: ")
}
