package yamledit

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/openclaw-go/openclaw/loader/internal/yamlnode"
)

func isSpace(r rune) bool { return r == ' ' || r == '\t' || yamlnode.IsBreak(r) }

// source is a parsed config beside its text. The YAML library records only where a node starts;
// source finds where it ends, so that an edit can leave every other byte alone.
type source struct {
	text  []byte
	root  *yaml.Node
	lines yamlnode.Lines
}

// start is the offset of a node, its anchor and tag included.
func (s *source) start(n *yaml.Node) int {
	at := s.lines.Start(n.Line, len(s.text))
	for range n.Column - 1 {
		_, size := utf8.DecodeRune(s.text[at:])
		at += size
	}
	return at
}

// body is the offset of what follows a node's anchor and tag.
func (s *source) body(n *yaml.Node) int {
	at := s.start(n)
	for range propertyCount(n) {
		at = s.skipBlanks(at)
		at = s.skip(at, func(r rune) bool { return !isSpace(r) && !strings.ContainsRune(",]}", r) })
	}
	if yamlnode.IsBlank(n) {
		return at
	}
	return s.skipBlanks(at)
}

func propertyCount(n *yaml.Node) (count int) {
	if n.Anchor != "" {
		count++
	}
	if n.Style&yaml.TaggedStyle != 0 {
		count++
	}
	return count
}

// end is the offset just after a node's last character.
func (s *source) end(n *yaml.Node) int {
	at := s.body(n)
	switch {
	case n.Kind == yaml.AliasNode:
		return at + len("*") + len(n.Value)
	case n.Kind == yaml.ScalarNode:
		return s.scalarEnd(n, at)
	case len(n.Content) > 0:
		at = s.end(n.Content[len(n.Content)-1])
	default:
		at++ // the opening bracket
	}
	if !isFlow(n) {
		return at
	}
	return min(s.skipBlanks(s.skipComma(at))+1, len(s.text))
}

func (s *source) scalarEnd(n *yaml.Node, at int) int {
	if n.Style&(yaml.DoubleQuotedStyle|yaml.SingleQuotedStyle) != 0 {
		quote := s.text[at]
		for at++; at < len(s.text); at++ {
			if quote == '"' && s.text[at] == '\\' || quote == '\'' && bytes.HasPrefix(s.text[at:], []byte("''")) {
				at++
			} else if s.text[at] == quote {
				return at + 1
			}
		}
		return len(s.text)
	}
	if n.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 {
		at = s.lineEnd(at)
	}
	// Without escapes, the text and the value differ only in white space.
	for _, word := range strings.FieldsFunc(n.Value, isSpace) {
		at = min(s.skip(at, isSpace)+len(word), len(s.text))
	}
	return at
}

func isFlow(n *yaml.Node) bool { return n.Style&yaml.FlowStyle != 0 }

func (s *source) skip(at int, while func(rune) bool) int {
	return len(s.text) - len(bytes.TrimLeftFunc(s.text[at:], while))
}

// skipBlanks passes white space and comments.
func (s *source) skipBlanks(at int) int {
	for at = s.skip(at, isSpace); s.has(at, '#'); {
		at = s.skip(s.lineEnd(at), isSpace)
	}
	return at
}

// skipComma passes the comma that follows at, if one does.
func (s *source) skipComma(at int) int {
	if next := s.skipBlanks(at); s.has(next, ',') {
		return next + 1
	}
	return at
}

func (s *source) has(at int, c byte) bool { return at < len(s.text) && s.text[at] == c }

func (s *source) lineStart(at int) int { return s.lines[s.lines.At(at)-1] }

// lineEnd is the offset of the line break that follows at, and nextLine the offset after it.
func (s *source) lineEnd(at int) int {
	return s.skip(at, func(r rune) bool { return !yamlnode.IsBreak(r) })
}

func (s *source) nextLine(at int) int { return s.lines.Start(s.lines.At(at)+1, len(s.text)) }

// indent is the white space that lines a new key or item up with those of a block.
func (s *source) indent(block *yaml.Node) string {
	at := s.body(block)
	return strings.Repeat(" ", utf8.RuneCount(s.text[s.lineStart(at):at]))
}
