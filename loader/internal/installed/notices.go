package installed

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/loader/internal/record"
	"github.com/openclaw-go/openclaw/loader/lock"
	"github.com/openclaw-go/openclaw/registry"
	"github.com/openclaw-go/openclaw/registry/signature"
	"github.com/openclaw-go/openclaw/schema/diag"
)

const noticesDir = "notices"

// KnownNotices is what a home has learnt from publishers about withdrawn releases and deprecated plugins.
type KnownNotices struct {
	cfg *config.Config
	// byRepository holds one record for each signer.
	byRepository map[string][]registry.Notices
}

type noticesRecord struct {
	Repository string           `json:"repository"`
	Notices    registry.Notices `json:"notices"`
}

// ReadNotices reads all that a home knows, which in most homes is nothing.
// It passes over a damaged record, since the next look at the registry writes it again.
func ReadNotices(cfg *config.Config) KnownNotices {
	known := KnownNotices{cfg, map[string][]registry.Notices{}}
	entries, _ := os.ReadDir(filepath.Join(cfg.Home, noticesDir))
	for _, entry := range entries {
		if r, err := record.Read[noticesRecord](filepath.Join(cfg.Home, noticesDir, entry.Name())); err == nil {
			known.byRepository[r.Repository] = append(known.byRepository[r.Repository], r.Notices)
		}
	}
	return known
}

// For gives the latest that any of keys has said about a source.
func (k KnownNotices) For(source registry.Reference, keys []signature.PublicKey) (latest registry.Notices) {
	for _, notices := range k.byRepository[k.cfg.Resolver().Name(source)] {
		if slices.Contains(keys, notices.Signer) {
			latest = latest.Later(notices)
		}
	}
	return latest
}

// Of is [KnownNotices.For] a locked release.
func (k KnownNotices) Of(locked *lock.Release) registry.Notices {
	if len(k.byRepository) == 0 || k.byRepository[k.cfg.Resolver().Name(locked.Repository())] == nil {
		return registry.Notices{}
	}
	return k.For(locked.Repository(), Speakers(k.cfg, locked))
}

// Speakers lists the keys that can withdraw a locked release: those of the trust rules, or else the pinned one.
func Speakers(cfg *config.Config, locked *lock.Release) []signature.PublicKey {
	if trust := cfg.TrustFor(locked.Repository()); trust.Required {
		return trust.Keys
	}
	key, _ := locked.Key() // a key that cannot be read has signed nothing
	return []signature.PublicKey{key}
}

// Learn records notices that are later than those that are known. Empty ones need a record only to overrule one.
func (k KnownNotices) Learn(source registry.Reference, notices registry.Notices) error {
	name := k.cfg.Resolver().Name(source)
	known := k.For(source, []signature.PublicKey{notices.Signer})
	saysNothing := len(notices.Withdrawn) == 0 && notices.Deprecated == ""
	if registry.CompareVersions(notices.Version, known.Version) <= 0 || saysNothing && len(k.byRepository[name]) == 0 {
		return nil
	}
	path := filepath.Join(k.cfg.Home, noticesDir, record.Name(name+" "+notices.Signer.String())+".json")
	if err := record.Write(path, noticesRecord{name, notices}); err != nil {
		return err
	}
	return os.Chmod(path, 0o644) // a host may run as another user
}

// Warnings says, in sentences about the plugin, what is known against its locked release.
func (k KnownNotices) Warnings(p *Plugin) (warnings []string) {
	if p.Locked == nil {
		return nil
	}
	notices := k.Of(&p.Locked.Release)
	if reason := notices.Withdrawal(p.Locked.Version); reason != "" {
		advice := fmt.Sprintf("`%s` moves to another", diag.Command("update", p.ID))
		if wanted, err := k.cfg.Source(p.ID); err == nil && registry.IsExact(wanted.Version) {
			advice = "the config names this version, so change it there"
		}
		warnings = append(warnings, fmt.Sprintf("version %s is withdrawn (%s): %s", p.Locked.Version, advice, reason))
	}
	if notices.Deprecated != "" {
		warnings = append(warnings, "it is deprecated: "+notices.Deprecated)
	}
	return warnings
}
