package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/registry"
	"github.com/openclaw-go/openclaw/schema/diag"
)

type searchHit struct {
	registry.CatalogEntry
	// Source is what install takes.
	Source string `json:"source"`
	// CatalogSigner is the fingerprint of the key that signed the catalog.
	CatalogSigner string `json:"catalogSigner"`
	relevance     int
}

func (a *app) searchCommand() *cobra.Command {
	return a.jsonFlag(&cobra.Command{
		Use:   "search [TEXT...]",
		Short: "Find plugins by name, description, tool or channel",
		Long: `Find the plugins that have every word of TEXT in the config's catalogs or, if it lists none, in that
of its registry. Without TEXT, list them all.`,
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withRegistry(func(cfg *config.Config, client *registry.Client) error {
				return a.search(cmd.Context(), cfg, client, strings.Join(args, " "))
			})
		},
	})
}

func (a *app) search(ctx context.Context, cfg *config.Config, client *registry.Client, query string) error {
	prefixes := cfg.Catalogs
	if len(prefixes) == 0 && cfg.Registry != "" {
		prefixes = []string{cfg.Registry}
	} else if len(prefixes) == 0 {
		return fmt.Errorf("there is no catalog to search; add 'catalogs: [HOST/PATH]' to %s", cfg.File)
	}
	// One catalog that fails does not hide what the others have.
	found, failures := make([][]searchHit, len(prefixes)), make([]error, len(prefixes))
	var searches sync.WaitGroup
	for i, prefix := range prefixes {
		searches.Go(func() { found[i], failures[i] = searchCatalog(ctx, cfg, client, prefix, query) })
	}
	searches.Wait()
	hits, failure := append([]searchHit{}, slices.Concat(found...)...), errors.Join(failures...)
	slices.SortStableFunc(hits, func(a, b searchHit) int { return cmp.Compare(b.relevance, a.relevance) })
	if len(hits) == 0 && failure == nil {
		a.notef("no plugin matches")
	}
	return cmp.Or(a.printHits(hits), failure)
}

func searchCatalog(ctx context.Context, cfg *config.Config, client *registry.Client, prefix, query string) (hits []searchHit, _ error) {
	ref, err := registry.Join(prefix, registry.CatalogName)
	if err != nil {
		return nil, err
	}
	repository, err := client.Open(ref)
	if err != nil {
		return nil, err
	}
	index, err := repository.FetchCatalog(ctx)
	if errors.Is(err, registry.ErrNotFound) {
		return nil, fmt.Errorf("%w; check the name, or make it with 'openclaw catalog publish'", err)
	} else if err != nil {
		return nil, err
	}
	key, err := repository.CatalogSigner(ctx, index, cfg.TrustFor(repository.Reference()))
	if err != nil {
		return nil, err
	}
	signer := key.Fingerprint()
	for _, entry := range index.Plugins {
		if relevance := entry.Relevance(query); relevance > 0 {
			entry.Built = registry.SourceRecord{} // only its publisher needs that
			hits = append(hits, searchHit{entry, strings.TrimSuffix(prefix, "/") + "/" + entry.ID, signer, relevance})
		}
	}
	return hits, nil
}

func (a *app) printHits(hits []searchHit) error {
	if a.json {
		return a.printJSON(hits)
	}
	if len(hits) == 0 {
		return nil
	}
	table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "PLUGIN\tVERSION\tDESCRIPTION")
	for _, hit := range hits {
		summary, _, _ := strings.Cut(hit.Description, "\n")
		_, _ = fmt.Fprintf(table, "%s\t%s\t%s\n", diag.Line(hit.Source), hit.Version, diag.Line(fmt.Sprintf("%.120s", summary)))
	}
	if err := table.Flush(); err != nil {
		return err
	}
	for _, hit := range hits {
		for _, version := range slices.SortedFunc(maps.Keys(hit.Withdrawn), registry.CompareVersions) {
			a.printf("%s", diag.Line(fmt.Sprintf("%s %s is withdrawn: %s", hit.ID, version, hit.Withdrawn[version])))
		}
		if hit.Deprecated != "" {
			a.printf("%s is deprecated: %s", hit.ID, diag.Line(hit.Deprecated))
		}
	}
	return nil
}
