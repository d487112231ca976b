package config

import (
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/openclaw-go/openclaw/loader/internal/yamlnode"
)

// refuses says what a value of this kind must be, if text is not one.
func (k Kind) refuses(text string) string {
	switch k {
	case Switch:
		if _, ok := yamlnode.ParseSwitch(text); !ok {
			return "true or false"
		}
	case Count:
		if parseCount(text) <= 0 {
			return "a whole number above 0"
		}
	case Duration:
		if parseDuration(text) <= 0 {
			return "a length of time with its unit, such as 30s or 5m"
		}
	}
	return ""
}

// parse gives the value of a text that this kind does not refuse, and the zero value for "".
func (k Kind) parse(text string) any {
	switch k {
	case Switch:
		on, _ := yamlnode.ParseSwitch(text)
		return on
	case Count:
		return parseCount(text)
	case Duration:
		return parseDuration(text)
	}
	return text
}

// parseCount and parseDuration give 0 for what they cannot read.
func parseCount(text string) int {
	n, err := strconv.ParseInt(strings.ReplaceAll(text, "_", ""), 10, 32)
	if err != nil {
		return 0
	}
	return int(n)
}

func parseDuration(text string) time.Duration {
	d, _ := time.ParseDuration(strings.ReplaceAll(text, " ", ""))
	return d
}

// textOf gives a scalar as it was written, so that 1.10 and 007 are not read as numbers.
func textOf(n *yaml.Node) string {
	if yamlnode.IsNull(n) {
		return ""
	}
	return n.Value
}

// items lists a sequence's values. Any other value is a list of one.
func items(n *yaml.Node) []*yaml.Node {
	if yamlnode.IsNull(n) {
		return nil
	}
	if n.Kind != yaml.SequenceNode {
		return []*yaml.Node{n}
	}
	all := make([]*yaml.Node, len(n.Content))
	for i, item := range n.Content {
		all[i] = yamlnode.Resolve(item)
	}
	return all
}

func textsOf(n *yaml.Node) []string {
	texts := []string{}
	for _, item := range items(n) {
		if text := textOf(item); text != "" {
			texts = append(texts, text)
		}
	}
	return texts
}
