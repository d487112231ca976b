package main

import (
	"github.com/spf13/cobra"

	"github.com/openclaw-go/openclaw/loader/install"
	"github.com/openclaw-go/openclaw/registry"
)

// changePlugins runs one call of an installer, and reports it.
func (a *app) changePlugins(trust trustFlags, dryRun bool, call func(*install.Installer) ([]*install.Change, error)) error {
	d := a.newDialogue(trust)
	changes, err := call(&d.Installer)
	if err := d.finish(err); err != nil {
		return err
	}
	return d.report(changes, dryRun)
}

// referenceArgs makes a malformed reference a usage error.
func referenceArgs(_ *cobra.Command, args []string) error {
	for _, arg := range args {
		if _, err := registry.ParseReference(arg); err != nil {
			return err
		}
	}
	return nil
}

func (a *app) installCommand() *cobra.Command {
	var trust trustFlags
	var frozen, offline bool
	var name, prefix string
	cmd := &cobra.Command{
		Use:   "install [REF...]",
		Short: "Install plugins, or make this machine match config and lock",
		Long: `Fetch and verify each REF, check that it binds what it declares, and record it in the config and
the lock. If one fails, none is installed.
A REF is HOST/REPO[:VERSION|:RANGE|@DIGEST], oci:DIR[:VERSION], ./DIR or ID[:VERSION].
Without a REF, install what the config lists, at the versions that the lock has.`,
		Example: `  openclaw install ghcr.io/acme/plugins/github:^1.2
  openclaw install ./my-plugin
  openclaw install ghcr.io/acme/plugins/pgsql --as pg-prod --prefix prod_
  openclaw install --frozen --config team/openclaw.yaml`,
		Args: referenceArgs,
		RunE: func(cmd *cobra.Command, refs []string) error {
			if frozen && len(refs) > 0 {
				return usagef("--frozen installs what the lock has, and takes no REF")
			}
			instance := name != "" || prefix != ""
			if instance && len(refs) != 1 {
				return usagef("--as and --prefix take exactly one REF")
			}
			return a.changePlugins(trust, false, func(in *install.Installer) ([]*install.Change, error) {
				in.Offline = offline
				switch {
				case instance:
					change, err := in.InstallInstance(cmd.Context(), refs[0], name, prefix)
					return []*install.Change{change}, err
				case frozen:
					return in.Frozen(cmd.Context())
				case len(refs) == 0:
					return in.Sync(cmd.Context())
				}
				return in.Install(cmd.Context(), refs...)
			})
		},
	}
	cmd.Flags().StringVar(&name, "as", "", "install it as an instance called `NAME`, with its own settings, state and routes")
	cmd.Flags().StringVar(&prefix, "prefix", "", "put `TEXT` before the names of its tools and channels")
	cmd.Flags().BoolVar(&frozen, "frozen", false, "fail if the lock would change; ask nothing and run no plugin code")
	cmd.Flags().BoolVar(&offline, "offline", false, "use only what is in the store")
	trust.register(cmd)
	return a.jsonFlag(cmd)
}

func (a *app) pullCommand() *cobra.Command {
	var trust trustFlags
	cmd := &cobra.Command{
		Use:   "pull REF...",
		Short: "Verify plugins and put them in the store, without installing or running them",
		Args:  cobra.MatchAll(cobra.MinimumNArgs(1), referenceArgs),
		RunE: func(cmd *cobra.Command, refs []string) error {
			return a.changePlugins(trust, false, func(in *install.Installer) ([]*install.Change, error) {
				return in.Pull(cmd.Context(), refs...)
			})
		},
	}
	trust.register(cmd)
	// One set of flags serves a script's pull and install, although a pull asks nothing and runs nothing.
	_ = cmd.Flags().MarkHidden("yes")
	_ = cmd.Flags().MarkHidden("no-sandbox")
	return a.jsonFlag(cmd)
}

func (a *app) updateCommand() *cobra.Command {
	var trust trustFlags
	var dryRun bool
	cmd := &cobra.Command{
		Use:               "update [ID...]",
		Short:             "Move plugins to the newest versions that the config allows",
		ValidArgsFunction: a.completeIDs,
		RunE: func(cmd *cobra.Command, ids []string) error {
			return a.changePlugins(trust, dryRun, func(in *install.Installer) ([]*install.Change, error) {
				if dryRun {
					return in.Preview(cmd.Context(), ids...)
				}
				return in.Update(cmd.Context(), ids...)
			})
		},
	}
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "show the review of what would change, and change nothing")
	trust.register(cmd)
	return a.jsonFlag(cmd)
}

func (a *app) rollbackCommand() *cobra.Command {
	return a.jsonFlag(&cobra.Command{
		Use:               "rollback ID",
		Short:             "Return a plugin to the version that its last update replaced",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeIDs,
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.changePlugins(trustFlags{}, false, func(in *install.Installer) ([]*install.Change, error) {
				change, err := in.Rollback(cmd.Context(), args[0])
				return []*install.Change{change}, err
			})
		},
	})
}

func (a *app) uninstallCommand() *cobra.Command {
	var purge bool
	cmd := &cobra.Command{
		Use:               "uninstall ID...",
		Short:             "Remove plugins, but keep their state and settings for a later install",
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: a.completeIDs,
		RunE: func(cmd *cobra.Command, ids []string) error {
			return a.changePlugins(trustFlags{}, false, func(in *install.Installer) ([]*install.Change, error) {
				return in.Uninstall(cmd.Context(), purge, ids...)
			})
		},
	}
	cmd.Flags().BoolVar(&purge, "purge", false, "also delete the state, settings and secret files, and forget the signer")
	return a.jsonFlag(cmd)
}

func (a *app) gcCommand() *cobra.Command {
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "gc",
		Short: "Delete the releases in the store that no lock, rollback or running host needs",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			in := install.Installer{Config: a.configOptions()}
			swept, err := in.GC(cmd.Context(), dryRun)
			if err != nil {
				return err
			}
			if a.json {
				return a.printJSON(swept)
			}
			verb := "freed"
			if dryRun {
				verb = "would free"
			}
			a.printf("%s %d files, %s", verb, swept.Files, formatSize(swept.Bytes))
			return nil
		},
	}
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "only count what would be freed")
	return a.jsonFlag(cmd)
}
