package wire

import (
	"bufio"
	"fmt"
	"io"
)

const (
	// WindowBytes is the largest message that is read in place.
	WindowBytes = 256 << 10
	fullPacket  = 1<<24 - 1
)

// Messages reads the messages of the client protocol, each of which is one packet or, from 16 MB, several.
type Messages struct {
	in        *bufio.Reader
	sequence  byte
	left      int  // unread bytes of the current packet
	continued bool // another packet of this message follows
}

// NewMessages reads the server's reply to a command, from its first packet.
func NewMessages(r io.Reader) *Messages {
	return &Messages{in: bufio.NewReaderSize(r, WindowBytes), sequence: 1}
}

// Next starts a message. If it is whole, the bytes are all of it. Otherwise they are its start, and Read must be
// called until it has given the whole message, that start included. The bytes are valid until the next call.
func (m *Messages) Next() (message []byte, whole bool, err error) {
	if err := m.startPacket(); err != nil {
		return nil, false, err
	}
	if message, err = m.in.Peek(min(m.left, WindowBytes)); err != nil {
		return nil, false, unexpected(err)
	}
	if m.left > WindowBytes {
		return message, false, nil
	}
	_, err = m.in.Discard(m.left)
	m.left = 0
	return message, true, err
}

// Read gives a long message, and io.EOF at its end.
func (m *Messages) Read(p []byte) (int, error) {
	for m.left == 0 {
		if !m.continued {
			return 0, io.EOF
		}
		if err := m.startPacket(); err != nil {
			return 0, err
		}
	}
	n, err := m.in.Read(p[:min(len(p), m.left)])
	m.left -= n
	return n, unexpected(err)
}

func (m *Messages) startPacket() error {
	header, err := m.in.Peek(4)
	if err != nil {
		return unexpected(err)
	}
	if header[3] != m.sequence {
		return fmt.Errorf("packet %d came in place of %d: %w", header[3], m.sequence, ErrMalformed)
	}
	m.sequence++
	m.left = int(Little(header[:3]))
	m.continued = m.left == fullPacket
	_, err = m.in.Discard(4)
	return err
}

// unexpected keeps the end of the connection from passing for the end of a message.
func unexpected(err error) error {
	if err == io.EOF { //nolint:errorlint // readers return it bare
		return io.ErrUnexpectedEOF
	}
	return err
}
