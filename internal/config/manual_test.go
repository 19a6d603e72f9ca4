package config

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestManualMatchesTheConfig(t *testing.T) {
	content, err := os.ReadFile("../../docs/configuration.md")
	if err != nil {
		t.Fatal(err)
	}
	manual := string(content)
	for _, example := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(manual, -1) {
		if !strings.HasPrefix(example[1], "source:") {
			example[1] = minimal + example[1]
		}
		parse(t, example[1])
	}
	for _, key := range regexp.MustCompile(`(?m)^[ -]*(\w+):`).FindAllStringSubmatch(everyKey(t), -1) {
		if !regexp.MustCompile("[`.]" + key[1] + "[`.]").MatchString(manual) {
			t.Errorf("the manual lacks the key %s", key[1])
		}
	}
}
