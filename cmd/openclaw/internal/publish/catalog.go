package publish

import (
	"context"
	"errors"
	"fmt"

	"github.com/openclaw-go/openclaw/registry"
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
	ref, err := registry.Join(prefix, registry.CatalogName)
	if err != nil {
		return nil, err
	}
	home, err := p.open(ref)
	if err != nil {
		return nil, err
	}
	last, err := home.FetchCatalog(ctx)
	if errors.Is(err, registry.ErrNotFound) {
		last = &registry.Catalog{}
	} else if err != nil {
		return nil, err
	}
	if err := p.checkSigner(ctx, home, "the catalog", last.Digest); err != nil {
		return nil, err
	}

	result := &CatalogResult{Repository: home.Name(), Plugins: []*Result{}}
	var entries []registry.CatalogEntry
	var failures []error
	for _, source := range sources {
		plugin, listed, err := p.publishToCatalog(ctx, source, prefix)
		if ctx.Err() != nil {
			return result, context.Cause(ctx)
		} else if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", source.Manifest.ID, err))
			continue
		}
		result.Plugins, entries = append(result.Plugins, plugin), append(entries, registry.NewCatalogEntry(listed))
	}
	if len(failures) > 0 || p.DryRun {
		return result, errors.Join(failures...)
	}
	key, err := p.Keys.For(ctx, home)
	if err == nil {
		result.Digest, err = home.PushCatalog(ctx, entries, key)
	}
	return result, err
}

// publishToCatalog also gives the manifest to list: that of the version which an install would pick.
func (p *Publisher) publishToCatalog(ctx context.Context, source *schema.Source, prefix string) (*Result, *schema.Manifest, error) {
	ref, err := registry.Join(prefix, source.Manifest.ID)
	if err != nil {
		return nil, nil, err
	}
	repository, err := p.open(ref)
	if err != nil {
		return nil, nil, err
	}
	listed := source.Manifest
	result, err := p.publish(ctx, source, ref)
	if conflict, ok := errors.AsType[*registry.ConflictError](err); ok {
		p.Notef("warning: %v", conflict)
		result, listed = &Result{Differs, Place(repository, conflict.Published)}, conflict.Published.Manifest
	} else if err != nil {
		return nil, nil, err
	}
	if stable, err := repository.Fetch(ctx, ref); err == nil {
		listed = stable.Manifest
	} else if !errors.Is(err, registry.ErrNotFound) {
		return nil, nil, err
	}
	return result, listed, nil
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
