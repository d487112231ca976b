package review

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/openclaw-go/openclaw/schema/diag"
	"github.com/openclaw-go/openclaw/schema/jsoncheck"
)

// emoji matches pictures with the one selector or joiner each that draws them, which is too little to hide a message in.
var emoji = sync.OnceValue(func() *regexp.Regexp {
	const picture = `[\x{2190}-\x{27BF}\x{2B00}-\x{2BFF}\x{1F000}-\x{1FAFF}][\x{1F3FB}-\x{1F3FF}\x{FE0F}]?`
	return regexp.MustCompile(picture + `(\x{200D}` + picture + `)*`)
})

// invisibles flags what a reader would not see: in the evaluated manifest, where a model reads it however
// it was written, and in the source files, where it can make a line look like another.
func (r *review) invisibles(p *plugin) {
	flagged := map[diag.Position]bool{}
	flag := func(at diag.Position, where diag.Prose, text string) {
		var hidden []string
		for _, c := range emoji().ReplaceAllString(strings.ReplaceAll(text, "\r\n", "\n"), "") {
			if !diag.Invisible(c) {
				continue
			}
			if name := fmt.Sprintf("%U", c); len(hidden) < 100 && !slices.Contains(hidden, name) {
				hidden = append(hidden, name)
			}
		}
		if line := (diag.Position{File: at.File, Line: at.Line}); hidden != nil && !flagged[line] {
			flagged[line] = at.Line > 0
			r.problem(diag.Warning, invisibleText, p.manifest.ID, at,
				where+" holds invisible or direction-changing characters: "+some(hidden), "remove them")
		}
	}
	var walk func(path []string, value any)
	walk = func(path []string, value any) {
		text, _ := value.(string)
		if len(path) > 0 {
			text += path[len(path)-1]
		}
		if strings.ContainsFunc(text, diag.Invisible) {
			flag(p.at(path...), diag.Sayf("%s", strings.Join(path, ".")), text)
		}
		jsoncheck.Select(value, []string{"*"}, func(step []string, member any) { walk(append(slices.Clip(path), step[0]), member) })
	}
	manifest, _ := jsoncheck.Decode(p.manifest.Canonical())
	walk(nil, manifest)

	for _, name := range p.files {
		data, _ := p.tree.read(name)
		data, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
		for i, line := range bytes.Split(unixLines(data), []byte("\n")) {
			if first := bytes.IndexFunc(line, diag.Invisible); first >= 0 {
				flag(diag.Position{File: p.tree.show(name), Line: i + 1, Column: utf8.RuneCount(line[:first]) + 1}, "this line", string(line))
			}
		}
	}
}
