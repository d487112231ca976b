package yamledit

import (
	"encoding/json"
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/openclaw-go/openclaw/loader/internal/yamlnode"
)

func textNode(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
}

func mappingNode(content ...*yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.MappingNode, Tag: "!!map", Content: content}
}

// nest wraps value in one mapping for each key of path.
func nest(path []string, value *yaml.Node) *yaml.Node {
	if len(path) == 0 {
		return value
	}
	return mappingNode(textNode(path[0]), nest(path[1:], value))
}

// nodeOf converts anything that encoding/json can write, keeping the order of its keys.
func nodeOf(value any) (*yaml.Node, error) {
	if n, ok := value.(*yaml.Node); ok && n != nil {
		if n.Kind == yaml.DocumentNode {
			n = n.Content[0]
		}
		return expanded(n), nil
	}
	data, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	tokens := json.NewDecoder(strings.NewReader(string(data)))
	tokens.UseNumber()
	return nextNode(tokens), nil
}

// nextNode reads one value from JSON that is known to be valid.
func nextNode(tokens *json.Decoder) *yaml.Node {
	token, _ := tokens.Token()
	switch token := token.(type) {
	case string:
		return textNode(token)
	case json.Number:
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!float", Value: token.String()}
	case bool:
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!bool", Value: strconv.FormatBool(token)}
	case json.Delim:
		n := mappingNode()
		if token == '[' {
			n.Kind, n.Tag = yaml.SequenceNode, "!!seq"
		}
		for tokens.More() {
			n.Content = append(n.Content, nextNode(tokens))
		}
		_, _ = tokens.Token()
		return n
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null", Value: "null"}
}

// inline writes a value on one line, in a form that is valid anywhere. It refers to what has an anchor.
func inline(n *yaml.Node) string {
	if n = yamlnode.Resolve(n); n.Anchor != "" {
		return "*" + n.Anchor
	}
	return spellOut(n, inline)
}

// spellOut writes a value on one line, leaving those within it to inner.
func spellOut(n *yaml.Node, inner func(*yaml.Node) string) string {
	var parts []string
	switch {
	case n.Kind == yaml.MappingNode:
		for key, value := range yamlnode.OwnPairs(n) {
			parts = append(parts, spellOut(key, inner)+": "+inner(value))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case n.Kind == yaml.SequenceNode:
		for _, item := range n.Content {
			parts = append(parts, inner(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case n.Tag == "!!str" && !isPlain(n.Value):
		return strconv.Quote(n.Value) // YAML has all of Go's escapes
	}
	return n.Value
}

// isPlain reports text that every YAML reader takes for that text without quotes, also inside brackets.
func isPlain(text string) bool {
	odd := strings.ContainsFunc(text, func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-./:@^~+=", r)
	})
	if _, isSwitch := yamlnode.ParseSwitch(text); odd || isSwitch || text == "" || strings.ContainsAny(text[:1], "-:@=") || strings.HasSuffix(text, ":") {
		return false
	}
	untagged := yaml.Node{Kind: yaml.ScalarNode, Value: text}
	return untagged.ShortTag() == "!!str"
}

// block writes what follows the colon of a key at indent: a mapping on lines of its own, anything else inline.
func block(n *yaml.Node, indent, step string) string {
	if !yamlnode.IsMapping(n) || len(n.Content) == 0 || n.Anchor != "" {
		return " " + inline(n)
	}
	var out strings.Builder
	for key, value := range yamlnode.OwnPairs(n) {
		out.WriteString("\n" + indent + step + inline(key) + ":" + block(value, indent+step, step))
	}
	return out.String()
}
