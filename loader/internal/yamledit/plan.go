package yamledit

import (
	"strconv"

	"go.yaml.in/yaml/v3"

	"github.com/openclaw-go/openclaw/loader/internal/yamlnode"
)

// slot is one place for a value, as written: a mapping's key or a list's item.
type slot struct {
	parent *yaml.Node
	// index is that of the value in parent.Content.
	index int
}

func (s slot) value() *yaml.Node { return s.parent.Content[s.index] }

// first is the slot's key, or in a list the item itself.
func (s slot) first() *yaml.Node { return s.parent.Content[s.index+1-s.width()] }

func (s slot) width() int {
	if yamlnode.IsMapping(s.parent) {
		return 2
	}
	return 1
}

// ownSlot finds name where it is written in parent itself, and not inherited.
func ownSlot(parent *yaml.Node, name string) (slot, bool) {
	if !yamlnode.IsMapping(parent) {
		i, _ := strconv.Atoi(name)
		return slot{parent, i}, i < len(parent.Content)
	}
	for i := 0; i < len(parent.Content); i += 2 {
		if parent.Content[i].Value == name {
			return slot{parent, i + 1}, true
		}
	}
	return slot{}, false
}

// plan gives the next step towards value standing at path, or for nil towards nothing standing there.
// Where the way leads through something shared, the step gives the path its own copy and changes no meaning.
func (s *source) plan(path []string, value *yaml.Node) []splice {
	if s.root == nil {
		return s.startDocument(path[0], nest(path[1:], value))
	}
	for parent := s.root; ; path = path[1:] {
		at, own := ownSlot(parent, path[0])
		inherited, last := yamlnode.Child(parent, path[0]), len(path) == 1
		switch {
		case !own && value == nil && inherited == nil:
			return nil
		case !own && last && value == nil:
			return s.stopInheriting(parent, path[0])
		case !own && !last && inherited != nil:
			return s.insert(parent, path[0], inherited)
		case !own:
			return s.insert(parent, path[0], nest(path[1:], value))
		case last && value == nil:
			return s.orMoveAnchor(at.value(), s.remove(at))
		case last || yamlnode.IsNull(yamlnode.Resolve(at.value())):
			return s.orMoveAnchor(at.value(), s.replace(at, nest(path[1:], value)))
		}
		if parent = at.value(); parent.Kind == yaml.AliasNode || s.firstAlias(parent, parent) != nil {
			return s.unshare(at)
		}
	}
}

func (s *source) startDocument(key string, value *yaml.Node) []splice {
	text := inline(textNode(key)) + ":" + block(value, "", s.step()) + "\n"
	if end := len(s.text); s.lineStart(end) != end {
		text = "\n" + text
	}
	return []splice{{len(s.text), len(s.text), text}}
}

// step is the file's own indentation.
func (s *source) step() string {
	for _, p := range yamlnode.Pairs(s.root) {
		if yamlnode.IsMapping(p.Value) && !isFlow(p.Value) && len(s.indent(p.Value)) >= p.Key.Column {
			return s.indent(p.Value)[p.Key.Column-1:]
		}
	}
	return "  "
}

// insert adds a last key to a mapping, or a last item to a list.
func (s *source) insert(parent *yaml.Node, key string, value *yaml.Node) []splice {
	label := inline(textNode(key)) + ":"
	if !isFlow(parent) {
		at, indent := s.lineEnd(s.end(parent)), s.indent(parent)
		if yamlnode.IsMapping(parent) {
			return []splice{{at, at, "\n" + indent + label + block(value, indent, s.step())}}
		}
		return []splice{{at, at, "\n" + indent + "- " + inline(value)}}
	}
	text := inline(value)
	if yamlnode.IsMapping(parent) {
		text = label + " " + text
	}
	if len(parent.Content) == 0 {
		at := s.body(parent) + 1
		return []splice{{at, at, text}}
	}
	at := s.end(parent.Content[len(parent.Content)-1])
	if s.has(at-1, ':') {
		text = " , " + text
	} else {
		text = ", " + text
	}
	return []splice{{at, at, text}}
}

func (s *source) replace(at slot, value *yaml.Node) []splice {
	old := at.value()
	if !yamlnode.IsMapping(at.parent) {
		from := s.start(old)
		if s.has(from-1, '-') {
			return []splice{{from, s.end(old), " " + inline(value)}}
		}
		return []splice{{from, s.end(old), inline(value)}}
	}
	colon, to := s.skipBlanks(s.end(at.first())), s.end(old)
	if !s.has(colon, ':') { // {key} is short for {key: }
		colon = s.end(at.first())
		return []splice{{colon, colon, ": " + inline(value)}}
	}
	text := " " + inline(value)
	if !isFlow(at.parent) && !isFlow(old) {
		text = block(value, s.indent(at.parent), s.step())
	}
	switch oneLine := s.lineEnd(colon) >= to; {
	case oneLine && text[0] == '\n': // a comment stays on the key's line
		return []splice{{colon + 1, to, ""}, {s.lineEnd(to), s.lineEnd(to), text}}
	case oneLine && !yamlnode.IsBlank(old):
		return []splice{{s.start(old), to, text[1:]}}
	case s.has(s.skip(colon+1, func(r rune) bool { return r == ' ' || r == '\t' }), '#') && !oneLine && !isFlow(at.parent):
		if text[0] == '\n' {
			return []splice{{s.lineEnd(colon), s.lineEnd(to), text}}
		}
		return []splice{{colon + 1, colon + 1, text}, {s.lineEnd(colon), s.lineEnd(to), ""}}
	}
	return []splice{{colon + 1, to, text}}
}

func (s *source) remove(at slot) []splice {
	siblings := at.parent.Content
	from, to := s.start(at.first()), max(s.end(at.value()), s.end(at.first()))
	isLast, isOnly := at.index == len(siblings)-1, len(siblings) == at.width()
	if isFlow(at.parent) {
		if isLast && !isOnly {
			if previous := s.end(siblings[at.index-at.width()]); s.lineEnd(previous) >= from {
				return []splice{{previous, to, ""}}
			}
		}
		return []splice{{from, s.skip(s.skipComma(to), func(r rune) bool { return r == ' ' }), ""}}
	}
	if !yamlnode.IsMapping(at.parent) {
		if isOnly { // the space keeps the brackets under their key when the dash was not indented
			return []splice{{s.body(at.parent), to, " []"}}
		}
		from = s.dash(at)
	}
	switch startsLine := s.skip(s.lineStart(from), isSpace) == from; {
	case startsLine:
		return []splice{{s.lineStart(from), s.nextLine(to), ""}}
	case isOnly:
		return []splice{{from, to, "{}"}}
	default: // the first key of a list's item shares the line of its dash
		return []splice{{from, s.skipBlanks(to), ""}}
	}
}

// dash is the offset of the - before an item of a block list.
func (s *source) dash(item slot) int {
	if item.index == 0 {
		return s.body(item.parent)
	}
	return s.skipBlanks(s.end(item.parent.Content[item.index-1]))
}
