package review

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/openclaw-go/openclaw/registry/atomicfile"
	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/diag"
	"github.com/openclaw-go/openclaw/schema/diff"
)

// A bump is a version that the rule asks of a plugin.
type bump struct {
	*plugin
	to string
}

// checkVersion applies the version rule against the base and, first, against the tip of the branch that the
// change will join. Two changes that pick one version merge cleanly, and the second is then never published.
func (r *review) checkVersion(p pair, changes []diff.Change) {
	next := p.next.manifest
	var earlier []*schema.Manifest
	if p.prev != nil && p.prev.manifest != nil {
		earlier = append(earlier, p.prev.manifest)
	}
	moved := p.tip != nil && (earlier == nil || earlier[0].Version != p.tip.manifest.Version)
	releases := len(changes) > 0 || earlier == nil || earlier[0].Version != next.Version
	// A tip that holds this very change has nothing to lose by it.
	if moved = moved && releases && len(r.differences(p.tip, p.next)) > 0; moved {
		earlier = slices.Insert(earlier, 0, p.tip.manifest)
	}
	for i, from := range earlier {
		broken, isBroken := errors.AsType[*diff.VersionError](diff.CheckVersion(from, next, changes))
		if !isBroken {
			continue
		}
		if moved && i == 0 {
			broken.Problem = diag.Sayf("%s has version %s already, so %s", r.ref, from.Version, broken.Problem)
		}
		r.problem(diag.Error, versionRule, next.ID, p.next.at("version"), broken.Problem, "use version "+broken.Use)
		r.mu.Lock()
		defer r.mu.Unlock()
		r.bumps = append(r.bumps, bump{p.next, keepingPrerelease(from, next, changes, broken.Use)})
		return
	}
}

// keepingPrerelease gives the next prerelease of use if the plugin is at a prerelease, since to release it is
// for its author to decide.
func keepingPrerelease(from, next *schema.Manifest, changes []diff.Change, use string) string {
	label := func(version string) string {
		version, _, _ = strings.Cut(version, "+")
		_, label, _ := strings.Cut(version, "-")
		return label
	}
	if label(next.Version) == "" {
		return use
	}
	following := label(from.Version) + ".1"
	dot := strings.LastIndexByte(label(from.Version), '.')
	if n, err := strconv.Atoi(label(from.Version)[dot+1:]); err == nil {
		following = label(from.Version)[:dot+1] + strconv.Itoa(n+1)
	}
	for _, label := range []string{label(next.Version), following} {
		if diff.CheckVersion(from, &schema.Manifest{Version: use + "-" + label}, changes) == nil {
			return use + "-" + label
		}
	}
	return use
}

// writeVersions gives each plugin the version that the rule asks for, and reports whether it wrote any.
func (r *review) writeVersions() (wrote bool, err error) {
	slices.SortFunc(r.bumps, func(a, b bump) int { return strings.Compare(a.file, b.file) })
	for _, b := range r.bumps {
		done, err := b.write()
		switch {
		case err != nil:
			return wrote, err
		case done:
			wrote = true
			r.Fix(fmt.Sprintf("%s: version %s is now %s", b.file, b.manifest.Version, b.to))
		default:
			r.Fix(fmt.Sprintf("%s: the version is computed, imported, repeated or not in UTF-8; set version %s yourself",
				b.file, b.to))
		}
	}
	return wrote, nil
}

// write leaves the manifest as it was unless one edit gives it the new version.
func (b bump) write() (done bool, err error) {
	name, err := b.tree.resolve(b.file)
	if err != nil {
		return false, err
	}
	before, err := b.tree.load(name, false)
	if err != nil {
		return false, err
	}
	after := b.applyTo(before)
	if after == nil {
		return false, nil
	}
	if err := atomicfile.Write(b.tree.path(name), after, 0o644); err != nil {
		return false, err
	}
	// In CUE, another line or a shared file may hold the old version too, and the two would now conflict.
	edited := plugin{tree: b.tree, file: b.file}
	if edited.load(b.tree); edited.manifest != nil && edited.manifest.Version == b.to {
		return true, nil
	}
	return false, atomicfile.Write(b.tree.path(name), before, 0o644)
}

// applyTo gives the manifest's text with the new version, or nil if the old one is not written at its key.
func (b bump) applyTo(text []byte) []byte {
	at := b.at("version")
	lines := bytes.SplitAfterN(bytes.TrimPrefix(text, []byte("\ufeff")), []byte("\n"), at.Line)
	rest := []rune(string(lines[len(lines)-1]))
	if at.File != b.file || at.Column > len(rest) {
		return nil
	}
	field := string(rest[at.Column-1:])
	before := regexp.MustCompile(`^(?:"?version"?\s*:\s*[^",\n]*)?"` + regexp.QuoteMeta(b.manifest.Version) + `"`).FindString(field)
	if before == "" || !bytes.HasSuffix(text, []byte(field)) {
		return nil
	}
	end := len(text) - len(field) + len(before) - 1
	return slices.Concat(text[:end-len(b.manifest.Version)], []byte(b.to), text[end:])
}
