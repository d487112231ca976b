package publish

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/openclaw-go/openclaw/cmd/openclaw/internal/build"
	"github.com/openclaw-go/openclaw/registry"
	"github.com/openclaw-go/openclaw/registry/signature"
	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/diag"
)

// CatalogResult describes a catalog in its repository.
type CatalogResult struct {
	Plugins    []*Result `json:"plugins"`
	Repository string    `json:"repository"`
	// Digest is empty if the index was not published.
	Digest registry.Digest `json:"digest,omitempty"`
}

// Catalog publishes every plugin under dir to prefix/ID, then the index of them. A plugin that
// fails does not stop the others, but leaves the index as it was; the result is given beside the error.
func (p *Publisher) Catalog(ctx context.Context, dir, prefix string) (*CatalogResult, error) {
	sources, err := loadAll(dir)
	if err != nil {
		return nil, err
	}
	home, err := p.openBelow(prefix, registry.CatalogName)
	if err != nil {
		return nil, err
	}
	last, err := p.lastCatalog(ctx, home)
	if err != nil {
		return nil, err
	}
	targets, err := p.catalogTargets(prefix, sources, last)
	if err == nil {
		err = p.rotateIfAsked(ctx, targets...)
	}
	if err != nil {
		return nil, err
	}

	result := &CatalogResult{Repository: home.Name(), Plugins: []*Result{}}
	var failures []error
	for i, source := range sources {
		plugin, err := p.publish(ctx, source, targets[i].Repository, new(last[source.Manifest.ID]))
		if ctx.Err() != nil {
			return result, context.Cause(ctx)
		} else if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", source.Manifest.ID, err))
			continue
		}
		result.Plugins = append(result.Plugins, plugin)
	}
	if len(failures) > 0 || p.DryRun {
		return result, errors.Join(failures...)
	}
	key, err := p.Keys.For(ctx, home)
	if err != nil {
		return result, err
	}
	entries := []registry.CatalogEntry{}
	for i, target := range targets[:len(sources)] {
		entry, err := listing(ctx, target, last[target.next.ID], key.Public())
		if err != nil {
			return result, fmt.Errorf("%s: %w", target.next.ID, err)
		} else if entry == nil {
			p.Notef("notice: %s is left out of the index, since all its releases are withdrawn", target.next.ID)
			continue
		}
		entry.Built = last[entry.ID].Built
		if plugin := result.Plugins[i]; plugin.Status != Differs && !target.next.RunsOnNode() {
			entry.Built.Release = plugin.Digest
			if entry.Built.Source, err = build.SourceDigest(ctx, sources[i], plugin.Platforms); err != nil {
				return result, err
			}
		}
		entries = append(entries, *entry)
	}
	result.Digest, err = home.PushCatalog(ctx, entries, key)
	return result, err
}

func (p *Publisher) openBelow(prefix, name string) (*registry.Repository, error) {
	ref, err := registry.Join(prefix, name)
	if err != nil {
		return nil, err
	}
	return p.open(ref)
}

// lastCatalog gives the entries of the published index by id, having checked that the key may replace it.
func (p *Publisher) lastCatalog(
	ctx context.Context, home *registry.Repository,
) (map[string]registry.CatalogEntry, error) {
	key, err := p.publicKey(home)
	if err != nil {
		return nil, err
	}
	last, err := home.FetchCatalog(ctx)
	if errors.Is(err, registry.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, p.excuseDenial(err, "the signer of "+home.Name())
	}
	entries := map[string]registry.CatalogEntry{}
	for _, entry := range last.Plugins {
		entries[entry.ID] = entry
	}
	_, err = p.checkSigner(ctx, home, "the catalog", last.Digest, key)
	return entries, err
}

// catalogTargets opens the repository of each source, in their order, and then of each plugin that has left the folder.
func (p *Publisher) catalogTargets(
	prefix string, sources []*schema.Source, last map[string]registry.CatalogEntry,
) (targets []rotationTarget, _ error) {
	gone := maps.Clone(last)
	for _, source := range sources {
		repository, err := p.openBelow(prefix, source.Manifest.ID)
		if err != nil {
			return nil, err
		}
		targets = append(targets, rotationTarget{repository, source.Manifest})
		delete(gone, source.Manifest.ID)
	}
	for _, id := range slices.Sorted(maps.Keys(gone)) {
		repository, err := p.openBelow(prefix, id)
		if err != nil {
			return nil, err
		}
		if targets = append(targets, rotationTarget{Repository: repository}); gone[id].Deprecated == "" {
			p.Notef("warning: %s leaves the index, and those who have installed it will not be told; "+
				"to tell them, publish one more version with `deprecated` in its manifest", id)
		}
	}
	return targets, nil
}

// listing describes the publisher's highest stable release that is not withdrawn or, without any, the folder's
// own version. It gives nil if that is withdrawn too.
func listing(
	ctx context.Context, in rotationTarget, last registry.CatalogEntry, key signature.PublicKey,
) (*registry.CatalogEntry, error) {
	// A cached list of tags may lack the newest. The repository remembers each version that it has read by name.
	if registry.CompareVersions(last.Version, in.next.Version) > 0 {
		if _, err := in.Published(ctx, last.Version); err != nil {
			return nil, err
		}
	}
	// The folder's release may have been published with another key than the index is.
	_, signers, err := in.Signed(ctx, in.next.Version, key)
	if err != nil {
		return nil, err
	}
	notices, err := in.Notices(ctx, in.next.ID, append(signers[:min(len(signers), 1)], key)...)
	if err != nil {
		return nil, err
	}
	versions, err := in.Versions(ctx)
	if err != nil {
		return nil, err
	}
	listed := in.next
	if stable := notices.Remaining(notices.Own(versions), ""); len(stable) > 0 {
		release, err := in.Fetch(ctx, registry.Reference{Kind: registry.Bare, Name: in.next.ID, Version: stable[0]})
		if err != nil {
			return nil, err
		}
		listed = release.Manifest
	} else if notices.Withdrawal(listed.Version) != "" {
		return nil, nil
	}
	entry := registry.NewCatalogEntry(listed)
	entry.Deprecated, entry.Withdrawn = notices.Deprecated, maps.Clone(notices.Withdrawn)
	maps.DeleteFunc(entry.Withdrawn, func(version, _ string) bool { return registry.CompareVersions(version, entry.Version) < 0 })
	return &entry, nil
}

// loadAll refuses the whole folder for one bad manifest, before anything is published.
func loadAll(dir string) (sources []*schema.Source, _ error) {
	files, err := schema.Find(dir)
	if err != nil {
		return nil, err
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("there is no plugin under %s", dir)
	}
	var findings diag.List
	owners := map[string]string{}
	for _, file := range files {
		source, err := schema.Load(file)
		if list, ok := errors.AsType[diag.List](err); ok {
			findings = append(findings, list...)
			continue
		} else if err != nil {
			return nil, err
		}
		id := source.Manifest.ID
		if owner := owners[id]; owner != "" {
			findings = append(findings, diag.Diagnostic{
				Position: source.Position("id"), Rule: "duplicate-id",
				Message: fmt.Sprintf("%s has the id %q too", owner, id), Fix: "give each plugin of a catalog its own",
			})
		}
		owners[id], sources = file, append(sources, source)
	}
	return sources, findings.Err()
}
