// Package gtid names places in the binlog: single transactions, sets of them, and file coordinates.
package gtid

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// stream is a sequence in which transactions are numbered: MySQL's UUID and tag, or MariaDB's domain.
type stream struct {
	tag     string
	uuid    [16]byte
	domain  uint32
	mariaDB bool
}

func (s *stream) compare(other *stream) int {
	switch {
	case s.mariaDB && other.mariaDB:
		return cmp.Compare(s.domain, other.domain)
	case s.mariaDB:
		return 1
	case other.mariaDB:
		return -1
	}
	return cmp.Or(bytes.Compare(s.uuid[:], other.uuid[:]), strings.Compare(s.tag, other.tag))
}

// ID names one transaction. It is comparable, and zero where the server has GTIDs off.
type ID struct {
	stream
	server uint32
	number uint64
}

// MySQLID is uuid:tag:n. The tag may be empty. The number 0, which anonymous transactions have, gives the zero ID.
func MySQLID(uuid [16]byte, tag string, n uint64) ID {
	if n == 0 {
		return ID{}
	}
	return ID{stream: stream{uuid: uuid, tag: tag}, number: n}
}

// MariaDBID is domain-server-seq.
func MariaDBID(domain, server uint32, seq uint64) ID {
	return ID{stream: stream{domain: domain, mariaDB: true}, server: server, number: seq}
}

// ParseID is the inverse of String.
func ParseID(text string) (ID, error) {
	if text == "" {
		return ID{}, nil
	}
	parts := strings.Split(text, ":")
	if len(parts) == 1 {
		return parseMariaDB(text)
	}
	uuid, uuidOK := parseUUID(parts[0])
	n, numberOK := parseNumber(parts[len(parts)-1])
	tag, tagOK := "", len(parts) == 2
	if len(parts) == 3 {
		tag, tagOK = parseTag(parts[1])
	}
	if !uuidOK || !numberOK || !tagOK {
		return ID{}, fmt.Errorf("%q is not a GTID: expected uuid:number or uuid:tag:number", text)
	}
	return MySQLID(uuid, tag, n), nil
}

// IsZero reports whether id names no transaction.
func (id ID) IsZero() bool { return id == ID{} }

// AppendText appends id as its server prints it, and nothing for the zero ID. It never fails.
func (id ID) AppendText(dst []byte) ([]byte, error) { return id.appendTo(dst), nil }

func (id ID) String() string { return string(id.appendTo(nil)) }

// MarshalText is String.
func (id ID) MarshalText() ([]byte, error) { return id.appendTo(nil), nil }

// UnmarshalText is ParseID.
func (id *ID) UnmarshalText(text []byte) (err error) {
	*id, err = ParseID(string(text))
	return err
}

func (id ID) appendTo(dst []byte) []byte {
	switch {
	case id.IsZero():
		return dst
	case id.mariaDB:
		dst = append(strconv.AppendUint(dst, uint64(id.domain), 10), '-')
		dst = append(strconv.AppendUint(dst, uint64(id.server), 10), '-')
	default:
		dst = append(appendUUID(dst, &id.uuid), ':')
		if id.tag != "" {
			dst = append(append(dst, id.tag...), ':')
		}
	}
	return strconv.AppendUint(dst, id.number, 10)
}

func appendUUID(dst []byte, uuid *[16]byte) []byte {
	for _, group := range [][]byte{uuid[:4], uuid[4:6], uuid[6:8], uuid[8:10]} {
		dst = append(hex.AppendEncode(dst, group), '-')
	}
	return hex.AppendEncode(dst, uuid[10:])
}

func parseUUID(text string) (uuid [16]byte, ok bool) {
	raw, err := hex.DecodeString(strings.ReplaceAll(text, "-", ""))
	if err != nil || len(raw) != len(uuid) {
		return uuid, false
	}
	return [16]byte(raw), true
}

var tagPattern = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]{0,31}$`)

func parseTag(text string) (string, bool) { return strings.ToLower(text), tagPattern.MatchString(text) }

func parseNumber(text string) (uint64, bool) {
	n, err := strconv.ParseUint(text, 10, 64)
	return n, err == nil && n > 0 && n < math.MaxInt64
}

func parseMariaDB(text string) (ID, error) {
	if parts := strings.Split(text, "-"); len(parts) == 3 {
		domain, domainErr := strconv.ParseUint(parts[0], 10, 32)
		server, serverErr := strconv.ParseUint(parts[1], 10, 32)
		seq, seqErr := strconv.ParseUint(parts[2], 10, 64)
		if domainErr == nil && serverErr == nil && seqErr == nil {
			return MariaDBID(uint32(domain), uint32(server), seq), nil
		}
	}
	return ID{}, fmt.Errorf("%q is not a GTID: expected uuid:number, or MariaDB's domain-server-number", text)
}
