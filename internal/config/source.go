package config

import (
	"errors"
	"math"
	"net"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"daybook/internal/fault"
)

const urlShape = "mysql://USER[:PASSWORD]@HOST[:PORT][/DATABASE]"

// ParseURL reads a source's URL. The password may be percent-encoded or typed as it is, and no error repeats it.
func ParseURL(text string) (Source, error) {
	scheme, rest, _ := strings.Cut(text, "://")
	scheme = strings.TrimPrefix(strings.ToLower(scheme), "jdbc:")
	if scheme != "mysql" && scheme != "mariadb" {
		return Source{}, fault.Setupf("the URL must look like %s", urlShape)
	}
	user, password, rest := cutCredentials(rest)
	if user == "" {
		return Source{}, fault.Setupf("the URL names no user: write %s", urlShape)
	}
	if strings.ContainsAny(rest, "?#") {
		return Source{}, fault.Setupf("the URL takes no options after ? or #: remove them, and set TLS under source.tls")
	}
	host, database, _ := strings.Cut(strings.TrimSuffix(rest, "/"), "/")
	address, err := withPort(host, "3306")
	if err != nil {
		return Source{}, fault.Setupf("the URL's %w: write %s", err, urlShape)
	}
	if strings.Contains(database, "/") {
		return Source{}, fault.Setupf("the URL goes on after the database: write %s", urlShape)
	}
	return Source{Address: address, User: user, Password: password, Database: unescape(database)}, nil
}

// URL spells the source without its password.
func (s *Source) URL() string {
	u := url.URL{Scheme: "mysql", User: url.User(s.User), Host: s.Address}
	if s.Database != "" {
		u.RawPath = "/" + strings.ReplaceAll(url.PathEscape(s.Database), "@", "%40")
		u.Path = "/" + s.Database
	}
	return u.String()
}

// cutCredentials splits what follows a URL's scheme at its last @, so that a password may hold any character.
func cutCredentials(text string) (user string, password Secret, rest string) {
	at := strings.LastIndexByte(text, '@')
	if at < 0 {
		return "", Secret{}, text
	}
	user, typed, _ := strings.Cut(text[:at], ":")
	if typed != "" {
		password.text = new(unescape(typed))
	}
	return unescape(user), password, text[at+1:]
}

// unescape leaves text as it is where that is not valid percent-encoding.
func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}

var addressPattern = regexp.MustCompile(`^(?:\[([0-9A-Fa-f:.]+(?:%\w+)?)\]|([\pL\pN_.-]+))(?::(\d+))?$`)

// withPort checks a host or host:port, and gives host:port.
func withPort(address, usualPort string) (string, error) {
	m := addressPattern.FindStringSubmatch(address)
	if m == nil {
		return "", errors.New("address is not one host or host:port")
	}
	port := m[3]
	if port == "" {
		port = usualPort
	}
	if n, err := strconv.ParseUint(port, 10, 16); err != nil || n == 0 {
		return "", errors.New("port is not from 1 to 65535")
	}
	return net.JoinHostPort(m[1]+m[2], port), nil
}

// lacksDatabase is false for a URL that could not be read, which is a problem of its own.
func (s *Source) lacksDatabase() bool { return s.Address != "" && s.Database == "" }

func (v value) source(s *Source) {
	if v.isNull() {
		return
	}
	keys := v.section(
		key("url", value.sourceURL, s),
		key("password", value.secret, &s.Password),
		key("password_file", value.secretFile, &s.Password),
		key("on_purged", either("stop", "reread"), &s.RereadOnPurged),
		key("server_id", between[uint32](0, math.MaxUint32), &s.ServerID),
		key("tls", value.tls, &s.TLS),
	)
	v.require(keys, "url")
	s.NoTLS = keys.has("tls") && s.TLS == nil
	if s.TLS != nil && s.TLS.ServerName == "" {
		s.TLS.ServerName, _, _ = net.SplitHostPort(s.Address)
	}
}

func (v value) sourceURL(to *Source) {
	text, ok := v.word()
	if !ok {
		return
	}
	source, err := ParseURL(text)
	if err != nil {
		v.problem("%v", err)
	}
	*to = source
}
