package jsoncheck

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
	"unsafe"

	"github.com/go-json-experiment/json/jsontext"
)

// MaxDepth is how deeply arrays and objects may nest.
const MaxDepth = 256

// maxNumber bounds a number's length and its exponent, since exact arithmetic grows with both.
// It leaves room for every float64.
const maxNumber = 400

// Decode parses one JSON value into a tree. It refuses duplicate keys and invalid UTF-8.
// The error is a [*SyntaxError].
func Decode(data []byte) (any, error) { return DecodeDepth(data, MaxDepth) }

// DecodeDepth is [Decode] with another limit on nesting.
func DecodeDepth(data []byte, maxDepth int) (any, error) {
	return decode(bytes.Clone(data), maxDepth, false)
}

// A decoder builds a tree whose strings point into data, which saves copying large arguments.
type decoder struct {
	// arguments demands an object, and refuses keys that differ only in case.
	arguments bool
	maxDepth  int
	// With skim set, values are checked and then dropped. room counts the values that may still be kept.
	skim   bool
	room   int
	buffer bytes.Buffer
	tokens jsontext.Decoder
}

var decoders = sync.Pool{New: func() any { return new(decoder) }}

// decode returns a tree that is good for as long as data does not change.
func decode(data []byte, maxDepth int, arguments bool) (any, error) {
	d := newDecoder(data, maxDepth, arguments)
	defer d.release()
	return d.document(data)
}

func (d *decoder) document(data []byte) (any, error) {
	tree, err := d.value(0)
	if err != nil {
		return nil, describeSyntax(data, err)
	}
	if rest := d.trailing(data); rest > 0 {
		return nil, syntaxErrorAt(data, len(data)-rest, "more text follows the end of the value")
	}
	if _, isObject := tree.(map[string]any); d.arguments && !isObject {
		return nil, Problems{{Keyword: "type", Message: "the arguments must be an object, not " + withArticle(typeOf(tree))}}
	}
	return tree, nil
}

func newDecoder(data []byte, maxDepth int, arguments bool) *decoder {
	d := decoders.Get().(*decoder)
	d.maxDepth, d.arguments, d.skim, d.room = maxDepth, arguments, false, math.MaxInt
	d.reset(data)
	return d
}

func (d *decoder) release() {
	d.reset(nil)
	decoders.Put(d)
}

// trailing counts the bytes from the first unread one that is not white space.
func (d *decoder) trailing(data []byte) int {
	return len(bytes.TrimLeft(data[d.tokens.InputOffset():], jsonSpace))
}

func (d *decoder) reset(data []byte) {
	// The library reads a bytes.Buffer in place. Our own maps find duplicates more cheaply than it does.
	d.buffer = *bytes.NewBuffer(data)
	d.tokens.Reset(&d.buffer, jsontext.AllowDuplicateNames(true))
}

func (d *decoder) value(depth int) (any, error) {
	kind := d.tokens.PeekKind()
	if kind == '{' || kind == '[' {
		if _, err := d.tokens.ReadToken(); err != nil {
			return nil, err
		}
		if depth >= d.maxDepth {
			return nil, d.refuse(1, "limit", "nested more than %d levels deep", d.maxDepth)
		}
		if kind == '{' {
			return d.object(depth + 1)
		}
		return d.array(depth + 1)
	}
	raw, err := d.tokens.ReadValue()
	if err != nil {
		return nil, err
	}
	switch kind {
	case '"':
		return unquote(raw), nil
	case '0':
		return d.number(raw)
	case 'n':
		return nil, nil
	}
	return kind == 't', nil
}

func (d *decoder) number(raw []byte) (json.Number, error) {
	if !numberInRange(view(raw)) {
		return "", d.refuse(len(raw), "limit", "a number may have %d digits and an exponent of %[1]d at most", maxNumber)
	}
	return json.Number(view(raw)), nil
}

func (d *decoder) array(depth int) (any, error) {
	items := []any{}
	for d.tokens.PeekKind() != ']' {
		item, err := d.value(depth)
		if err != nil {
			return nil, err
		}
		if d.skim {
			continue
		}
		if items = append(items, item); !d.keep() {
			return nil, errNoRoom
		}
	}
	_, err := d.tokens.ReadToken()
	return items, err
}

func (d *decoder) object(depth int) (any, error) {
	members := map[string]any{}
	// mixedCase maps the folded form of each key that is not its own folded form to that key.
	var mixedCase map[string]string
	for d.tokens.PeekKind() != '}' {
		raw, err := d.tokens.ReadValue()
		if err != nil {
			return nil, err
		}
		key := unquote(raw)
		if _, seen := members[key]; seen {
			return nil, d.refuse(len(raw), "duplicate-key", "duplicate key %s", quoteKey(key))
		}
		if d.arguments {
			folded := fold(key)
			twin, found := mixedCase[folded]
			if folded != key {
				if _, seen := members[folded]; seen {
					twin, found = folded, true
				}
				if mixedCase == nil {
					mixedCase = map[string]string{}
				}
				mixedCase[folded] = key
			}
			if found {
				err := d.refuse(len(raw), "duplicate-key", "keys %s and %s differ only in case", quoteKey(twin), quoteKey(key))
				err.differInCase = true
				return nil, err
			}
		}
		if members[key], err = d.value(depth); err != nil {
			return nil, err
		}
		if d.skim {
			members[key] = nil
		}
		if !d.keep() {
			return nil, errNoRoom
		}
	}
	if d.skim {
		d.room += len(members)
	}
	_, err := d.tokens.ReadToken()
	return members, err
}

// refuse blames the token of this length that was just read.
func (d *decoder) refuse(length int, rule, format string, args ...any) *SyntaxError {
	return &SyntaxError{Offset: int(d.tokens.InputOffset()) - length, Rule: rule, Message: fmt.Sprintf(format, args...)}
}

func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// unquote reads a string that the tokenizer has accepted.
func unquote(raw []byte) string {
	if bytes.IndexByte(raw, '\\') < 0 {
		return view(raw[1 : len(raw)-1])
	}
	text, _ := jsontext.AppendUnquote(make([]byte, 0, len(raw)), raw)
	return view(text)
}

func numberInRange(number string) bool {
	e := strings.IndexAny(number, "eE")
	if e < 0 || len(number) > maxNumber {
		return len(number) <= maxNumber
	}
	exponent, err := strconv.Atoi(number[e+1:])
	return err == nil && -maxNumber <= exponent && exponent <= maxNumber
}

// fold gives one spelling to all keys that strings.EqualFold holds equal, as encoding/json does.
func fold(key string) string {
	return strings.Map(func(r rune) rune {
		if r >= utf8.RuneSelf {
			for other, first := unicode.SimpleFold(r), r; other != first; other = unicode.SimpleFold(other) {
				r = min(r, other)
			}
		}
		if 'A' <= r && r <= 'Z' {
			r += 'a' - 'A'
		}
		return r
	}, key)
}
