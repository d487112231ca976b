package install

import (
	"cmp"
	"context"
	"slices"

	"github.com/openclaw-go/openclaw/loader/internal/installed"
	"github.com/openclaw-go/openclaw/registry"
)

// Standing compares an installed release with what is published. Its reasons are the publisher's text.
type Standing struct {
	ID        string `json:"id"`
	Source    string `json:"source"`
	Installed string `json:"installed"`
	// Allowed is the highest version that the config allows, and Newest the highest stable one.
	// Both leave out what is withdrawn, and what is above the publisher's own highest stable release.
	Allowed string `json:"allowed,omitempty"`
	Newest  string `json:"newest,omitempty"`
	// OtherSigner is a still higher stable version, which no trusted or pinned key has signed.
	OtherSigner string `json:"otherSigner,omitempty"`
	// Withdrawn is the reason why the installed release is withdrawn, and Deprecated why the plugin is.
	Withdrawn  string `json:"withdrawn,omitempty"`
	Deprecated string `json:"deprecated,omitempty"`
}

// Outdated looks up each plugin that was installed from a repository. It changes neither config nor lock.
// Where a registry fails it gives what the home already knows, beside the error.
func (in *Installer) Outdated(ctx context.Context) ([]Standing, error) {
	j, err := in.begin(terms{})
	if err != nil {
		return nil, err
	}
	defer j.close()
	plugins := slices.DeleteFunc(slices.Clone(j.set.All()), func(p *installed.Plugin) bool {
		return p.Locked == nil || isFolderSource(&p.Locked.Release)
	})
	standings := make([]Standing, len(plugins))
	err = inParallel(plugins, maxFetches, func(i int, p *installed.Plugin) (err error) {
		standings[i], err = j.resolver.standing(ctx, p)
		return about(p.ID, err)
	})
	return standings, err
}

func (r *resolver) standing(ctx context.Context, p *installed.Plugin) (Standing, error) {
	locked := &p.Locked.Release
	versions, published, err := r.published(ctx, p)
	r.learn(locked.Repository(), published)
	notices := published.Later(r.knownNotices().Of(locked))
	s := Standing{
		ID: p.ID, Source: locked.Source, Installed: locked.Version,
		Withdrawn: notices.Withdrawal(locked.Version), Deprecated: notices.Deprecated,
	}
	highest := func(versions []string, wanted string) string { return cmp.Or(notices.Remaining(versions, wanted)...) }
	own := published.Own(versions)
	if s.Newest = highest(own, ""); highest(versions, "") != s.Newest {
		s.OtherSigner = highest(versions, "")
	}
	wanted, wantedErr := r.wanted(p)
	if wantedErr == nil && wanted.Digest == "" {
		s.Allowed = highest(own, wanted.Version)
	}
	return s, cmp.Or(err, wantedErr)
}

func (r *resolver) published(ctx context.Context, p *installed.Plugin) (versions []string, n registry.Notices, err error) {
	repository, err := r.repository(p.Locked.Repository())
	if err == nil {
		versions, err = repository.Versions(ctx)
	}
	if err == nil {
		n, err = repository.Notices(ctx, p.Locked.PluginID(p.ID), installed.Speakers(r.cfg, &p.Locked.Release)...)
	}
	if err != nil {
		return nil, n, err
	}
	return versions, n, nil
}
