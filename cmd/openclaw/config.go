package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/loader/health"
	"github.com/openclaw-go/openclaw/registry"
	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/diag"
)

const maxSecretBytes = 1 << 20

func (a *app) configCommand() *cobra.Command {
	cmd := parentCommand("config", "Read and change settings", a.configGetCommand(), a.configSetCommand(), a.configUnsetCommand())
	cmd.Long = `Read and change settings. A KEY is a dotted path from the top of the config, such as
gateway.listen or plugins.entries.github.config.githubToken. A list's items go by
number, from 0, and a dot within a key is written \.`
	return cmd
}

func (a *app) configGetCommand() *cobra.Command {
	return a.jsonFlag(&cobra.Command{
		Use:               "get [KEY]",
		Short:             "Print a setting, or the whole config, with secrets hidden",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: a.completeKeys,
		RunE: func(_ *cobra.Command, args []string) error {
			cfg, path, err := a.openSetting(args)
			if err != nil {
				return err
			}
			// Without the lock, every plugin's settings are hidden.
			value, found := cfg.Get(path, health.Manifests(cfg))
			if !found {
				return notSet(path)
			}
			if text, isText := value.(string); isText && !a.json {
				a.printf("%s", text)
				return nil
			}
			return a.printJSON(value)
		},
	})
}

func (a *app) configSetCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "set KEY VALUE",
		Short: "Change a setting; the VALUE - reads a secret from standard input into a private file",
		Example: `  openclaw config set plugins.entries.github.config.githubToken -
  openclaw config set plugins.entries.github.config.githubToken '${GITHUB_TOKEN}'
  openclaw config set channels.telegram.allowFrom 1234567,7654321`,
		Args:              cobra.ExactArgs(2),
		ValidArgsFunction: a.completeKeys,
		RunE: func(cmd *cobra.Command, args []string) error {
			cfg, path, err := a.openSetting(args)
			if err != nil {
				return err
			}
			return a.setSetting(cmd.Context(), cfg, path, args[1])
		},
	}
	// The usual message would quote the word, which may be a secret.
	cmd.SetFlagErrorFunc(func(*cobra.Command, error) error {
		return errors.New("unknown or incomplete flag; for a value that starts with -, write `config set KEY -- VALUE`")
	})
	return cmd
}

func (a *app) configUnsetCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "unset KEY",
		Short:             "Remove a setting, so that it has its default",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeKeys,
		RunE: func(cmd *cobra.Command, args []string) error {
			cfg, path, err := a.openSetting(args)
			if err != nil {
				return err
			}
			removed, err := cfg.Unset(cmd.Context(), path)
			if _, unknown := config.KindOf(path); err == nil && !removed {
				a.notef("%s was not set", args[0])
				return unknown
			}
			if err == nil {
				a.notef("unset %s", args[0])
				a.noteWhatIsStillWrong(path)
			}
			return err
		},
	}
}

// openSetting reads the key among args, and the config, whatever its mistakes.
func (a *app) openSetting(args []string) (cfg *config.Config, path []string, err error) {
	if len(args) > 0 {
		if path, err = config.ParseKey(args[0]); err != nil {
			return nil, nil, usageError{err}
		}
	}
	if cfg, err = config.Load(a.configOptions()); cfg == nil {
		return nil, nil, err
	}
	return cfg, path, nil
}

func notSet(path []string) error {
	if _, err := config.KindOf(path); err != nil {
		return err
	}
	return fmt.Errorf("%s is not set", config.FormatKey(path))
}

func (a *app) setSetting(ctx context.Context, cfg *config.Config, path []string, text string) error {
	kind, err := config.KindOf(path)
	if err != nil {
		return err
	}
	key := config.FormatKey(path)
	if err := checkReferenceSetting(path, text); err != nil {
		return fmt.Errorf("%s: %w", key, err)
	}
	id, inner, ofPlugin := config.PluginPath(path)
	var m *schema.Manifest
	if ofPlugin {
		if m = health.Manifests(cfg)(id); m == nil {
			a.notef("%s is not installed, so the value is not checked", id)
		}
	} else if len(path) > 3 && path[0] == "plugins" {
		if _, known := cfg.Plugins[path[2]]; !known {
			a.notef("%s has no entry yet, so this makes one; `%s` installs it", path[2], diag.Command("install"))
		}
	}
	if text != "-" {
		err = cfg.Set(ctx, path, text, m)
	} else if secret, readErr := a.readSecretSetting(cfg, path); readErr != nil {
		return readErr
	} else {
		err = cfg.SetSecret(ctx, path, secret, m)
	}
	if err != nil {
		return err
	}
	a.notef("set %s", key)
	if isSecret := kind == config.Secret || m != nil && config.IsSecret(m.Secrets, inner); isSecret && text != "-" && !config.Template(text).IsReference() {
		a.notef("this secret is now written in %s; `%s` keeps it in a private file instead",
			cfg.File, diag.Command("config", "set", key, "-"))
	}
	a.noteWhatIsStillWrong(path)
	return nil
}

// checkReferenceSetting checks the settings that the config holds as plain text and the registry gives a meaning.
func checkReferenceSetting(path []string, text string) (err error) {
	switch {
	case text == "":
	case slices.Equal(path, []string{"registry"}):
		_, err = registry.Join(text, "id")
	case len(path) == 4 && slices.Equal(path, config.EntryPath(path[2], "source")):
		_, err = registry.ParseReference(text)
	case len(path) == 4 && slices.Equal(path, config.EntryPath(path[2], "version")):
		_, err = registry.Satisfies("1.0.0", text)
	}
	return err
}

func (a *app) readSecretSetting(cfg *config.Config, path []string) (string, error) {
	key := config.FormatKey(path)
	name, whole, err := cfg.SecretAt(path)
	if err != nil {
		return "", err
	}
	if name != "" && !whole {
		a.notef("the value goes into ${secret:%s}, which is only a part of %s", name, key)
	}
	var data []byte
	if isTerminal(a.stdin) {
		data, err = a.askSecret("Value of " + key + " (not shown): ")
	} else {
		data, err = io.ReadAll(io.LimitReader(a.stdin, maxSecretBytes+1))
	}
	switch {
	case err != nil:
		return "", fmt.Errorf("reading the secret: %w", err)
	case len(data) > maxSecretBytes:
		return "", fmt.Errorf("the secret is larger than the limit of %d MiB", maxSecretBytes>>20)
	case strings.TrimSpace(string(data)) == "":
		return "", fmt.Errorf("standard input was empty; to remove the setting, run `%s`",
			diag.Command("config", "unset", key))
	}
	return strings.TrimRight(string(data), "\r\n"), nil
}

// noteWhatIsStillWrong reports, after an edit of path, the mistakes that keep the host or that plugin from running.
func (a *app) noteWhatIsStillWrong(path []string) {
	cfg, err := config.Load(a.configOptions())
	if id, _, ofPlugin := config.PluginPath(path); err == nil && ofPlugin {
		if m := health.Manifests(cfg)(id); m != nil {
			_, err = cfg.PluginConfig(id, m)
		}
	}
	if err == nil {
		err = cfg.Problems().Err()
	}
	if err != nil {
		a.notef("%v", err)
	}
}
