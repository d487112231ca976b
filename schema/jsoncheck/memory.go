package jsoncheck

import (
	"bytes"
	"errors"
	"fmt"
	"sync"
)

// A tree can take fifty times the memory of its text. So the screen builds only small ones,
// and the full check builds one large tree at a time, up to a limit.
const (
	// screenRoom is how many values the screen keeps at once before it leaves the work to the full check.
	screenRoom = 10_000
	largeTree  = 1 << 20
	// These are about what an object, and each member or item, take in a tree.
	objectBytes, valueBytes = 320, 64
)

var (
	errNoRoom  = errors.New("too many values to keep")
	largeTrees sync.Mutex
)

func (d *decoder) keep() bool {
	d.room--
	return d.room >= 0
}

// small reads the next value, and fails if it is large. With skim set, it only checks the value.
func (d *decoder) small(depth int, skim bool) (any, error) {
	d.skim, d.room = skim, screenRoom
	return d.value(depth)
}

// isPlainlyUnambiguous is a quick way to [Schema.Unambiguous], which builds no tree and can only accept.
func isPlainlyUnambiguous(args []byte) bool {
	d := newDecoder(args, MaxDepth, true)
	defer d.release()
	d.skim, d.room = true, screenRoom
	_, err := d.document(args)
	return err == nil
}

// LimitMemory makes s refuse input that it could check only in a tree of more than mib MiB. The error names
// setting as the way to raise that. Call it before s is used.
func (s *Schema) LimitMemory(mib int, setting string) { s.maxTreeMiB, s.maxTreeSetting = mib, setting }

// reserveTree waits until the tree of text may be built.
func (s *Schema) reserveTree(text []byte) (release func(), err error) {
	// Counting within strings too is much quicker, and can only make it seem larger.
	size := objectBytes*bytes.Count(text, []byte("{")) + valueBytes*(bytes.Count(text, []byte(","))+bytes.Count(text, []byte("[")))
	if s.maxTreeMiB == 0 || size <= largeTree {
		return func() {}, nil
	}
	if limit := s.maxTreeMiB << 20; size > limit && treeBytes(text) > limit {
		message := fmt.Sprintf("has too many values to be checked against this schema within %d MiB (%s)", s.maxTreeMiB, s.maxTreeSetting)
		return nil, Problems{{Keyword: keywordLimit, Message: message}}
	}
	largeTrees.Lock()
	return largeTrees.Unlock, nil
}

func treeBytes(text []byte) (size int) {
	inString := false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			inString = !inString
		case c == '\\':
			i++
		case inString:
		case c == '{':
			size += objectBytes
		case c == ',' || c == '[':
			size += valueBytes
		}
	}
	return size
}
