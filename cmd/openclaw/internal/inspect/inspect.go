// Package inspect describes a plugin from its manifest alone, wherever it is. Start at [Installed], [Source] or [Published].
package inspect

import (
	"cmp"
	"context"
	"slices"

	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/loader/health"
	"github.com/openclaw-go/openclaw/loader/install"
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
	// Powers is Can without the list of tools.
	Powers []string `json:"-"`

	// Path is the executable in the store, and Contents what it says that it was made of.
	Path     string             `json:"path,omitempty"`
	Contents *registry.Contents `json:"contents,omitempty"`
	// WithdrawnBecause is the publisher's reason against this release. Withdrawn is what this release says of others.
	WithdrawnBecause string `json:"withdrawnBecause,omitempty"`
	// Deprecated is the publisher's latest word, which may come from a later release.
	Deprecated string `json:"deprecated,omitempty"`
	// Warnings say what could not be found out.
	Warnings []string `json:"warnings,omitempty"`

	Installed bool `json:"installed"`
	// Status is set for an installed plugin.
	Status *health.Plugin `json:"status,omitempty"`
}

func describe(m *schema.Manifest, from string) *Report {
	r := &Report{Manifest: m, From: from, Can: []string{}, Deprecated: m.Deprecated}
	for _, change := range diff.Widens(nil, m) {
		r.Can = append(r.Can, change.Message)
		if change.Rule != "tool-offered" {
			r.Powers = append(r.Powers, change.Message)
		}
	}
	return r
}

func describeRelease(cfg *config.Config, release *registry.Release, from string, notices registry.Notices) *Report {
	r := describe(release.Manifest, from)
	r.Digest, r.Platforms = string(release.Digest), release.Platforms()
	if r.WithdrawnBecause = notices.Withdrawal(r.Version); notices.Version != "" {
		r.Deprecated = notices.Deprecated
	}
	if executable, err := release.Executable(registry.ThisPlatform()); err == nil {
		r.Path = health.StoredPath(cfg, executable)
		r.Contents, _ = executable.Contents(r.Path) // not every program says what it holds
	}
	return r
}

// Installed describes a plugin in the lock, from the store.
func Installed(inventory *health.Inventory, id string) (*Report, error) {
	details, err := inventory.Inspect(id)
	if err != nil {
		return nil, err
	}
	r := describeRelease(inventory.Config, details.Release, details.Status.Source, details.Notices)
	r.Installed, r.Status = true, &details.Status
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
	repository, err := client.Snapshot(ref)
	if err != nil {
		return nil, err
	}
	release, err := repository.Fetch(ctx, ref)
	if err != nil {
		return nil, err
	}
	notices, noticesErr := install.NoticesOf(ctx, cfg, repository, release)
	// A range stands for the release that an install would take.
	if ref.Digest == "" && notices.Withdrawal(release.Manifest.Version) != "" {
		versions, _ := repository.Versions(ctx)
		if ref.Version = cmp.Or(notices.Remaining(versions, ref.Version)...); ref.Version != "" {
			if release, err = repository.Fetch(ctx, ref); err != nil {
				return nil, err
			}
		}
	}
	signatures, err := repository.Signatures(ctx, release.Digest)
	if err != nil {
		return nil, err
	}
	r := describeRelease(cfg, release, repository.Name(), notices)
	if noticesErr != nil {
		r.Warnings = append(r.Warnings, "cannot tell whether it is withdrawn: "+noticesErr.Error())
	}
	if len(signatures) == 0 {
		if why := repository.WhyUnsigned(ctx, release.Digest); why != "" {
			r.Warnings = append(r.Warnings, why)
		}
	}
	// An unreadable key only leaves a signature unknown.
	for _, s := range registry.Verified(release.Digest, signatures, cfg.TrustFor(repository.Reference()).Keys...) {
		r.Signers = append(r.Signers, s.Key.Fingerprint())
	}
	slices.Sort(r.Signers)
	r.UnknownSignatures = max(0, len(signatures)-len(r.Signers))
	return r, nil
}
