package kafka

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"daybook/internal/fault"
	"daybook/internal/row"
	"daybook/writers"
)

// claimPrefix starts the name under which a claim is kept among the positions.
const claimPrefix = "claim "

// claim says where the records of a source table under one output name go, and what keys they have there. It is
// committed with the records. So a table keeps its topic, and its keys, whatever tables come later.
type claim struct {
	Source row.TableName `json:"source"`
	Name   string        `json:"name"`
	// Topic is empty until the table's first record.
	Topic string `json:"topic,omitempty"`
	// Keys is the encoder's KeySpace.
	Keys string `json:"keys,omitempty"`
}

// claims are all those of an instance, also of tables that it no longer captures: their records are still there.
type claims struct {
	pattern    string
	sharedKeys bool
	// byStream is by writers.PositionKey.
	byStream map[string]*claim
	byTopic  map[string][]*claim
	// unsaved holds those that the next commit must write, by their names among the positions.
	unsaved map[string]*claim
}

func (w *Writer) newClaims() *claims {
	return &claims{
		pattern:    w.options.Topic,
		sharedKeys: w.options.SharedKeys,
		byStream:   map[string]*claim{},
		byTopic:    map[string][]*claim{},
		unsaved:    map[string]*claim{},
	}
}

// load takes the claims from what the topic of the positions holds, and gives the rest.
func (c *claims) load(stored map[string][]byte) (map[string][]byte, error) {
	positions := map[string][]byte{}
	for name, text := range stored {
		if !strings.HasPrefix(name, claimPrefix) {
			positions[name] = text
			continue
		}
		var loaded claim
		if err := json.Unmarshal(text, &loaded); err != nil {
			return nil, fault.Setupf("Daybook's positions in Kafka are damaged: give this instance another `name`, and all tables are sent again")
		}
		c.put(loaded)
	}
	clear(c.unsaved)
	return positions, nil
}

// of gives nil for a stream that has no claim.
func (c *claims) of(stream *writers.Stream) *claim {
	return c.byStream[writers.PositionKey(stream.Source, stream.Name)]
}

func (c *claims) put(next claim) {
	key := writers.PositionKey(next.Source, next.Name)
	if old := c.byStream[key]; old != nil {
		if *old == next {
			return
		}
		c.byTopic[old.Topic] = slices.DeleteFunc(c.byTopic[old.Topic], func(other *claim) bool { return other == old })
	}
	c.byStream[key] = &next
	c.unsaved[claimPrefix+key] = &next
	if next.Topic != "" {
		c.byTopic[next.Topic] = append(c.byTopic[next.Topic], &next)
	}
}

// takeUnsaved gives the claims that have changed, as they are stored.
func (c *claims) takeUnsaved() (map[string][]byte, error) {
	texts := map[string][]byte{}
	for name, changed := range c.unsaved {
		text, err := json.Marshal(changed)
		if err != nil {
			return nil, err
		}
		texts[name] = text
	}
	clear(c.unsaved)
	return texts, nil
}

// topicOf gives the topic that a stream has, or shares with other shards. A new stream gets its plain name,
// unless the pattern has spelled that for other names before.
func (c *claims) topicOf(stream *writers.Stream) string {
	if own := c.of(stream); own != nil && own.Topic != "" {
		return own.Topic
	}
	plain := topicName(c.pattern, stream.Source.Database, stream.Name)
	distinct := distinctTopicName(c.pattern, stream.Source.Database, stream.Name)
	isMeantToShare := func(other *claim) bool {
		return distinctTopicName(c.pattern, other.Source.Database, other.Name) == distinct
	}
	isTaken := len(c.byTopic[plain]) > 0 && !slices.ContainsFunc(c.byTopic[plain], isMeantToShare)
	if isTaken || len(c.byTopic[distinct]) > 0 {
		return distinct
	}
	return plain
}

// conflict says why a stream must not write keys of a key space to a topic, or is "".
func (c *claims) conflict(stream *writers.Stream, topic, keys string) string {
	if keys == "" || c.sharedKeys {
		return ""
	}
	for _, other := range c.byTopic[topic] {
		if other.Keys == keys && other.Source != stream.Source {
			return fmt.Sprintf("its rows would share keys with those of %s in the topic %s, so compaction or an upsert would keep only one of each pair: "+
				"give both tables a source_column or topics of their own, or set kafka.shared_keys to true if that does no harm", other.Source, topic)
		}
	}
	return ""
}

// Admit implements writers.Live. It refuses the streams whose keys another table has in their topic.
func (w *Writer) Admit(streams []*writers.Stream) map[*writers.Stream]string {
	for _, stream := range streams {
		if w.claims.of(stream) != nil {
			continue
		}
		first := claim{Source: stream.Source, Name: stream.Name}
		// A position without a claim is older than claims are. Its records are in the topic of the plain name.
		if w.positions[writers.PositionKey(stream.Source, stream.Name)] != nil {
			first.Topic = topicName(w.options.Topic, stream.Source.Database, stream.Name)
			first.Keys = w.options.Encoder.KeySpace(stream)
		}
		w.claims.put(first)
	}
	refused := map[*writers.Stream]string{}
	for _, stream := range streams {
		if reason := w.claims.conflict(stream, w.claims.topicOf(stream), w.options.Encoder.KeySpace(stream)); reason != "" {
			refused[stream] = stream.Source.String() + ": " + reason
		}
	}
	return refused
}

// KeySpelling implements writers.Live.
func (w *Writer) KeySpelling(stream *writers.Stream) string {
	return w.options.Encoder.KeySpelling(stream)
}

// checkKeys names the streams that would share keys with an earlier one.
func (w *Writer) checkKeys(streams []*writers.Stream) error {
	var reasons []string
	planned := w.newClaims()
	for _, stream := range streams {
		topic, keys := planned.topicOf(stream), w.options.Encoder.KeySpace(stream)
		if reason := planned.conflict(stream, topic, keys); reason != "" {
			reasons = append(reasons, stream.Source.String()+": "+reason)
		}
		planned.put(claim{Source: stream.Source, Name: stream.Name, Topic: topic, Keys: keys})
	}
	if len(reasons) == 0 {
		return nil
	}
	return fault.Setupf("%s", strings.Join(reasons, "\n"))
}
