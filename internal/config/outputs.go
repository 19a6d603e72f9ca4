package config

import (
	"math"
	"net/url"
	"regexp"
	"strings"
)

var (
	topicPattern = regexp.MustCompile(`^[A-Za-z0-9._-]{1,249}$`)
	indexPattern = regexp.MustCompile(`^[^\p{Lu}\\/*?"<>| ,#:_+-][^\p{Lu}\\/*?"<>| ,#:]*$`)
)

func (v value) kafka(to **Kafka) {
	if v.isNull() {
		return
	}
	k := &Kafka{Topic: "{database}.{table}", Format: "debezium", Compression: "none", CreateTopics: true}
	keys := v.section(
		key("brokers", value.brokers, &k.Brokers),
		key("topic", template(nameHolders...), &k.Topic),
		key("format", oneOf("debezium", "debezium-schema", "maxwell", "canal"), &k.Format),
		key("compression", oneOf("none", "gzip", "snappy", "lz4", "zstd"), &k.Compression),
		key("create_topics", value.boolean, &k.CreateTopics),
		key("shared_keys", value.boolean, &k.SharedKeys),
		key("partitions", between(0, math.MaxInt32), &k.Partitions),
		key("replication_factor", between(0, math.MaxInt16), &k.ReplicationFactor),
		key("tls", value.tls, &k.TLS),
		key("sasl", value.sasl, &k.SASL),
	)
	v.require(keys, "brokers")
	if !topicPattern.MatchString(withoutHolders(k.Topic)) {
		keys["topic"].problem("Kafka takes only up to 249 ASCII letters, digits, dots, dashes and underscores")
	}
	*to = k
}

func (v value) brokers(to *[]string) {
	v.words(to)
	for i, broker := range *to {
		address, err := withPort(broker, "9092")
		if err != nil {
			v.problem("broker %d's %v: write it like kafka1:9092", i+1, err)
		}
		(*to)[i] = address
	}
}

func (v value) sasl(to **SASL) {
	if v.isNull() {
		return
	}
	s := &SASL{Mechanism: "plain"}
	keys := v.section(
		key("mechanism", oneOf("plain", "scram-sha-256", "scram-sha-512"), &s.Mechanism),
		key("username", value.text, &s.Username),
		key("password", value.secret, &s.Password),
		key("password_file", value.secretFile, &s.Password),
	)
	v.require(keys, "username")
	if !keys.has("password") && !keys.has("password_file") {
		v.problem("needs password or password_file")
	}
	*to = s
}

func (v value) elasticsearch(to **Elasticsearch) {
	if v.isNull() {
		return
	}
	e := &Elasticsearch{Index: "{table}"}
	keys := v.section(
		key("url", value.searchURL, e),
		key("index", template(nameHolders...), &e.Index),
		key("username", value.text, &e.Username),
		key("password", value.secret, &e.Password),
		key("password_file", value.secretFile, &e.Password),
		key("api_key", value.secret, &e.APIKey),
		key("api_key_file", value.secretFile, &e.APIKey),
		key("tls", value.tls, &e.TLS),
		key("documents_per_second", rate, &e.DocumentsPerSecond),
		key("adopt", value.boolean, &e.Adopt),
	)
	v.require(keys, "url")
	if !indexPattern.MatchString(withoutHolders(e.Index)) {
		keys["index"].problem(`must be in lower case, without spaces or any of \/*?"<>|,#: and must not start with _, - or +`)
	}
	switch {
	case e.APIKey.IsSet() && (e.Username != "" || e.Password.IsSet()):
		v.problem("takes an API key, or a username and password, but not both")
	case e.Password.IsSet() && e.Username == "":
		v.problem("has a password but no username")
	}
	if e.TLS != nil && strings.HasPrefix(e.URL, "http://") {
		keys["tls"].problem("needs a url that starts with https://")
	}
	*to = e
}

func (v value) searchURL(e *Elasticsearch) {
	text, ok := v.word()
	if !ok {
		return
	}
	scheme, rest, _ := strings.Cut(text, "://")
	e.Username, e.Password, rest = cutCredentials(rest)
	u, err := url.Parse(scheme + "://" + rest)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || strings.ContainsAny(rest, "?#,") {
		v.problem("must be one URL like http://search1:9200, with no options after ? or #")
		return
	}
	e.URL = strings.TrimRight(u.String(), "/")
}
