package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/openclaw-go/openclaw/cmd/openclaw/internal/publish"
	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/loader/install"
	"github.com/openclaw-go/openclaw/registry"
	"github.com/openclaw-go/openclaw/schema/diag"
)

func (a *app) copyCommand() *cobra.Command {
	return a.jsonFlag(&cobra.Command{
		Use:   "copy SRC DST",
		Short: "Copy a release with all its platforms and signatures, keeping its digest",
		Long: `Copy one release of a plugin between registries and oci: folders. DST is the full name of the
repository. Without a version, SRC is the highest stable one. Mirrors apply to neither.
With PREFIX/openclaw.catalog on both sides, it copies the signed index of a catalog.`,
		Example: "  openclaw copy ghcr.io/acme/plugins/hello:1.2.0 oci:/media/usb/plugins/hello",
		Args:    cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withRegistry(func(cfg *config.Config, client *registry.Client) error {
				return a.copyRelease(cmd.Context(), cfg, client, args[0], args[1])
			})
		},
	})
}

func (a *app) copyRelease(ctx context.Context, cfg *config.Config, client *registry.Client, src, dst string) error {
	source, err := referenceArg(src)
	if err != nil {
		return err
	}
	target, err := referenceArg(dst)
	if err != nil {
		return err
	}
	from, err := client.Origin(source)
	if err != nil {
		return err
	}
	to, err := client.Destination(target)
	if err != nil {
		return err
	}
	if source.IsCatalog() != target.IsCatalog() {
		return usagef("a catalog's index is copied from PREFIX/%s to PREFIX/%[1]s, where search looks for it", registry.CatalogName)
	} else if source.IsCatalog() {
		return a.copyIndex(ctx, from, to)
	}
	release, err := from.Fetch(ctx, source)
	if err != nil {
		return err
	}
	if !target.Admits(release) {
		return fmt.Errorf("%s cannot be copied as %s: a copy keeps its id, version and digest", release, target)
	}
	signatures, err := to.Copy(ctx, from, release)
	if err != nil {
		return err
	}
	if signatures == 0 {
		a.notef("warning: %s has no signature", release)
	}
	// A copy needs no list of tags, so a failure to read the notices is passed over.
	notices, _ := install.NoticesOf(ctx, cfg, from, release)
	if reason := notices.Withdrawal(release.Manifest.Version); reason != "" {
		a.notef("warning: %s is withdrawn (a mirror needs a version that is not, and %s, which withdraws it): %s",
			release, notices.Version, diag.Line(reason))
	}
	if a.json {
		return a.printJSON(struct {
			publish.Placed
			Signatures int `json:"signatures"`
		}{publish.Place(to, release), signatures})
	}
	a.printf("copied to %s", publish.Place(to, release))
	return nil
}

func (a *app) copyIndex(ctx context.Context, from, to *registry.Repository) error {
	digest, signatures, err := to.CopyCatalog(ctx, from)
	if err != nil {
		return err
	}
	if a.json {
		return a.printJSON(struct {
			Repository string          `json:"repository"`
			Digest     registry.Digest `json:"digest"`
			Signatures int             `json:"signatures"`
		}{to.Name(), digest, signatures})
	}
	a.printf("copied to %s@%s", to.Name(), digest)
	return nil
}
