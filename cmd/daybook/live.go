package main

import (
	"errors"

	"go.uber.org/zap"

	"daybook/internal/config"
	"daybook/writers"
)

// liveOutputs gives the outputs that are on, as "kafka" and "elasticsearch". It connects to neither.
func liveOutputs(c *config.Config, _ *zap.Logger) (map[string]writers.Live, error) {
	if c.Kafka != nil || c.Elasticsearch != nil {
		return nil, errors.New("this build has no live outputs; remove `kafka` and `elasticsearch` from the config")
	}
	return nil, nil
}
