package main

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/openclaw-go/openclaw/loader"
	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/loader/health"
	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/diag"
	"github.com/openclaw-go/openclaw/schema/jsoncheck"
)

func (a *app) runCommand() *cobra.Command {
	var (
		flags    sessionFlags
		trust    trustFlags
		settings []string
	)
	cmd := &cobra.Command{
		Use:   "run REF TOOL [ARGS]",
		Short: "Try a plugin: fetch or build it, and call one tool",
		Long: `Try a plugin: fetch or build it, bind it and call one tool. It installs nothing, and the plugin gets
scratch folders and only the config that --set gives. A pulled plugin that wants any permission needs your consent.

` + argumentsHelp,
		Example: "  openclaw run ./manifests/hello greet name=Ada\n  openclaw run ghcr.io/acme/plugins/github github_search query=sandbox --set 'githubToken=${TOKEN}'",
		Args:    cobra.MinimumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := checkArguments(args[2:]); err != nil {
				return err
			}
			options, err := a.hostOptions(flags)
			if err != nil {
				return err
			}
			trial, err := a.fetchToRun(cmd.Context(), args[0], trust)
			if err != nil {
				return err
			}
			defer trial.Close()
			if info, err := os.Stat(args[0]); err == nil && info.IsDir() && schema.CheckID(args[0]) == nil {
				a.notef("running the published %s %s; write ./%s to run the folder of that name", trial.Manifest.ID, trial.Manifest.Version, args[0])
			}
			if _, declared := trial.Manifest.Tools[args[1]]; !declared {
				return fmt.Errorf("%s has no tool %q; its tools are: %s", trial.Manifest.ID, args[1], strings.Join(toolNames(trial.Manifest), ", "))
			}
			plugin := loader.Plugin{Manifest: trial.Manifest, Executable: trial.Executable, SHA256: trial.SHA256, Unconfined: trial.Unconfined}
			cleanUp, err := a.useScratch(&options)
			if err != nil {
				return err
			}
			defer cleanUp()
			if err := applySettings(&plugin, settings, options.Shield); err != nil {
				return err
			}
			options.Plugins = []loader.Plugin{plugin}
			return inSession(options, flags, func(session *loader.Session) error {
				return a.callTool(cmd.Context(), session, args[1], args[2:])
			})
		},
	}
	cmd.Flags().StringArrayVar(&settings, "set", nil, "give the plugin's config a `KEY=VALUE`; may be repeated")
	flags.register(cmd)
	trust.register(cmd)
	cmd.SetFlagErrorFunc(explainArguments)
	return a.jsonFlag(cmd)
}

func toolNames(m *schema.Manifest) []string { return slices.Sorted(maps.Keys(m.Tools)) }

// applySettings is [readSettings] for a plugin that must have all of its required settings.
func applySettings(plugin *loader.Plugin, settings []string, own *config.Config) error {
	if err := readSettings(plugin, settings, own); err != nil {
		return err
	}
	if _, err := config.Resolve(plugin.Manifest, plugin.Config); err != nil {
		return fmt.Errorf("%w; here a plugin has only the config that --set KEY=VALUE gives", err)
	}
	return nil
}

// readSettings expands the --set values, and types them by the plugin's configSchema.
// A key may also be written as `config set` takes it.
func readSettings(plugin *loader.Plugin, settings []string, own *config.Config) error {
	m, pairs := plugin.Manifest, make([]string, len(settings))
	for i, setting := range settings {
		key, text, isPair := strings.Cut(setting, "=")
		if !isPair {
			return usagef("--set takes KEY=VALUE") // not quoted: it may be a secret
		}
		key = strings.TrimPrefix(key, "plugins.entries."+m.ID+".config.")
		value, secrets, err := own.ExpandArgument(config.Template(text), config.IsSecret(m.Secrets, strings.Split(key, ".")))
		if err != nil {
			return fmt.Errorf("--set %s: %w", key, err)
		}
		pairs[i], plugin.Secrets = key+"="+value, append(plugin.Secrets, secrets...)
	}
	configSchema, err := jsoncheck.Compile(m.ConfigSchema)
	if err != nil {
		return err
	}
	if plugin.Config, err = configSchema.ParsePairs(pairs); err != nil {
		return fmt.Errorf("--set: %w", err)
	}
	return nil
}

// useScratch turns options into those of a host with nothing installed, every tool on, and throw-away state.
// The user's own home and config stay out of the plugin's reach.
func (a *app) useScratch(options *loader.Options) (cleanUp func(), err error) {
	if options.Shield, err = a.loadConfig(); err != nil {
		return nil, err
	}
	if inventory, err := health.Open(options.Shield); err == nil {
		for _, p := range inventory.Outline() {
			if p.Enabled && len(p.Hooks) > 0 {
				a.notef("the hooks of the installed plugin %s do not apply here; they apply to `%s`", p.ID, diag.Command("call"))
			}
		}
	}
	scratch, err := loader.MakeScratch("openclaw-run-")
	if err != nil {
		return nil, err
	}
	options.Config = options.Shield.Trial(scratch)
	return func() { _ = loader.RemoveScratch(scratch) }, nil
}
