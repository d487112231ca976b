package main

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/openclaw-go/openclaw/cmd/openclaw/internal/publish"
	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/registry"
)

// publishFlags are shared by publish and catalog publish.
type publishFlags struct {
	noSandbox           bool
	key                 string
	platforms, binaries []string
	dropWithdrawals     []string
	dryRun, rotateKey   bool
	rotation            rotationFlags
}

func (f *publishFlags) register(cmd *cobra.Command) {
	keyFlag(cmd, &f.key)
	noSandboxFlag(cmd, &f.noSandbox)
	cmd.Flags().StringSliceVar(&f.platforms, "platform", nil,
		"`OS/ARCH,...` to build for (default: linux and darwin on amd64 and arm64, and windows/amd64; in the embedded registry, this platform)")
	cmd.Flags().BoolVar(&f.dryRun, "dry-run", false, "build and check, but push nothing")
	cmd.Flags().BoolVar(&f.rotateKey, "rotate-key", false, "sign with another key than the last release had, and sign the existing releases with it")
	f.rotation.register(cmd, "--rotate-key")
	cmd.Flags().StringSliceVar(&f.dropWithdrawals, "drop-withdrawal", nil, "allow a withdrawn `VERSION` to be installed again")
}

// withPublisher runs work with the publisher that the flags describe.
func (a *app) withPublisher(ctx context.Context, f publishFlags, work func(*publish.Publisher) error) error {
	p := &publish.Publisher{DryRun: f.dryRun, RotateKey: f.rotateKey, Binaries: map[string]string{}, Notef: a.notef}
	if p.DropWithdrawals = f.dropWithdrawals; !f.rotateKey && f.rotation.picksReleases() {
		return usagef("--except and --previous-key go with --rotate-key")
	}
	p.Confine = a.confiner(f.noSandbox)
	for _, platform := range f.platforms {
		platform = strings.TrimSpace(platform)
		if err := registry.CheckPlatform(platform); err != nil {
			return usagef("--platform: %w", err)
		}
		p.Platforms = append(p.Platforms, platform)
	}
	for _, binary := range f.binaries {
		platform, file, _ := strings.Cut(binary, "=")
		if registry.CheckPlatform(platform) != nil || file == "" || p.Binaries[platform] != "" {
			return usagef("--binary %s: write OS/ARCH=FILE, such as linux/amd64=./plugin, once for each platform", binary)
		}
		p.Binaries[platform] = file
	}
	return a.withRegistry(func(cfg *config.Config, client *registry.Client) (err error) {
		p.Client, p.Keys = client, a.signingKeys(cfg.Home, f.key)
		if p.Rotation, err = a.rotation(ctx, cfg, f.rotation); err != nil {
			return err
		}
		return work(p)
	})
}

func (a *app) publishCommand() *cobra.Command {
	var flags publishFlags
	cmd := &cobra.Command{
		Use:   "publish DIR [REPOSITORY]",
		Short: "Build, check, sign and push a plugin",
		Long: `Build the plugin in DIR, check that it binds exactly what its manifest declares, sign it, and push
it under the manifest's version. REPOSITORY is HOST/REPO or oci:DIR; the default is the plugin's id
in the configured registry.

Publishing the same content again does nothing. Other content under the same version is refused.`,
		Example: `  openclaw publish ./hello ghcr.io/acme/plugins/hello
  openclaw publish ./hello oci:./dist --binary linux/amd64=./hello-linux --key env://SIGNING_KEY`,
		Args: cobra.RangeArgs(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withPublisher(cmd.Context(), flags, func(p *publish.Publisher) error {
				repository := ""
				if len(args) == 2 {
					repository = args[1]
				}
				result, err := p.Publish(cmd.Context(), args[0], repository)
				if err != nil {
					return err
				}
				if a.json {
					return a.printJSON(result)
				}
				a.printPublished(result)
				return nil
			})
		},
	}
	flags.register(cmd)
	cmd.Flags().StringArrayVar(&flags.binaries, "binary", nil, "take a ready executable, as `OS/ARCH=FILE`; repeat it for each platform")
	return a.jsonFlag(cmd)
}

func (a *app) printPublished(r *publish.Result) {
	verb := map[publish.Status]string{
		publish.Published:    "published",
		publish.WouldPublish: "would publish",
		publish.Unchanged:    "already published",
		publish.Differs:      "skipped, since its build differs from",
	}[r.Status]
	a.printf("%s %s", verb, r.Placed)
	if r.Signer != "" {
		a.notef("signed %s %s with key %s", r.ID, r.Version, r.Signer)
	}
}

func (a *app) catalogCommand() *cobra.Command {
	var flags publishFlags
	cmd := &cobra.Command{
		Use:   "publish DIR REPOSITORY",
		Short: "Publish a folder of plugins, and a signed index of them",
		Long: `Publish each plugin under DIR to REPOSITORY/ID, then the index that 'openclaw search' reads.
Versions that are there already are skipped. One whose build differs is an error, unless only the Go
toolchain has changed.`,
		Example: "  openclaw catalog publish ./manifests ghcr.io/acme/plugins --key env://SIGNING_KEY",
		Args:    cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withPublisher(cmd.Context(), flags, func(p *publish.Publisher) error {
				result, err := p.Catalog(cmd.Context(), args[0], args[1])
				if result == nil {
					return err
				}
				if a.json {
					return cmp.Or(a.printJSON(result), err)
				}
				for _, plugin := range result.Plugins {
					a.printPublished(plugin)
				}
				if result.Digest != "" {
					a.printf("indexed them in %s@%s", result.Repository, result.Digest)
				}
				return err
			})
		},
	}
	flags.register(cmd)
	return parentCommand("catalog", "Publish a searchable set of plugins", a.jsonFlag(cmd))
}
