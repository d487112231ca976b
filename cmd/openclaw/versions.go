package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/registry"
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
	repository, err := client.Open(configuredSource(cfg, ref))
	if err != nil {
		return err
	}
	versions, err := repository.Versions(ctx)
	if ref.Version != "" && err == nil {
		versions, err = registry.Matching(versions, ref.Version)
	}
	switch {
	case err != nil:
		return err
	case a.json:
		return a.printJSON(versions)
	case len(versions) == 0:
		return fmt.Errorf("no published version matches %s", ref)
	}
	a.printf("%s", strings.Join(versions, "\n"))
	return nil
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
