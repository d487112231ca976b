package lock

import "github.com/openclaw-go/openclaw/loader/config"

// pendingChange is one plugin's part in a change of both config and lock. Two files cannot be replaced in one step,
// so the lock is written first with the change set aside like this, and the config decides whether it has happened.
type pendingChange struct {
	// When is what the plugin's config entry says once the change has happened; nil is no entry.
	When *wantedEntry `json:"when"`
	// Then is its lock entry from that moment; nil is none.
	Then *Entry `json:"then"`
}

// wantedEntry is the part of a config entry that installing writes.
type wantedEntry struct {
	Source  string `json:"source"`
	Version string `json:"version"`
	Sandbox bool   `json:"sandbox"`
}

func wantedBy(cfg *config.Config, id string) *wantedEntry {
	entry, ok := cfg.Plugins[id]
	if !ok {
		return nil
	}
	return &wantedEntry{entry.Source, entry.Version, entry.Sandbox}
}

// Apply replaces the entries of some plugins. A nil entry removes its plugin.
func (f *File) Apply(entries map[string]*Entry) {
	for id, entry := range entries {
		if entry == nil {
			delete(f.Plugins, id)
		} else {
			f.Plugins[id] = *entry
		}
	}
}

// Announce is [File.Apply] that takes effect only beside a config that has the same entries for those plugins as next.
func (f *File) Announce(entries map[string]*Entry, next *config.Config) {
	f.Pending = map[string]pendingChange{}
	for id, entry := range entries {
		f.Pending[id] = pendingChange{When: wantedBy(next, id), Then: entry}
	}
}

// ResolvePending makes f the lock that goes with cfg: what was announced is applied whole, or dropped whole.
func (f *File) ResolvePending(cfg *config.Config) {
	pending := f.Pending
	if pending == nil {
		return
	}
	f.Pending, f.NeedsRewrite = nil, true
	entries := map[string]*Entry{}
	for id, p := range pending {
		now := wantedBy(cfg, id)
		if (now == nil) != (p.When == nil) || now != nil && *now != *p.When {
			return
		}
		entries[id] = p.Then
	}
	f.Apply(entries)
}
