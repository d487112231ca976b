package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/loader/install"
	"github.com/openclaw-go/openclaw/registry"
	"github.com/openclaw-go/openclaw/schema/diag"
)

func (a *app) versionsCommand() *cobra.Command {
	return a.jsonFlag(&cobra.Command{
		Use:   "versions REF",
		Short: "List the published versions of a plugin, newest first",
		Long:  "List the published versions of a plugin, newest first. REF may be the id of a configured plugin, and may end in a range.",
		Example: `  openclaw versions ghcr.io/acme/plugins/hello
  openclaw versions 'hello:^1.2'`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withRegistry(func(cfg *config.Config, client *registry.Client) error {
				return a.printVersions(cmd.Context(), cfg, client, args[0])
			})
		},
	})
}

func (a *app) printVersions(ctx context.Context, cfg *config.Config, client *registry.Client, reference string) error {
	ref, err := referenceArg(reference)
	if err != nil {
		return err
	}
	repository, err := client.Snapshot(configuredSource(cfg, ref))
	if err != nil {
		return err
	}
	versions, err := repository.Versions(ctx)
	if ref.Version != "" && err == nil {
		versions, err = registry.Matching(versions, ref.Version)
	}
	if err != nil {
		return err
	}
	notices := a.noticesAmong(ctx, cfg, repository, versions)
	lines := slices.Clone(versions)
	for i, version := range versions {
		if reason := notices.Withdrawal(version); reason != "" {
			lines[i] += "  withdrawn: " + diag.Line(reason)
			if a.json {
				a.notef("%s", lines[i])
			}
		}
	}
	if notices.Deprecated != "" {
		a.notef("deprecated: %s", diag.Line(notices.Deprecated))
	}
	switch {
	case a.json:
		return a.printJSON(versions)
	case len(versions) == 0:
		return fmt.Errorf("no published version matches %s", ref)
	}
	a.printf("%s", strings.Join(lines, "\n"))
	return nil
}

// noticesAmong gives what the publisher of the highest of versions says. The list is of use without that too.
func (a *app) noticesAmong(
	ctx context.Context, cfg *config.Config, in *registry.Repository, versions []string,
) (n registry.Notices) {
	if len(versions) == 0 {
		return n
	}
	found, err := in.Fetch(ctx, registry.Reference{Version: cmp.Or(append(n.Remaining(versions, ""), versions[0])...)})
	if err == nil {
		n, err = install.NoticesOf(ctx, cfg, in, found)
	}
	if err != nil {
		a.notef("warning: cannot tell which versions are withdrawn: %v", err)
	}
	return n
}

// configuredSource is the repository that the config has for a plugin's id, or else ref itself.
func configuredSource(cfg *config.Config, ref registry.Reference) registry.Reference {
	source, err := cfg.Source(ref.Name)
	if err == nil {
		source, err = cfg.Resolver().Resolve(source)
	}
	if err != nil || ref.Kind != registry.Bare || source.Kind == registry.Source {
		return ref
	}
	return source
}
