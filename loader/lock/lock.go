// Package lock reads and writes openclaw.lock, which says exactly what runs and what was agreed to.
// It is sorted JSON without clock values, so that it reads well in a diff. Start at [Read].
package lock

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"github.com/openclaw-go/openclaw/registry/atomicfile"
	"github.com/openclaw-go/openclaw/registry/signature"
	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/diff"
)

// formatVersion is the newest lock format that this release reads. A lock is written in the oldest that holds it.
const formatVersion = 2

// File is the content of a lock.
type File struct {
	Version int `json:"version"`
	// Plugins is keyed by id, and never nil.
	Plugins map[string]Entry `json:"plugins"`
	// Pending is keyed by id, and stored only while a command is between its writes. See [File.ResolvePending].
	Pending map[string]pendingChange `json:"pending,omitempty"`
	// NeedsRewrite is set if the stored lock had a pending change, or a merge conflict.
	NeedsRewrite bool `json:"-"`
	// Missing is set if the lock does not exist or is blank. No command leaves it so.
	Missing bool `json:"-"`
}

// Entry is one installed plugin.
type Entry struct {
	Release
	// Previous is what a rollback returns to.
	Previous *Release `json:"previous,omitzero"`
}

// Release is one published version, with the consent that it was given.
type Release struct {
	// Plugin is the plugin's id, if the entry is an instance under another name.
	Plugin string `json:"plugin,omitzero"`
	// Source is the config's source as it is written there, without version or digest.
	Source  string `json:"source"`
	Version string `json:"version"`
	// Digest is that of the OCI index, and so stands for every platform.
	Digest string `json:"digest"`
	// Signer is the public key in base64 PKIX form, and Signature the digest of its bundle.
	// An unsigned release has neither.
	Signer    string `json:"signer,omitzero"`
	Signature string `json:"signature,omitzero"`
	// Trusted is set when the signer was accepted under a trust rule, and so lapses with the rules.
	Trusted bool `json:"trusted,omitzero"`
	// Inherits is the earlier owner whose config and state the operator let this release keep.
	Inherits string      `json:"inherits,omitzero"`
	Grants   diff.Grants `json:"grants"`
	// HooksCheck is [Release.HooksSum] as it was when the grants were taken from the manifest.
	HooksCheck string `json:"hooksCheck,omitzero"`
}

// Grant records what m, the manifest of the release's digest, asks for.
func (r *Release) Grant(m *schema.Manifest) {
	r.Grants = diff.GrantsOf(m)
	r.HooksCheck = r.HooksSum()
}

// HooksSum ties the granted hooks to the digest, so that an edit or a bad merge of either shows
// without opening the manifest. It is no signature: whoever may write the lock can work it out.
func (r *Release) HooksSum() string {
	text := append(make([]byte, 0, 256), r.Digest...)
	if len(r.Grants.Hooks) > 0 {
		hooks, _ := json.Marshal(r.Grants.Hooks, storedForm()) // they cannot fail to marshal
		text = append(text, hooks...)
	}
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:8])
}

func storedForm() json.Options {
	return json.JoinOptions(json.Deterministic(true), jsonv1.OmitEmptyWithLegacySemantics(true), jsontext.AllowInvalidUTF8(true))
}

// PluginID is the id in the manifest of a release that is locked under the name id.
func (r *Release) PluginID(id string) string { return cmp.Or(r.Plugin, id) }

// Owner says whom the plugin's config and state belong to, together with its id.
func (r Release) Owner() string { return cmp.Or(r.Inherits, r.Signer, "unsigned:"+r.Source) }

// Same reports whether both are one release under one owner. It leaves out the grants, which follow
// from the digest unless the lock was edited, and whether a trust rule accepted the signer.
func (r *Release) Same(other *Release) bool {
	return r.Plugin == other.Plugin && r.Source == other.Source && r.Version == other.Version && r.Digest == other.Digest &&
		r.Signer == other.Signer && r.Signature == other.Signature && r.Inherits == other.Inherits
}

// Fingerprint gives the short name of a signer or an owner. What is not a key stays as it is.
func Fingerprint(signer string) string {
	if key, err := signature.ParsePublicKey([]byte(signer)); err == nil {
		return key.Fingerprint()
	}
	return signer
}

// Read reads a lock; one that does not exist is empty. Its errors are those of [Parse].
func Read(path string) (*File, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return missing(), nil
	}
	if err != nil {
		return nil, err
	}
	return Parse(path, data)
}

func missing() *File { return &File{Version: 1, Plugins: map[string]Entry{}, Missing: true} }

// Bytes is the lock as it is stored. Equal locks give equal bytes.
func (f *File) Bytes() []byte {
	stored := *f
	stored.Version = f.neededVersion()
	// Nothing in a File can fail to marshal once invalid UTF-8 is allowed.
	data, _ := json.Marshal(stored, storedForm(), jsontext.WithIndent("  "))
	return append(data, '\n')
}

// Write replaces the lock at path atomically, and keeps its line ends.
// Hold configfile.Lock from reading it until this returns.
func (f *File) Write(path string) error {
	data := f.Bytes()
	// Git on Windows checks files out with CRLF, and may refuse to add one that has changed to LF.
	if old, _ := os.ReadFile(path); bytes.Contains(old, []byte("\r")) {
		data = bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n"))
	}
	return atomicfile.Write(path, data, 0o644)
}

// Entries lists the entries of all plugins, pending ones included, in no order.
func (f *File) Entries() []Entry {
	entries := slices.Collect(maps.Values(f.Plugins))
	for _, pending := range f.Pending {
		if pending.Then != nil {
			entries = append(entries, *pending.Then)
		}
	}
	return entries
}

// neededVersion is the oldest format that has every key of f, so that older releases read what they can.
func (f *File) neededVersion() int {
	for _, entry := range f.Entries() {
		if entry.Plugin != "" || entry.Grants.NeedsLockVersion2() || entry.Previous != nil && entry.Previous.Grants.NeedsLockVersion2() {
			return 2
		}
	}
	return 1
}
