// Package inspect describes a plugin from its manifest alone, wherever it is. Start at [Installed], [Source] or [Published].
package inspect

import (
	"context"
	"slices"

	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/loader/health"
	"github.com/openclaw-go/openclaw/registry"
	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/diff"
)

// Report is a manifest, where it was found, and what it would let the plugin do.
type Report struct {
	*schema.Manifest
	// From is the repository, or the manifest's file.
	From      string   `json:"from"`
	Digest    string   `json:"digest,omitempty"`
	Platforms []string `json:"platforms,omitempty"`
	// Signers are the fingerprints of the keys whose signatures were verified.
	Signers []string `json:"signers,omitempty"`
	// UnknownSignatures counts those whose key is neither published nor in a trust rule.
	UnknownSignatures int `json:"unknownSignatures,omitempty"`
	// Can holds what consent would say, each with the plugin as its subject.
	Can []string `json:"can"`

	Installed bool `json:"installed"`
	// Status is set for an installed plugin.
	Status *health.Plugin `json:"status,omitempty"`
}

func describe(m *schema.Manifest, from string) *Report {
	r := &Report{Manifest: m, From: from, Can: []string{}}
	for _, change := range diff.Widens(nil, m) {
		r.Can = append(r.Can, change.Message)
	}
	return r
}

// Installed describes a plugin in the lock, from the store.
func Installed(inventory *health.Inventory, id string) (*Report, error) {
	details, err := inventory.Inspect(id)
	if err != nil {
		return nil, err
	}
	r := describe(details.Manifest, details.Status.Source)
	r.Installed, r.Digest, r.Status, r.Platforms = true, details.Status.Digest, &details.Status, details.Platforms
	if details.Verified && r.Status.Signer != "" {
		r.Signers = []string{r.Status.Signer}
	} else if r.Status.Signer != "" {
		r.UnknownSignatures = 1
	}
	return r, nil
}

// Source describes a plugin's folder or manifest file, building nothing.
func Source(path string) (*Report, error) {
	source, err := schema.Load(path)
	if err != nil {
		return nil, err
	}
	return describe(source.Manifest, source.File), nil
}

// Published describes a release in a registry, without downloading an executable.
func Published(ctx context.Context, cfg *config.Config, client *registry.Client, ref registry.Reference) (*Report, error) {
	repository, err := client.Open(ref)
	if err != nil {
		return nil, err
	}
	release, err := repository.Fetch(ctx, ref)
	if err != nil {
		return nil, err
	}
	signatures, err := repository.Signatures(ctx, release.Digest)
	if err != nil {
		return nil, err
	}
	r := describe(release.Manifest, repository.Name())
	r.Digest, r.Platforms = string(release.Digest), release.Platforms()
	// An unreadable key only leaves a signature unknown.
	for _, s := range registry.Verified(release.Digest, signatures, cfg.TrustFor(repository.Reference()).Keys...) {
		r.Signers = append(r.Signers, s.Key.Fingerprint())
	}
	slices.Sort(r.Signers)
	r.UnknownSignatures = max(0, len(signatures)-len(r.Signers))
	return r, nil
}
